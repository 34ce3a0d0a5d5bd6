package charter

import (
	"flag"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

var thorough = flag.Bool("thorough", false, "search with more faults and more delays, which takes minutes")

// budget bounds a search: how often each thing may happen on any one path.
type budget struct {
	grants, faults int
	// delays are choices other than the oldest message first, and time only when nothing is in flight.
	delays int
}

// state is a room, what may still happen to it, and how it came about.
type state struct {
	*room
	budget
	// ticks is how many more times the clock may move.
	ticks int
	path  []string
}

// searchStep is coarse, so that few ticks cross every timer. A message may be held over a tick only
// while delays last, so none outlives the poll's timeout, after which a member is passed over by design.
const searchStep = 1200 * time.Millisecond

// TestEveryInterleavingKeepsOneWriter tries every way in which a small room can
// suffer some grants, crashes, splits and heals, within a bound on delayed messages.
func TestEveryInterleavingKeepsOneWriter(t *testing.T) {
	searches := map[string]state{
		"three": {room: newRoom(3, Config{}), budget: budget{grants: 1, faults: 2, delays: 1}, ticks: 2},
		"four":  {room: newRoom(4, Config{}), budget: budget{grants: 1, faults: 1, delays: 1}, ticks: 2},
	}
	if *thorough {
		searches = map[string]state{
			"three": {room: newRoom(3, Config{}), budget: budget{grants: 2, faults: 2, delays: 2}, ticks: 3},
			"four":  {room: newRoom(4, Config{}), budget: budget{grants: 1, faults: 2, delays: 1}, ticks: 3},
		}
	}
	for name, start := range searches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := search{seen: map[uint64]bool{}, seed: maphash.MakeSeed()}
			if err := s.visit(start); err != nil {
				t.Fatal(err)
			}
			t.Logf("%d states, %d of them with a fenced grant", len(s.seen), s.fenced)
		})
	}
}

func TestTheSearchFindsTwoWritersWithoutTheFence(t *testing.T) {
	start := state{room: newRoom(3, Config{}), budget: budget{grants: 1, faults: 1, delays: 4}, ticks: 1}
	start.unfenced = true
	s := search{seen: map[uint64]bool{}, seed: maphash.MakeSeed()}
	if err := s.visit(start); err == nil || !strings.Contains(err.Error(), "both hold") {
		t.Errorf("got %v", err)
	}
}

type search struct {
	seen   map[uint64]bool
	seed   maphash.Seed
	fenced int
}

func (s *search) visit(at state) error {
	key := maphash.Bytes(s.seed, at.fingerprint())
	if s.seen[key] {
		return nil
	}
	s.seen[key] = true
	if slices.ContainsFunc(at.members, func(m *member) bool { return m.part >= 0 && m.lease().to == m.id && m.Fenced(m.lease().stamp) }) {
		s.fenced++
	}
	err := at.safe()
	if err == nil && at.ticks == 0 && len(at.flying) == 0 {
		err = at.clone("recover").recovers()
	}
	if err != nil {
		return fmt.Errorf("%w, after %q", err, at.path)
	}
	for next := range at.successors {
		if err := s.visit(next); err != nil {
			return err
		}
	}
	return nil
}

// safe checks that no two members who deal with each other both write the entity.
func (r *room) safe() error {
	holders := r.holders()
	for i, a := range holders {
		for _, b := range holders[:i] {
			if r.member(a).Here(b) && r.member(b).Here(a) {
				return fmt.Errorf("%d and %d both hold the entity", a, b)
			}
		}
	}
	return nil
}

// recovers checks that once the faults end, the survivors come to one charter, in which all are present, and one holder.
func (r *room) recovers() error {
	for _, m := range r.members {
		m.part = min(m.part, 0)
	}
	r.reroute()
	alive := slices.DeleteFunc(slices.Clone(r.members), func(m *member) bool { return m.part < 0 })
	agreed := func() bool {
		c := alive[0].Charter()
		return len(r.holders()) == 1 && !slices.ContainsFunc(alive, func(m *member) bool {
			return m.Settled().Host != c.Host || m.Settled().Edition() != c.Edition() || !c.Present(m.id) || m.Acting() != c.Host || r.member(c.Host).part < 0
		})
	}
	for range 40 {
		r.elapse(searchStep/3, searchStep/3, true)
		if err := r.safe(); err != nil || agreed() {
			return err
		}
	}
	return fmt.Errorf("the room does not recover: %v hold the entity", r.holders())
}

