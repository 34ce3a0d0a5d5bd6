package server

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dunlin/dunlin/internal/platform/cluster"
	"github.com/dunlin/dunlin/signaling/internal/roster"
)

const (
	// seatTimeout is how long an upgrade waits for its room to have a home. It
	// outlasts the detection of a dead node.
	seatTimeout = 8 * time.Second
	// askTimeout is how long one home has to answer, before the home is worked
	// out again.
	askTimeout = time.Second
	askPause   = 25 * time.Millisecond
	// summaryTimeout is how long a home waits for a node's members. Without it,
	// one node behind a bad firewall would stop every join in the cluster.
	summaryTimeout = 5 * time.Second
)

// hub puts the roster behind a lock, and keeps it in step with the other nodes'.
// A server on its own is a cluster of one, and so the home of every room.
type hub struct {
	server *Server
	name   string

	mu     sync.RWMutex
	roster *roster.Roster[*socket]
	node   *cluster.Node
	others map[string]*neighbour
	asks   map[uuid.UUID]chan answer
}

type neighbour struct {
	link interface{ Send(message []byte) bool }
	// awaited is when to stop waiting for its summary: zero once that has come.
	awaited time.Time
}

func newHub(s *Server) *hub {
	return &hub{
		server: s,
		name:   uuid.NewString(),
		roster: roster.New[*socket](s.config.ClientServer),
		others: map[string]*neighbour{},
		asks:   map[uuid.UUID]chan answer{},
	}
}

// join gets a seat from the room's home, and announces the socket.
func (h *hub) join(ctx context.Context, s *socket, request roster.Request) error {
	for deadline := time.Now().Add(seatTimeout); ; {
		request.ID = uuid.New() // so that a late answer to an earlier try is ignored
		switch h.trySeat(s, request) {
		case seatGranted:
			return nil
		case seatFull:
			return roomFull(request.Limit)
		case seatNoRoom:
			return errTooManyRooms
		case seatAskAgain:
		}
		select {
		case <-time.After(askPause):
			if time.Now().Before(deadline) {
				continue
			}
		case <-ctx.Done():
		case <-s.out.done:
		}
		return errCatchingUp
	}
}

func (h *hub) trySeat(s *socket, request roster.Request) verdict {
	h.mu.Lock()
	defer h.mu.Unlock()
	var a answer
	if home := h.home(request.Room); home == h.name {
		a = h.decide(roster.Here, request)
	} else {
		a = h.ask(home, request)
	}
	if a.Verdict == seatGranted {
		s.seated(a.Member, request.Limit)
		h.roster.Join(a.Member, s)
		h.broadcast(note{Joined: &a.Member})
	}
	return a.Verdict
}

// ask puts a request to another node. It lets go of the lock while it waits.
func (h *hub) ask(home string, request roster.Request) answer {
	answered := make(chan answer, 1)
	h.asks[request.ID] = answered
	h.tell(home, note{Ask: &request})
	h.mu.Unlock()
	var a answer
	select {
	case a = <-answered:
	case <-time.After(askTimeout):
	}
	h.mu.Lock()
	delete(h.asks, request.ID)

	// If the room has moved, its new home has had our members without this one,
	// and may give the same seat away.
	if a.Verdict == seatAskAgain || h.home(request.Room) != home {
		h.tell(home, note{Left: &request.ID})
		return answer{}
	}
	return a
}

// decide is the work of a room's home. A node states its members to another
// only once it knows of it, and so has given up the rooms that move there. By
// waiting for them all, a new home never overlaps with an old one.
func (h *hub) decide(node string, request roster.Request) answer {
	a := answer{Member: roster.Member{ID: request.ID}}
	switch {
	case h.home(request.Room) != h.name || !h.allStated():
		a.Verdict = seatAskAgain
	case h.outOfRooms(request.Room):
		a.Verdict = seatNoRoom
	default:
		a.Verdict = seatFull
		if m, ok := h.roster.Seat(node, request, time.Now().UnixMicro()); ok {
			a = answer{seatGranted, m}
		}
	}
	return a
}

func (h *hub) home(room roster.Room) string {
	if len(h.others) == 0 {
		return h.name
	}
	return cluster.Home(room.Name+"?"+strconv.Itoa(room.Next), h.name, maps.Keys(h.others))
}

func (h *hub) allStated() bool {
	for _, other := range h.others {
		if time.Now().Before(other.awaited) {
			return false
		}
	}
	return true
}

func (h *hub) outOfRooms(room roster.Room) bool {
	rooms, _ := h.roster.Size()
	return rooms >= h.server.config.MaxRooms && !h.roster.Has(room)
}

func (h *hub) caughtUp() bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.allStated()
}

// check returns the refusal that join would, as far as this node can tell.
func (h *hub) check(request roster.Request) error {
	h.mu.RLock()
	defer h.mu.RUnlock()
	switch {
	case h.outOfRooms(request.Room):
		return errTooManyRooms
	case h.roster.Full(request):
		return roomFull(request.Limit)
	}
	return nil
}

func (h *hub) leave(s *socket) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roster.Leave(roster.Here, s.id)
	h.broadcast(note{Left: &s.id})
}

// relay forwards a signal to another node, or returns its receiver on this one.
func (h *hub) relay(from, to uuid.UUID, data []byte) *socket {
	h.mu.RLock()
	defer h.mu.RUnlock()
	node, receiver, ok := h.roster.Route(from, to)
	if !ok {
		h.server.metrics.unroutable.Inc()
		return nil
	}
	h.server.metrics.signals.Inc()
	if node != roster.Here {
		h.forward(node, from, to, data)
	}
	return receiver
}

func (h *hub) population(room roster.Room) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	count := 0
	for range h.roster.In(room) {
		count++
	}
	return count
}

// members lists a room, in order of arrival.
func (h *hub) members(room roster.Room) []roster.Member {
	h.mu.RLock()
	defer h.mu.RUnlock()
	var members []roster.Member
	for m := range h.roster.In(room) {
		members = append(members, m)
	}
	slices.SortFunc(members, roster.Compare)
	return members
}

// expel closes this node's sockets in a room whose players are not welcome.
func (h *hub) expel(room roster.Room, welcome func(player string) error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for m, s := range h.roster.In(room) {
		if s != nil && welcome(m.Player) != nil {
			s.end(endExpelled)
		}
	}
}
