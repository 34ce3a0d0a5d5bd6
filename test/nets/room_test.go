package nets

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/dunlin/dunlin/signaling"
)

// room stands in for a signal server, whose TCP the virtual network cannot carry.
type room struct {
	servers []signaling.ICEServer

	mu      sync.Mutex
	dials   int
	sockets []*socket
}

// line is one player's way to the room.
type line struct {
	room   *room
	latest *socket
}

type socket struct {
	room   *room
	id     signaling.PeerID
	events chan signaling.Event
	life   context.Context
	end    context.CancelFunc
	dead   bool // it carries nothing, and neither end knows yet
}

func (l *line) Dial(context.Context, string) (signaling.Conn, error) {
	time.Sleep(4 * delay) // TCP's round trip, and the upgrade's
	r := l.room
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dials++
	s := &socket{room: r, id: signaling.PeerID(fmt.Sprintf("00000000-0000-4000-8000-%012d", r.dials)), events: make(chan signaling.Event, 1000)}
	s.life, s.end = context.WithCancel(context.Background())
	for _, other := range r.sockets {
		other.deliver(signaling.Event{Kind: signaling.NewPeer, Peer: s.id})
	}
	r.sockets, l.latest = append(r.sockets, s), s
	return s, nil
}

// cut kills the line's socket as a change of address does. The client's keep-alive notices after 3 s, and the server never.
func (l *line) cut() {
	l.room.mu.Lock()
	defer l.room.mu.Unlock()
	l.latest.dead = true
	time.AfterFunc(3*time.Second, l.latest.end)
}

// deliver is called inside the room's lock.
func (s *socket) deliver(event signaling.Event) {
	if !s.dead {
		s.events <- event
	}
}

func (s *socket) ID() signaling.PeerID              { return s.id }
func (s *socket) ICEServers() []signaling.ICEServer { return s.room.servers }

func (s *socket) Receive() (signaling.Event, error) {
	select {
	case event := <-s.events:
		return event, nil
	case <-s.life.Done():
		return signaling.Event{}, net.ErrClosed
	}
}

func (s *socket) Send(to signaling.PeerID, data json.RawMessage) error {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	for _, other := range s.room.sockets {
		if other.id == to && !s.dead {
			other.deliver(signaling.Event{Kind: signaling.Signal, Peer: s.id, Data: data})
		}
	}
	return nil
}

func (s *socket) Close() error {
	s.end()
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	if !s.dead {
		s.dead = true
		s.room.sockets = slices.DeleteFunc(s.room.sockets, func(other *socket) bool { return other == s })
		for _, other := range s.room.sockets {
			other.deliver(signaling.Event{Kind: signaling.PeerLeft, Peer: s.id})
		}
	}
	return nil
}
