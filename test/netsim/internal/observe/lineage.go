package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

const (
	// flapWindow is how soon a handoff back is a flap.
	flapWindow = 2 * time.Second
	// nearEnough is how much farther than the nearest player a holder may be.
	nearEnough = 1.25
	// memory is how long a spell is kept, and an abandoned branch in a whole room.
	memory = 5 * time.Second
)

// lineage follows an NPC by its state alone, and asks nobody who holds it. A
// peer that writes carries on from the state that it found. If that is where a
// connected peer's writes stopped, it is a handoff. Otherwise history forks, as
// it must when a holder dies or the room splits.
type lineage struct {
	branches []*branch
	spells   []spell
	contest  *contest
}

// branch is one history of an NPC, as it stands.
type branch struct {
	id     int32
	state  State
	writer *Subject
	at     time.Duration
	// giver handed it to writer at handedAt.
	giver    *Subject
	handedAt time.Duration
	// passedOn means that a peer on another side has carried on from exactly this state, and nobody here has.
	passedOn bool
	// side is the one that it was on at the last heal, while that is contested.
	side *side
}

// spell is a run of ticks in each of which one peer wrote the NPC.
type spell struct {
	writer *Subject
	// room is the one whose ticks these are. A merge takes the losers to another's, which may be behind.
	room        uint64
	first, last peer.Tick
	from, to    time.Duration
}

type leases struct {
	branches        int32
	gap, orphan     report.Histogram
	ticks, nearest  int
	handoffs, flaps int // after the warm-up
}

// wroteNPC returns the branch that the write belongs to.
func (o *Observer) wroteNPC(s *Subject, b *body, before, after State, now time.Duration) int32 {
	l := &b.lineage
	var mine *branch
	if i := slices.IndexFunc(l.branches, func(br *branch) bool { return br.writer == s && br.state == before }); i >= 0 {
		mine = l.branches[i]
	} else {
		mine = o.acquired(s, b, before, now)
	}
	mine.state, mine.writer, mine.at, mine.passedOn = after, s, now, false
	if len(l.branches) > 1 || l.contest != nil {
		o.settle(b, mine, now)
	}
	if o.measuring(now) {
		o.sampleNearest(s, after, now)
	}
	o.history.wrote(b.tag, s.number, now)
	return mine.id
}

func (o *Observer) checkSoleWriter(s *Subject, b *body, tick peer.Tick, now time.Duration) {
	l, extended := &b.lineage, false
	for i := range l.spells {
		sp := &l.spells[i]
		if sp.room != s.clock.room {
			continue
		}
		if sp.writer == s {
			if sp.last+1 == tick {
				sp.last, sp.to, extended = tick, now, true
			}
			continue
		}
		wroteAt := max(sp.from, sp.to-time.Duration(sp.last-tick)*o.tickLength())
		if tick >= sp.first && tick <= sp.last && s.connected(sp.writer, wroteAt) {
			o.report.Ownership.DoubleWrites++
			o.Fail("ownership.double_writes", s.number, "wrote %s in tick %d, and so did peer %d", o.Name(b.tag), tick, sp.writer.number)
		}
	}
	if !extended {
		l.spells = append(l.spells, spell{s, s.clock.room, tick, tick, now, now})
	}
	if now-l.spells[0].to > memory {
		l.spells = slices.Delete(l.spells, 0, 1)
	}
}

