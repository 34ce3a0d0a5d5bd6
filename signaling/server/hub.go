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

// join gets a seat from the room's home, and announces the socket.
func (h *hub) join(ctx context.Context, s *socket, request roster.Request) error {
	outcome := untilHomed(ctx, s.out.done, func() verdict {
		request.ID = uuid.New() // so that a late answer to an earlier try is ignored
		return h.trySeat(s, request)
	})
	if outcome == seatFull {
		return roomFull(request)
	}
	return outcome.refusal()
}

// untilHomed repeats a question until some node answers as the home.
func untilHomed(ctx context.Context, abandoned <-chan struct{}, try func() verdict) verdict {
	for deadline := time.Now().Add(seatTimeout); time.Now().Before(deadline); {
		if v := try(); v != seatAskAgain {
			return v
		}
		select {
		case <-time.After(askPause):
		case <-ctx.Done():
			return seatAskAgain
		case <-abandoned:
			return seatAskAgain
		}
	}
	return seatAskAgain
}

func (h *hub) trySeat(s *socket, request roster.Request) verdict {
	var a answer
	h.update(func(int64) {
		if home := h.home(request.Room); home == h.name {
			a = h.decide(roster.Here, request)
		} else {
			a = h.askForSeat(home, request)
		}
		if a.Verdict == seatGranted {
			s.seated(a.Member)
			h.roster.Join(a.Member, s)
			h.broadcast(note{Joined: &a.Member})
		}
	})
	return a.Verdict
}

func (h *hub) askForSeat(home string, request roster.Request) answer {
	a := h.ask(request.ID, note{Ask: &request}, home)
	// If the room has moved, its new home has had our members without this one,
	// and may give the same seat away.
	if a.Verdict == seatAskAgain || h.home(request.Room) != home {
		h.tell(home, note{Left: &request.ID})
		return answer{}
	}
	return a
}

// ask puts a question to some nodes, and returns the last of their answers, or
// the zero one if any is late. It lets go of the lock while it waits.
func (h *hub) ask(id uuid.UUID, question note, nodes ...string) answer {
	answers := make(chan answer, len(nodes))
	h.asks[id] = answers
	for _, node := range nodes {
		h.tell(node, question)
	}
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		delete(h.asks, id)
	}()
	var a answer
	timeout := time.After(askTimeout)
	for range nodes {
		select {
		case a = <-answers:
		case <-timeout:
			return answer{}
		}
	}
	return a
}

// flush waits until the other nodes have all that this one has told them. So a
// client that is told of a change finds it made at whichever node it calls next.
// It gives up on a node that is slow, which catches up in its own time.
func (h *hub) flush() {
	h.mu.Lock()
	defer h.mu.Unlock()
	id := uuid.New()
	h.ask(id, note{Flush: &id}, slices.Collect(maps.Keys(h.others))...)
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
		now := clock()
		if holds := h.roster.Restore(request, now); len(holds) > 0 {
			h.broadcast(note{Holds: holds})
		}
		a.Verdict = seatFull
		if m, ok := h.roster.Seat(node, request, now); ok {
			a = answer{Verdict: seatGranted, Member: m}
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
