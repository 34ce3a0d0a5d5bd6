package server

import (
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dunlin/dunlin/internal/platform/cluster"
	"github.com/dunlin/dunlin/signaling/internal/roster"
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
		roster: roster.New[*socket](s.config.ClientServer, s.config.SeatHold),
		others: map[string]*neighbour{},
		asks:   map[uuid.UUID]chan answer{},
	}
}

// update changes the roster, and gives new passes to the groups that it touched.
func (h *hub) update(change func(now int64)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change(clock())
	h.roster.Reissue(clock(), h.server.issuePass)
}

// clock is the roster's time, which the nodes roughly share.
func clock() int64 { return time.Now().UnixMicro() }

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
	case h.roster.Full(request, clock()):
		return roomFull(request)
	}
	return nil
}

// leave takes a socket out of its room. If its player may be back, a session's
// seat is held.
func (h *hub) leave(s *socket, mayReturn bool) {
	h.update(func(now int64) {
		if mayReturn {
			h.roster.Drop(roster.Here, s.id, now)
		} else {
			h.roster.Leave(roster.Here, s.id)
		}
		h.broadcast(note{Left: &s.id, MayReturn: mayReturn})
	})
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

func (h *hub) seating(room roster.Room) roster.Seating {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.roster.Seating(room, clock())
}

// members lists a room, in order of arrival.
func (h *hub) members(room roster.Room) []roster.Member {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.membersLocked(room)
}

func (h *hub) membersLocked(room roster.Room) []roster.Member {
	var members []roster.Member
	for m := range h.roster.In(room) {
		members = append(members, m)
	}
	slices.SortFunc(members, roster.Compare)
	return members
}

// enforce brings this node into line with what it knows of a lobby: it closes
// the sockets and frees the seats of those who are no longer welcome. With news,
// the other sessions get the lobby's new record.
func (h *hub) enforce(code string, news bool) {
	h.update(func(now int64) {
		// Read under the lock, so that no socket gets an older record after a newer.
		l := h.server.lobbies.get(code)
		if l == nil {
			return
		}
		if len(h.roster.Seating(l.room(), now).Present) > 0 {
			h.server.lobbies.enter(code)
		}
		record := sync.OnceValue(func() []byte { return sessionNews{Record: h.server.record(l)}.frame() })
		for m, s := range h.roster.In(l.room()) {
			switch {
			case s == nil:
			case l.welcomes(m.Player) != nil:
				s.end(endExpelled)
			case m.Session != "" && (news || !s.hasRecord):
				s.hasRecord = true
				s.send(record())
			}
		}
		h.roster.Release(l.room(), func(hold roster.Hold) bool { return !l.welcomesSeat(hold.Seat) })
	})
}