// acquired works out where a peer got the state that it starts from.
func (o *Observer) acquired(s *Subject, b *body, found State, now time.Duration) *branch {
	l := &b.lineage
	parent, writtenAt := b.parent(s, found, now)
	l.branches = slices.DeleteFunc(l.branches, func(br *branch) bool { return br.writer == s && br != parent })
	switch {
	case parent == nil:
		o.Trace.Printf(now, s.number, o.Name(b.tag), "starts %s at step %d", o.Name(b.tag), found.Steps)
	case parent.writer == s:
		return parent
	case !parent.writer.crashed && s.connected(parent.writer, parent.at) && (parent.state == found || s.reunion < writtenAt):
		// An older state is allowed only as the outcome of a heal.
		o.handedOver(s, b, parent, found, now)
		return parent
	default:
		o.Trace.Printf(now, s.number, o.Name(b.tag), "adopts %s at step %d; peer %d had got to %d", o.Name(b.tag), found.Steps, parent.writer.number, parent.state.Steps)
		if parent.writer.crashed && o.measuring(parent.writer.endedAt) {
			o.leases.orphan.Add(now - parent.writer.endedAt)
		}
		if parent.writer.ended {
			parent.giver = nil
			return parent
		}
		parent.passedOn = parent.state == found
	}
	o.leases.branches++
	fork := &branch{id: o.leases.branches}
	if parent != nil && l.contest != nil && writtenAt >= l.contest.splitAt {
		fork.side = parent.side
	}
	l.branches = append(l.branches, fork)
	return fork
}

// parent returns the branch that a state belongs to, if that can be told, and when it was written.
func (b *body) parent(s *Subject, state State, now time.Duration) (*branch, time.Duration) {
	var best *branch
	branches := b.lineage.branches
	for _, br := range branches {
		if br.state == state && (best == nil || s.connected(br.writer, br.at)) {
			best = br
		}
	}
	if best != nil {
		return best, best.at
	}
	if w := b.trace(state, false); w != nil {
		if i := slices.IndexFunc(branches, func(br *branch) bool { return br.id == w.branch }); i >= 0 {
			return branches[i], w.at
		}
		return nil, 0
	}
	if len(branches) == 1 {
		return branches[0], now - 2*memory // it is very old, or nobody wrote it
	}
	return nil, 0
}

func (o *Observer) handedOver(s *Subject, b *body, br *branch, found State, now time.Duration) {
	own, name := &o.report.Ownership, o.Name(b.tag)
	flapped := br.giver == s && now-br.handedAt < flapWindow
	own.Handoffs++
	if flapped {
		own.Flaps++
	}
	if o.measuring(now) {
		o.leases.gap.Add(now - br.at)
		o.leases.handoffs++
		if flapped {
			o.leases.flaps++
		}
	}
	o.Trace.Printf(now, s.number, name, "goes on with %s from peer %d at step %d, after %v", name, br.writer.number, found.Steps, (now - br.at).Round(time.Millisecond))
	if found != br.state {
		own.LostSteps += max(found.Steps-br.state.Steps, br.state.Steps-found.Steps, 1)
		o.Fail("ownership.lost_steps", s.number, "took %s at step %d (%g, %g), but peer %d left it at step %d (%g, %g)",
			name, found.Steps, found.X, found.Y, br.writer.number, br.state.Steps, br.state.X, br.state.Y)
	}
	br.giver, br.handedAt = br.writer, now
}

// settle drops the branches that a whole room has abandoned for the one just written.
func (o *Observer) settle(b *body, written *branch, now time.Duration) {
	if o.reach.split || now-o.reach.changedAt < memory {
		return
	}
	b.lineage.branches = slices.DeleteFunc(b.lineage.branches, func(br *branch) bool { return now-br.at > memory })
	if len(b.lineage.branches) == 1 {
		o.judge(b, written)
	}
}

func (o *Observer) sampleNearest(holder *Subject, npc State, now time.Duration) {
	if holder.avatar == nil {
		return
	}
	o.leases.ticks++
	limit := holder.avatar.squaredDistance(npc) / (nearEnough * nearEnough)
	for _, s := range o.members {
		if s.avatar != nil && s.avatar.squaredDistance(npc) < limit && s.playing() && holder.connected(s, now) {
			return
		}
	}
	o.leases.nearest++
}

func (o *Observer) reportLeases() {
	l, own := &o.leases, &o.report.Ownership
	own.GapMS, own.OrphanMS = l.gap.Distribution(), l.orphan.Distribution()
	own.NearestShare = report.Ratio(float64(l.nearest), float64(l.ticks), 4)
	own.FlapShare = report.Ratio(float64(l.flaps), float64(l.handoffs), 4)
}
