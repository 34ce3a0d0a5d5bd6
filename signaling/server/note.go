package server

import (
	"math"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/uuid"

	"github.com/dunlin/dunlin/internal/platform/cluster"
	"github.com/dunlin/dunlin/signaling/internal/roster"
)

// A message between nodes starts with one of these bytes.
const (
	kindSignal = 'S' // then the sender's id, the receiver's id, and the data
	kindNote   = 'N' // then a note, in CBOR
)

// note is news from another node. It has one field set, or Left and MayReturn.
type note struct {
	Summary   *summary        `cbor:"1,keyasint,omitempty"`
	Joined    *roster.Member  `cbor:"2,keyasint,omitempty"`
	Left      *uuid.UUID      `cbor:"3,keyasint,omitempty"`
	Ask       *roster.Request `cbor:"4,keyasint,omitempty"`
	Answer    *answer         `cbor:"5,keyasint,omitempty"`
	Lobby     *lobbyState     `cbor:"6,keyasint,omitempty"`
	MayReturn bool            `cbor:"7,keyasint,omitempty"`
	Holds     []roster.Hold   `cbor:"8,keyasint,omitempty"`
	Flush     *uuid.UUID      `cbor:"9,keyasint,omitempty"`
	Match     *matchRequest   `cbor:"10,keyasint,omitempty"`
	Vote      *vote           `cbor:"11,keyasint,omitempty"`
}

// summary is all that a node owns, and every lobby and hold that it knows of.
type summary struct {
	Members []roster.Member `cbor:"1,keyasint"`
	Lobbies []*lobbyState   `cbor:"2,keyasint"`
	Holds   []roster.Hold   `cbor:"3,keyasint,omitempty"`
	// Entered is the codes of the lobbies that have had a player.
	Entered []string `cbor:"4,keyasint,omitempty"`
	// Age is how long the cluster has been running, as far as the node knows.
	Age time.Duration `cbor:"5,keyasint,omitempty"`
}

// answer replies to Ask, Match or Flush. Its Member.ID is the question's.
type answer struct {
	Verdict verdict       `cbor:"1,keyasint"`
	Member  roster.Member `cbor:"2,keyasint"`
	// Lobby is the one that quick match chose.
	Lobby *lobbyState `cbor:"3,keyasint,omitempty"`
}

type verdict uint8

const (
	seatAskAgain verdict = iota
	seatGranted
	seatFull
	seatNoRoom
)

// refusal is the error for a verdict other than seatFull, or nil for a seat.
func (v verdict) refusal() error {
	switch v {
	case seatGranted:
		return nil
	case seatNoRoom:
		return errTooManyRooms
	default:
		return errCatchingUp
	}
}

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

// share tells the other nodes something about a lobby.
func (h *hub) share(n note) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	h.broadcast(n)
}

// Greet implements [cluster.Handler].
func (h *hub) Greet(link *cluster.Link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.others[link.Name()] == nil {
		h.others[link.Name()] = &neighbour{link: link, awaited: time.Now().Add(summaryTimeout)}
	}
	h.tell(link.Name(), note{Summary: &summary{
		Members: h.roster.Own(),
		Lobbies: h.server.lobbies.all(),
		Holds:   h.roster.Holds(),
		Entered: h.server.lobbies.enteredCodes(),
		Age:     h.server.age(),
	}})
}

// Lost implements [cluster.Handler].
func (h *hub) Lost(node string) {
	h.update(func(now int64) {
		delete(h.others, node)
		h.roster.Lose(node, now)
	})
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
		h.learnOfLobbies(n)
		h.update(func(now int64) { h.apply(node, n, now) })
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

func (h *hub) learnOfLobbies(n note) {
	store := h.server.lobbies
	lobbies, entered := []*lobbyState{n.Lobby}, []string(nil)
	switch {
	case n.Summary != nil:
		lobbies, entered = n.Summary.Lobbies, n.Summary.Entered
	case n.Joined != nil && n.Joined.Room.Lobby:
		entered = []string{n.Joined.Room.Name}
	case n.Vote != nil:
		store.vote(*n.Vote)
	}
	for _, l := range lobbies {
		if l != nil && store.merge(l) {
			h.enforce(l.Code, true)
		}
	}
	for _, code := range entered {
		store.enter(code)
	}
}

func (h *hub) apply(node string, n note, now int64) {
	holds := n.Holds
	switch {
	case n.Summary != nil:
		h.roster.Restate(node, n.Summary.Members)
		h.others[node].awaited = time.Time{}
		h.server.inherit(n.Summary.Age)
		holds = n.Summary.Holds
	case n.Joined != nil:
		h.roster.Joined(node, *n.Joined)
	case n.Left != nil && n.MayReturn:
		h.roster.Drop(node, *n.Left, now)
	case n.Left != nil:
		h.roster.Leave(node, *n.Left)
	case n.Ask != nil:
		h.tell(node, note{Answer: new(h.decide(node, *n.Ask))})
	case n.Match != nil:
		h.tell(node, note{Answer: new(h.decideMatch(*n.Match))})
	case n.Flush != nil:
		h.tell(node, note{Answer: &answer{Member: roster.Member{ID: *n.Flush}}})
	case n.Answer != nil:
		select {
		case h.asks[n.Answer.Member.ID] <- *n.Answer:
		default: // the asker has given up, and has cancelled the seat
		}
	}
	for _, hold := range holds {
		h.roster.Keep(hold)
	}
}
