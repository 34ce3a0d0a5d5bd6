package ownership

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// replica shows the charter machine this peer's copy of the world.
type replica struct{ *Leases }

func (l replica) Position(author mesh.ID) uint64 { return l.gossip.Position(author) }
func (l replica) Synced() bool                   { return l.gossip.Synced() }
func (l replica) Minted(d lww.Domain) uint32     { return l.store.Minted(d) }

func (l replica) Orphans(time.Duration) (holders []mesh.ID, strays bool) {
	anyOrphan := false
	for holder := range l.load {
		anyOrphan = anyOrphan || !l.mesh.Reachable(holder)
	}
	if anyOrphan {
		for r := range l.store.Records() {
			if l.orphaned(r) && !slices.Contains(holders, r.Live().Holder) {
				holders = append(holders, r.Live().Holder)
			}
		}
	}
	return holders, len(l.strays()) > 0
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
	for _, theirs := range l.room.Beaten() {
		for r := range l.store.Records() {
			lease, standing := r.Under(theirs.Lineage), r.Winning()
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

// seize commits new leases for the orphans, under a term that is about to open.
func (l *Leases) seize(now time.Duration, d charter.Seize) {
	tick, term := l.mesh.Tick(now), d.Term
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
		if l.orphaned(r) && slices.Contains(d.Lost, r.Live().Holder) && !slices.ContainsFunc(strays, func(s stray) bool { return s.record == r }) {
			seize(r, r.Live().Traits, l.adopter(r, tick), l.state(r, Locked, Asleep))
		}
	}
	l.Commit(now, tick, ops)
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
