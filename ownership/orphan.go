package ownership

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const overseeInterval = 100 * time.Millisecond

// oversee is the acting host's work: it opens a term whenever members or leases have been lost.
func (l *Leases) oversee(now time.Duration) {
	if now < l.overseeAt && l.poll == nil {
		return
	}
	l.overseeAt = now + overseeInterval
	if l.mesh.Acting() != l.self {
		l.abandonPoll(now)
		return
	}
	if l.ready && l.hosting() {
		l.partClashes(now)
	}
	lost := l.lost()
	if !l.mesh.NeedsTerm() && len(lost) == 0 && len(l.strays()) == 0 || !l.mesh.MayOpenTerm(now) {
		l.abandonPoll(now)
		return
	}
	if c := l.mesh.Charter(); c.Host != l.self && !slices.Contains(lost, c.Host) {
		lost = append(lost, c.Host) // Its last decisions may still be on their way.
	}
	if l.ask(now, lost); l.polled(now) {
		l.openTerm(now)
	}
}

// lost returns the unreachable members that have a seat in the present, or an orphan.
func (l *Leases) lost() (lost []mesh.ID) {
	for _, s := range l.mesh.Charter().Seats {
		if s.Standing == charter.Present && !l.mesh.Reachable(s.ID) && !l.mesh.Departed(s.ID) {
			lost = append(lost, s.ID)
		}
	}
	anyOrphan := false
	for holder := range l.load {
		anyOrphan = anyOrphan || !l.mesh.Reachable(holder)
	}
	if anyOrphan {
		for r := range l.store.Records() {
			if l.orphaned(r) && !slices.Contains(lost, r.Live().Holder) && len(lost) < maxLost-1 {
				lost = append(lost, r.Live().Holder)
			}
		}
	}
	return lost
}

// orphaned reports whether an entity needs another holder. One that is destroyed
// on leave waits for its own, or for that player's restart.
func (l *Leases) orphaned(r *lww.Record) bool {
	lease := r.Live()
	return lease != nil && lease.Traits.Policy.Movable() && !l.mesh.Reachable(lease.Holder) &&
		(lease.Keeper() == 0 || l.restarted(lease.Holder) != nil)
}

// restarted returns the player that has taken a member's place with the same key, or nil.
func (l *Leases) restarted(id mesh.ID) *Player {
	c := l.mesh.Charter()
	if old := c.Seat(id); old != nil && old.Standing == charter.Replaced {
		if s := c.Owner(c.Shown(old.Player, old.Domain)); s != nil && s.Player == old.Player {
			return l.Here(s.ID)
		}
	}
	return nil
}

// stray is an entity that a beaten side both spawned and reassigned. No other
// history of it exists, so that void lease is all there is to go on.
type stray struct {
	record *lww.Record
	lease  *lww.Lease
}

func (l *Leases) strays() (found []stray) {
	mine := l.store.Lineage()
	for _, theirs := range l.mesh.Beaten() {
		for r := range l.store.Records() {
			lease, standing := r.Under(theirs), r.Winning()
			if lease == nil || lease.Dead || mine.Stands(lease.Epoch.Term) || mine.Stands(lease.Traits.Born) {
				continue
			}
			untouched := standing == nil || standing.Epoch.Term == (lww.Term{}) && standing.Traits == lease.Traits && !standing.Dead &&
				l.Here(standing.Holder) == nil // A member that is playing it has taken its history up.
			if untouched && !slices.ContainsFunc(found, func(s stray) bool { return s.record == r }) {
				found = append(found, stray{r, lease})
			}
		}
	}
	return found
}

// openTerm seizes the orphans, and signs the charter that makes the seizures
// stand. Until then they count for nothing, so dying halfway does no harm.
func (l *Leases) openTerm(now time.Duration) {
	l.gossip.Trust()
	if c := l.mesh.Charter(); c != l.charter {
		l.settle(now, c)
	}
	tick, term := l.mesh.Tick(now), l.mesh.NextTerm()
	var ops []lww.Op
	seize := func(r *lww.Record, traits lww.Traits, to mesh.ID, state []lww.Component) {
		ops = append(ops, lww.Op{Kind: lww.Seize, ID: r.ID, Epoch: lww.Epoch{Term: term}, To: to, Components: state, Traits: &traits})
	}
	strays := l.strays()
	for _, s := range strays {
		var state []lww.Component
		for _, c := range s.lease.Cells {
			if c.Component.Value != nil {
				state = append(state, c.Component)
			}
		}
		seize(s.record, s.lease.Traits, s.lease.Holder, state)
	}
	for r := range l.store.Records() {
		if l.orphaned(r) && slices.Contains(l.poll.lost, r.Live().Holder) && !slices.ContainsFunc(strays, func(s stray) bool { return s.record == r }) {
			seize(r, r.Live().Traits, l.adopter(r, tick), l.state(r, Locked, Asleep))
		}
	}
	l.poll = nil
	l.Commit(now, tick, ops)
	l.mesh.OpenTerm(now, l.gossip.Position)
	l.Follow(now)
}

// adopter picks an orphan's next holder. It need not be the best: the usual rules move it on from there.
func (l *Leases) adopter(r *lww.Record, tick clock.Tick) mesh.ID {
	lease := r.Live()
	scope := scopeOf(lease)
	if p := l.restarted(lease.Holder); p != nil {
		return p.ID
	}
	if at, ok := l.position(r); ok && lease.Traits.Policy == lww.Proximity {
		if p, _, _ := l.nearest(at, scope, tick, nil); p != nil {
			return p.ID
		}
	}
	if boss := l.Here(l.Supervisor(scope)); l.willing(boss) {
		return boss.ID
	}
	if p := l.first(func(p *Player) bool { return within(p.Scope, scope) }); p != nil && (!within(l.me.Scope, scope) || l.me.Stalled) {
		return p.ID
	}
	return l.self
}
