package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

const (
	// simulating is how lately a side must have written an NPC to be simulating it.
	simulating = 250 * time.Millisecond
	// newsTime is how long a side may take to learn that it has gained or lost a member.
	newsTime = 3 * time.Second
	// seniorBy is how much earlier one member must have been ready to have surely been admitted first.
	seniorBy = 700 * time.Millisecond
)

// side is a group of connected members at a heal. A member that came or went close
// to the split or the heal may count either way, so its size has two bounds,
// and one side is smaller than another only if it is so however they count.
type side struct {
	first *Subject
	sure  []*Subject // admitted well before the split
	most  int
}

func (s *side) least() int {
	n := 0
	for _, member := range s.sure {
		if !member.ended {
			n++
		}
	}
	return n
}

// contest is a heal after which the largest side's history of an NPC must stand.
type contest struct {
	largest *side
	splitAt time.Duration
	// tie is set if largest is only the senior of two sides of one size.
	tie bool
}

// won reports whether the largest side had to win against another. Members that have died since may not have been counted.
func (c *contest) won(against *side) bool {
	return against.most < c.largest.least() || c.tie && against.most == c.largest.least()
}

// openContests notes which side each branch is on, just before the sides meet.
func (o *Observer) openContests() {
	now := o.Now()
	if !o.reach.split || o.unsettled() {
		return
	}
	c := &contest{splitAt: o.reach.changedAt - outageLimit}
	sides := o.sides(c.splitAt, now)
	for _, s := range o.members {
		if c.largest == nil || sides[s].least() > c.largest.least() {
			c.largest = sides[s]
		}
	}
	for _, s := range o.members {
		if sides[s].first == s {
			sides[s].most += o.lately(s, now, func(other *Subject) bool { return sides[other] != sides[s] && sides[other] != c.largest })
		}
	}
	if senior := o.seniorOfATie(sides); senior != nil {
		c.largest, c.tie = senior, true
	}
	for _, b := range o.npcs() {
		b.lineage.contest = nil
		for _, br := range b.lineage.branches {
			if br.side = sides[br.writer]; br.side == c.largest && now-br.at < simulating && !br.passedOn && br.at > br.writer.reunion {
				b.lineage.contest = c
			}
		}
	}
}

// seniorOfATie returns the side with the earliest member, if there are just two, certainly of one size.
func (o *Observer) seniorOfATie(sides map[*Subject]*side) *side {
	senior := sides[o.members[0]]
	i := slices.IndexFunc(o.members, func(s *Subject) bool { return sides[s] != senior })
	if i < 0 || slices.ContainsFunc(o.members, func(s *Subject) bool { return s.merged }) {
		return nil
	}
	junior, half := sides[o.members[i]], len(o.members)/2
	// Two that join together may be admitted in either order.
	plain := !slices.ContainsFunc(junior.sure, func(s *Subject) bool { return o.readyAt[s.number]-senior.first.readyAt < seniorBy })
	if !plain || senior.least() != half || senior.most != half || junior.least() != half || junior.most != half || len(o.members) != 2*half {
		return nil
	}
	return senior
}

// unsettled reports whether two members that are apart have had a path since
// they parted. Either may have joined the other's side, so sides are not defined.
func (o *Observer) unsettled() bool {
	for _, a := range o.members {
		for _, b := range o.members {
			if rel := a.relations[b.index]; rel.apart && (!rel.cutOff || rel.pathAt > rel.since) {
				return true
			}
		}
	}
	return false
}

// sides groups the members that are connected. Suspended ones may all wake together.
func (o *Observer) sides(splitAt, now time.Duration) map[*Subject]*side {
	sides := map[*Subject]*side{}
	for i, s := range o.members {
		sides[s] = &side{first: s}
		if j := slices.IndexFunc(o.members[:i], func(other *Subject) bool {
			return s.connected(other, now) || s.suspended && other.suspended
		}); j >= 0 {
			sides[s] = sides[o.members[j]]
		}
		if o.readyAt[s.number] < o.reach.partedAt+newsTime {
			sides[s].most++
		}
		if s.running() && s.readyAt < splitAt-newsTime {
			sides[s].sure = append(sides[s].sure, s)
		}
	}
	return sides
}

// lately counts those that s was connected to until just now, and may still
// count: the dead, and those that are now on a third side.
func (o *Observer) lately(s *Subject, now time.Duration, third func(*Subject) bool) (n int) {
	for _, gone := range o.gone {
		if now-gone.endedAt < newsTime && s.connected(gone, now) {
			n++
		}
	}
	for _, other := range o.members {
		if third(other) && now-s.relations[other.index].since < newsTime {
			n++
		}
	}
	return n
}

// Splitting notes that a new fault is about to divide the room. A heal that is
// still being settled then has no right outcome.
func (o *Observer) Splitting() {
	now := o.Now()
	for _, b := range o.npcs() {
		current := slices.DeleteFunc(slices.Clone(b.lineage.branches), func(br *branch) bool { return now-br.at > simulating })
		if len(current) == 1 && !o.reach.split && now-o.reach.changedAt > newsTime {
			o.judge(b, current[0])
		}
		b.lineage.contest = nil
	}
}

// judge ends an NPC's contest, in which the given branch has stood.
func (o *Observer) judge(b *body, stood *branch) {
	c := b.lineage.contest
	b.lineage.contest = nil
	if c != nil {
		o.Enter(report.HealContested)
	}
	if c != nil && stood.side != nil && stood.side != c.largest && c.won(stood.side) {
		o.report.Ownership.MajorityOverwritten++
		o.Fail("ownership.majority_overwritten", stood.writer.number, "%s has the history of a side of %d, not of the larger or senior side of %d",
			o.Name(b.tag), stood.side.most, c.largest.least())
	}
}

// Ended notes the state that the peers have agreed on for an NPC.
func (o *Observer) Ended(tag Tag, state State) {
	b := o.body(tag)
	if w := b.trace(state, false); w != nil && b.lineage.contest != nil && w.at >= b.lineage.contest.splitAt+linkTimeout {
		if i := slices.IndexFunc(b.lineage.branches, func(br *branch) bool { return br.id == w.branch }); i >= 0 {
			o.judge(b, b.lineage.branches[i])
		}
	}
}

func (o *Observer) npcs() []*body {
	all := o.bodies[:min(len(o.bodies), o.Scenario.World.NPCs)]
	return slices.DeleteFunc(slices.Clone(all), func(b *body) bool { return b == nil })
}
