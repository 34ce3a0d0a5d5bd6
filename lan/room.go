package lan

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/dunlin/dunlin/internal/platform/cluster"
	"github.com/dunlin/dunlin/signaling"
)

const (
	maxSignal = 64 << 10
	// maxQueue bounds the bytes that wait for one peer.
	maxQueue = 1 << 20
	// inboxSize is how many events may wait for Receive. One more ends the
	// connection, as it would at a server.
	inboxSize = 4096
)

// message is what LAN peers say to each other: a hello, or a signal.
type message struct {
	// Rank orders the members by arrival, with ties broken by id. Both of a pair
	// see the same order, so exactly one of them is told NewPeer.
	Rank uint64 `json:"rank,omitempty"`
	// Highest is the highest rank that the sender has seen.
	Highest uint64 `json:"highest,omitempty"`

	Signal json.RawMessage `json:"signal,omitempty"`
}

// room plays the part of a signal server for one peer.
type room struct {
	id     signaling.PeerID
	node   *cluster.Node
	inbox  chan signaling.Event
	ranked chan struct{} // closed once rank is set
	ended  chan struct{} // closed once err is set

	mu            sync.Mutex
	rank, highest uint64
	members       map[signaling.PeerID]*member
	err           error
}

type member struct {
	link  *cluster.Link
	known bool // it has said hello
}

func newRoom(id signaling.PeerID) *room {
	return &room{
		id:      id,
		inbox:   make(chan signaling.Event, inboxSize),
		ranked:  make(chan struct{}),
		ended:   make(chan struct{}),
		members: map[signaling.PeerID]*member{},
	}
}

func (r *room) ID() signaling.PeerID { return r.id }

func (r *room) ICEServers() []signaling.ICEServer { return nil }

func (r *room) Receive() (signaling.Event, error) {
	select {
	case event := <-r.inbox:
		return event, nil
	case <-r.ended:
		return signaling.Event{}, r.err
	}
}

// Send drops a signal for an unknown peer, as a server would.
func (r *room) Send(to signaling.PeerID, data json.RawMessage) error {
	if len(data) > maxSignal {
		return signaling.ErrTooLarge
	}
	encoded, err := json.Marshal(message{Signal: data})
	if err != nil {
		return fmt.Errorf("signal is not JSON: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return signaling.ErrClosed
	}
	if m := r.members[to]; m != nil && !m.link.Send(encoded) {
		return signaling.ErrQueueFull
	}
	return nil
}

func (r *room) Close() error {
	r.mu.Lock()
	r.end(signaling.ErrClosed)
	r.mu.Unlock()
	r.node.Close()
	return nil
}

// found makes this peer the room's first member.
func (r *room) found() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.takeRank()
}

func (r *room) takeRank() {
	if r.rank != 0 {
		return
	}
	r.highest++
	r.rank = r.highest
	for _, m := range r.members {
		r.sayHello(m)
	}
	close(r.ranked)
}

func (r *room) sayHello(m *member) {
	m.link.Send(fmt.Appendf(nil, `{"rank":%d,"highest":%d}`, r.rank, r.highest))
}

func (r *room) emit(event signaling.Event) {
	select {
	case r.inbox <- event:
	default:
		r.end(errors.New("LAN events are arriving faster than they are received"))
	}
}

func (r *room) end(cause error) {
	if r.err == nil {
		r.err = cause
		close(r.ended)
	}
}

// roomHandler is the side of a room that faces the cluster.
type roomHandler room

func (h *roomHandler) Greet(link *cluster.Link) {
	r, id := (*room)(h), signaling.PeerID(link.Name())
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[id] == nil {
		r.members[id] = &member{link: link}
	}
	if r.rank != 0 {
		r.sayHello(r.members[id])
	}
}

func (h *roomHandler) Receive(from string, raw []byte) {
	var said message
	if json.Unmarshal(raw, &said) != nil {
		return
	}
	r, id := (*room)(h), signaling.PeerID(from)
	r.mu.Lock()
	defer r.mu.Unlock()
	const maxRank = 1 << 62 // so that taking the next cannot wrap
	switch m := r.members[id]; {
	case said.Signal != nil && m.known:
		r.emit(signaling.Event{Kind: signaling.Signal, Peer: id, Data: said.Signal})
	case said.Rank != 0 && !m.known:
		m.known = true
		r.highest = min(max(r.highest, said.Rank, said.Highest), maxRank)
		r.takeRank()
		if r.rank < said.Rank || r.rank == said.Rank && r.id < id {
			r.emit(signaling.Event{Kind: signaling.NewPeer, Peer: id})
		}
	}
}

func (h *roomHandler) Lost(name string) {
	r, id := (*room)(h), signaling.PeerID(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members[id].known {
		r.emit(signaling.Event{Kind: signaling.PeerLeft, Peer: id})
	}
	delete(r.members, id)
}
