package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/uuid"

	"github.com/dunlin/dunlin/internal/platform/cluster"
	"github.com/dunlin/dunlin/signaling/internal/roster"
)

// Cluster says how a server finds the other nodes. They must all have the same
// Config.Secret, and should have the same Config.
type Cluster struct {
	// Addr is the host:port to listen on, for TCP and UDP.
	Addr string
	// Advertise is the host:port at which the others reach Addr, if it differs.
	Advertise string
	// Seeds are some of the nodes' addresses, and may include this one's. A name
	// stands for every address that it resolves to. Absent seeds are retried.
	Seeds []string
	// ProbeInterval sets the pace of failure detection: a crash is noticed in
	// about eight of them. Too short, and a busy node is taken for dead. Zero
	// means 500 ms.
	ProbeInterval time.Duration
}

// maxNodeQueue bounds the bytes that wait for another node. It must hold a
// whole summary, at about 100 bytes a socket and up to 40 KiB a lobby.
const maxNodeQueue = 512 << 20

// JoinCluster makes the server a node of a cluster, and returns the address at
// which other nodes reach it. Call it once, before serving. It tries the seeds
// before it returns, but it is no error if none answers: some node is first.
func (s *Server) JoinCluster(ctx context.Context, c Cluster) (netip.AddrPort, error) {
	var none netip.AddrPort
	if s.config.Secret == "" {
		return none, errors.New("a cluster needs a secret")
	}
	config := cluster.Config{
		Name:  s.hub.name,
		Seeds: c.Seeds,
		// Nodes that disagree on the topology would disagree on every event.
		Label:         fmt.Sprintf("dunlin-signal/1/%t", s.config.ClientServer),
		Secret:        s.config.Secret,
		MaxQueue:      maxNodeQueue,
		ProbeInterval: c.ProbeInterval,
		Logger:        s.log,
	}
	bind, err := cluster.Resolve(ctx, c.Addr)
	if err != nil {
		return none, fmt.Errorf("cluster address: %w", err)
	}
	config.Bind = bind[0]
	if c.Advertise != "" {
		advertise, err := cluster.Resolve(ctx, c.Advertise)
		if err != nil {
			return none, fmt.Errorf("advertised cluster address: %w", err)
		}
		config.Advertise = advertise[0]
	}
	node, err := cluster.Start(config, s.hub)
	if err != nil {
		return none, fmt.Errorf("cluster: %w", err)
	}
	s.hub.mu.Lock()
	s.hub.node = node
	s.hub.mu.Unlock()
	if err := node.Join(ctx); err != nil {
		s.log.Warn("a seed is not in the cluster, and will be retried", "err", err)
	}
	return node.Addr(), nil
}

// A message between nodes starts with one of these bytes.
const (
	kindSignal = 'S' // then the sender's id, the receiver's id, and the data
	kindNote   = 'N' // then a note, in CBOR
)

// note is news from another node. It has one field set.
type note struct {
	Summary *summary        `cbor:"1,keyasint,omitempty"`
	Joined  *roster.Member  `cbor:"2,keyasint,omitempty"`
	Left    *uuid.UUID      `cbor:"3,keyasint,omitempty"`
	Ask     *roster.Request `cbor:"4,keyasint,omitempty"`
	Answer  *answer         `cbor:"5,keyasint,omitempty"`
	Lobby   *lobbyState     `cbor:"6,keyasint,omitempty"`
}

// summary is all that a node owns, and every lobby that it knows of.
type summary struct {
	Members []roster.Member `cbor:"1,keyasint"`
	Lobbies []*lobbyState   `cbor:"2,keyasint"`
}

type answer struct {
	Verdict verdict       `cbor:"1,keyasint"`
	Member  roster.Member `cbor:"2,keyasint"`
}

type verdict uint8

const (
	seatAskAgain verdict = iota
	seatGranted
	seatFull
	seatNoRoom
)

var noteDecoder, _ = cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()

func (n note) encode() []byte {
	body, err := cbor.Marshal(n)
	if err != nil {
		panic(err) // its types are all plain
	}
	return append([]byte{kindNote}, body...)
}

// tell, broadcast and forward need the hub's lock, which is what keeps each
// link's messages in the order of the changes that they report.
func (h *hub) tell(node string, n note) {
	if other := h.others[node]; other != nil {
		other.link.Send(n.encode())
	}
}

func (h *hub) broadcast(n note) {
	if len(h.others) == 0 {
		return
	}
	message := n.encode()
	for _, other := range h.others {
		other.link.Send(message)
	}
}

func (h *hub) forward(node string, from, to uuid.UUID, data []byte) {
	message := newBuffer()
	defer freeBuffer(message)
	message.WriteByte(kindSignal)
	message.Write(from[:])
	message.Write(to[:])
	message.Write(data)
	h.others[node].link.Send(message.Bytes())
}

// share tells the other nodes of a change to a lobby.
func (h *hub) share(l *lobbyState) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	h.broadcast(note{Lobby: l})
}

// Greet implements [cluster.Handler].
func (h *hub) Greet(link *cluster.Link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.others[link.Name()] == nil {
		h.others[link.Name()] = &neighbour{link: link, awaited: time.Now().Add(summaryTimeout)}
	}
	h.tell(link.Name(), note{Summary: &summary{h.roster.Own(), h.server.lobbies.all()}})
}

// Lost implements [cluster.Handler].
func (h *hub) Lost(node string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.others, node)
	h.roster.Lose(node)
}

// Receive implements [cluster.Handler]. It skips what it does not understand,
// so that a cluster can be upgraded a node at a time.
func (h *hub) Receive(node string, message []byte) {
	const id = len(uuid.UUID{})
	var n note
	switch {
	case len(message) > 1+2*id && message[0] == kindSignal:
		h.deliver(uuid.UUID(message[1:]), uuid.UUID(message[1+id:]), message[1+2*id:])
	case len(message) > 1 && message[0] == kindNote && noteDecoder.Unmarshal(message[1:], &n) == nil:
		lobbies := []*lobbyState{n.Lobby}
		if n.Summary != nil {
			lobbies = n.Summary.Lobbies
		}
		for _, l := range lobbies {
			if l != nil && h.server.lobbies.merge(l) {
				h.server.enforce(l.Code)
			}
		}
		h.apply(node, n)
	default:
		h.server.log.Warn("unreadable message from another node", "node", node)
	}
}

func (h *hub) deliver(from, to uuid.UUID, data []byte) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if _, receiver, _ := h.roster.Route(from, to); receiver != nil {
		subject := ""
		if receiver.wantsSubjects {
			subject = h.roster.Player(from)
		}
		receiver.send(signalPrefix(from, subject), data, signalSuffix)
	}
}

func (h *hub) apply(node string, n note) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case n.Summary != nil:
		h.roster.Restate(node, n.Summary.Members)
		h.others[node].awaited = time.Time{}
	case n.Joined != nil:
		h.roster.Joined(node, *n.Joined)
	case n.Left != nil:
		h.roster.Leave(node, *n.Left)
	case n.Ask != nil:
		h.tell(node, note{Answer: new(h.decide(node, *n.Ask))})
	case n.Answer != nil:
		select {
		case h.asks[n.Answer.Member.ID] <- *n.Answer:
		default: // the asker has given up, and has cancelled the seat
		}
	}
}
