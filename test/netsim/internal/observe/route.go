package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

const (
	// Routes are walked this often, or in a large room once for each member's share.
	walkInterval  = 100 * time.Millisecond
	walkPerMember = 4 * time.Millisecond

	unwalked, walking, noRoute = -1, -2, -3
)

// heal is the end of a partition that the peers have yet to get over.
type heal struct {
	at        time.Duration
	positions map[*Subject]uint64 // how far each log went
}

type routes struct {
	nextWalk time.Duration
	hops     []int // by subject's index, towards the destination being walked
	suspect  int   // the destination that was last found unreachable

	broken []time.Duration // faults after which routes do not all work yet
	heals  []heal

	repair, agree report.Histogram
}

// Healing notes that every partition and cut is about to end.
func (o *Observer) Healing() {
	if o.Network.Whole() {
		return
	}
	o.Drain()
	o.openContests()
	h := heal{at: o.Now(), positions: map[*Subject]uint64{}}
	for _, s := range o.members {
		h.positions[s] = s.log.last
	}
	o.routes.broken, o.routes.heals = append(o.routes.broken, h.at), append(o.routes.heals, h)
}

func (o *Observer) sampleRoutes(now time.Duration) {
	r := &o.routes
	if o.measuring(now) && now >= r.nextWalk {
		r.nextWalk = now + max(walkInterval, time.Duration(len(o.members))*walkPerMember)
		for _, to := range o.members {
			longest, _ := o.walk(to)
			o.report.Mesh.MaxHops = max(o.report.Mesh.MaxHops, longest)
			o.report.Mesh.MaxDegree = max(o.report.Mesh.MaxDegree, to.Degree())
		}
	}
	if len(r.broken) > 0 && o.routesWork() {
		o.repaired(now)
	}
	if !o.Network.Whole() {
		r.heals = nil // a new fault has overtaken them
	}
	r.heals = slices.DeleteFunc(r.heals, func(h heal) bool {
		agreed := o.agreedAfter(h)
		if agreed {
			r.agree.Add(now - h.at)
		}
		return agreed
	})
}

func (o *Observer) repaired(now time.Duration) {
	for _, at := range o.routes.broken {
		if at >= o.Scenario.Warmup {
			o.routes.repair.Add(now - at)
		}
	}
	o.routes.broken = nil
}

// routesWork starts with the destination that failed last, so that a wait for
// repair costs one walk a tick.
func (o *Observer) routesWork() bool {
	for range o.members {
		o.routes.suspect %= len(o.members)
		if _, all := o.walk(o.members[o.routes.suspect]); !all {
			return false
		}
		o.routes.suspect++
	}
	return true
}

// walk follows next hops from every member to one. It returns the longest
// route that works, and whether all on the same side have one.
func (o *Observer) walk(to *Subject) (longest int, all bool) {
	if !to.running() {
		return 0, true
	}
	o.routes.hops = grown(o.routes.hops, o.started)
	for _, s := range o.subjects {
		o.routes.hops[s.index] = unwalked
	}
	o.routes.hops[to.index] = 0
	id := to.id()
	all = true
	for _, from := range o.members {
		if from.running() && o.Network.Side(from.number) == o.Network.Side(to.number) {
			hops := o.hopsFrom(from, id)
			longest, all = max(longest, hops), all && hops >= 0
		}
	}
	return longest, all
}

func (o *Observer) hopsFrom(s *Subject, to mesh.ID) int {
	hops := &o.routes.hops[s.index]
	if *hops != unwalked {
		return *hops
	}
	*hops = walking // which is negative, so that a loop is no route
	s.process.Lock()
	link, ok := s.node.Mesh.NextHop(to)
	s.process.Unlock()
	rest := noRoute
	if e := s.ends[link]; ok && e.exists() && e.other.subject.running() && o.Network.Carries(s.number, e.other.subject.number) {
		rest = o.hopsFrom(e.other.subject, to)
	}
	if *hops = noRoute; rest >= 0 {
		*hops = rest + 1
	}
	return *hops
}

// agreedAfter reports whether all stand on one term, have all that was
// committed before a heal, and show each other's avatars.
func (o *Observer) agreedAfter(h heal) bool {
	if o.reach.troubled {
		return false
	}
	for _, s := range o.members {
		if s.term() != o.members[0].term() {
			return false
		}
	}
	for _, s := range o.members {
		for _, author := range o.members {
			if s.position(author) < h.positions[author] || s.playing() && author.avatar != nil && !s.shows(author.avatar) {
				return false
			}
		}
	}
	return true
}

func (o *Observer) reportRoutes() {
	now, r, m := o.Now(), &o.routes, &o.report.Mesh
	o.repaired(now) // what was never put right took at least this long
	for _, h := range r.heals {
		r.agree.Add(now - h.at)
	}
	o.sweepLinks(now)
	m.Links, m.RepairMS, m.AgreeAfterHealMS = len(o.links.open), r.repair.Distribution(), r.agree.Distribution()
}

func (s *Subject) id() mesh.ID {
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.ID()
}

func (s *Subject) term() uint64 {
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.Term()
}