func (at state) successors(yield func(state) bool) {
	var moves []func() state
	// In the usual order, the oldest message arrives first, then gossip, and only then does time pass.
	usual := func(name string, do func(*state)) {
		cost := min(len(moves), 1)
		if cost <= at.delays {
			moves = append(moves, func() state {
				next := at.clone(name)
				next.delays -= cost
				do(&next)
				return next
			})
		}
	}
	for i, msg := range at.flying {
		// Letters keep their order, and so do adverts.
		sameQueue := func(o message) bool {
			return o.from == msg.from && o.to == msg.to && (o.letter != nil) == (msg.letter != nil) && (o.stance != nil) == (msg.stance != nil)
		}
		if !slices.ContainsFunc(at.flying[:i], sameQueue) {
			usual(fmt.Sprintf("deliver %d to %d", msg.from, msg.to), func(s *state) { s.deliver(i) })
		}
	}
	for _, to := range at.members {
		for _, from := range at.members {
			if to.lacks(from) {
				usual(fmt.Sprintf("gossip %d to %d", from.id, to.id), func(s *state) { s.member(to.id).gossip(s.member(from.id)) })
			}
		}
	}
	if at.ticks > 0 {
		usual("tick", func(s *state) {
			s.ticks--
			s.elapse(searchStep, searchStep, false)
		})
	}
	for _, move := range append(moves, at.upsets()...) {
		if !yield(move()) {
			return
		}
	}
}

// upsets returns the grants and faults that can happen now.
func (at state) upsets() (moves []func() state) {
	add := func(name string, do func(*state)) {
		moves = append(moves, func() state {
			next := at.clone(name)
			do(&next)
			return next
		})
	}
	fault := func(name string, do func(*state)) {
		if at.faults > 0 && at.ticks > 0 {
			add(name, func(s *state) {
				s.faults--
				do(s)
				s.reroute()
			})
		}
	}
	alive := slices.DeleteFunc(slices.Clone(at.members), func(m *member) bool { return m.part < 0 })
	split := slices.ContainsFunc(alive, func(m *member) bool { return m.part > 0 })
	for i, m := range alive {
		for _, to := range alive {
			if at.grants > 0 && to != m && m.holds() && m.Here(to.id) {
				add(fmt.Sprintf("%d grants to %d", m.id, to.id), func(s *state) {
					s.grants--
					s.member(m.id).grant(to.id)
				})
			}
		}
		if len(alive) > 1 {
			fault(fmt.Sprintf("crash %d", m.id), func(s *state) { s.member(m.id).part = -1 })
		}
		if split {
			continue
		}
		fault(fmt.Sprintf("split %d", m.id), func(s *state) { s.member(m.id).part = 1 })
		if i > 0 && len(alive) == 4 {
			fault(fmt.Sprintf("split 1 and %d", m.id), func(s *state) { s.member(1).part, s.member(m.id).part = 1, 1 })
		}
	}
	if split {
		fault("heal", func(s *state) {
			for _, m := range s.members {
				m.part = min(m.part, 0)
			}
		})
	}
	return moves
}

func (at state) clone(move string) state {
	r := &room{now: at.now, flying: slices.Clone(at.flying), logs: maps.Clone(at.logs), unfenced: at.unfenced}
	for _, old := range at.members {
		m := *old
		m.room, m.Machine = r, old.clone()
		m.Attach(&m)
		r.members = append(r.members, &m)
	}
	at.room, at.path = r, append(slices.Clip(at.path), move)
	return at
}

// clone copies all that a machine changes in place.
func (m *Machine) clone() *Machine {
	c := *m
	c.peers, c.sides = peers{byID: map[ID]*sighting{}}, nil
	for _, s := range m.peers.all {
		c.peers.byID[s.ID] = new(*s)
		c.peers.all = append(c.peers.all, c.peers.byID[s.ID])
	}
	for _, s := range m.sides {
		c.sides = append(c.sides, new(*s))
	}
	if m.poll != nil {
		c.poll = new(*m.poll)
		c.poll.answered, c.poll.furthest = maps.Clone(m.poll.answered), slices.Clone(m.poll.furthest)
	}
	c.catchUp.pending = slices.Clone(m.catchUp.pending)
	return &c
}

// fingerprint writes out all that can make a difference to what follows.
func (at state) fingerprint() (b []byte) {
	charter := func(c *Charter) {
		b = c.Append(c.Edition().Append(append(b, byte(c.Host))))
	}
	b = fmt.Append(b, at.budget, at.ticks, at.logs)
	for _, msg := range at.flying {
		b = append(append(b, byte(msg.from), byte(msg.to), byte(msg.log.Seq)), msg.letter...)
		if msg.stance != nil {
			b = msg.stance.Append(b)
		}
		if msg.charter != nil {
			charter(msg.charter)
		}
	}
	for _, m := range at.members {
		if b = fmt.Append(b, m.part); m.part < 0 {
			continue
		}
		b = fmt.Append(b, m.positions, m.doubted, m.acting, m.fence, m.tenure, m.poll, m.stirredAt)
		charter(m.charter)
		charter(m.Settled())
		for _, s := range m.sides {
			charter(s.charter)
		}
		for _, p := range m.peers.all {
			b = fmt.Append(p.Append(b), p.Reachable, p.changedAt)
		}
	}
	return b
}
