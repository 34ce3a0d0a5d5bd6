package server

import (
	"context"
	"maps"
	"slices"
	"strconv"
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
