package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// A Ruling makes operations under a term that the host is about to open. A seizure among them
// beats any holder, and drops that holder's writes that are still on their way.
type Ruling func(now time.Duration, term lww.Term, tick clock.Tick) []lww.Op

// maxRulings bounds those that wait for a term.
const maxRulings = 1024

// Overrule has the host open a term for a ruling. It reports false if this peer is not the host, or
// if too many are waiting. One that is still waiting when this peer stops being the host is dropped.
func (l *Leases) Overrule(r Ruling) bool {
	if !l.hosting() || len(l.rulings) >= maxRulings {
		return false
	}
	l.rulings = append(l.rulings, r)
	return true
}

// Revive has the host bring back an entity that is dead or unknown, and hold it. It does nothing on other peers.
func (l *Leases) Revive(id lww.ID, traits lww.Traits, state []lww.Component) {
	l.Overrule(func(_ time.Duration, term lww.Term, _ clock.Tick) []lww.Op {
		if l.live(id) != nil {
			return nil
		}
		return []lww.Op{seizure(id, term, traits, l.self, state)}
	})
}

func seizure(id lww.ID, term lww.Term, traits lww.Traits, to mesh.ID, state []lww.Component) lww.Op {
	if traits.Policy == lww.Shared {
		to = 0
	}
	return lww.Op{Kind: lww.Seize, ID: id, Epoch: lww.Epoch{Term: term}, To: to, Components: state, Traits: &traits}
}

// forCharter answers the charter machine's questions.
type forCharter struct{ *Leases }

func (l forCharter) Position(author mesh.ID) uint64 { return l.gossip.Position(author) }
func (l forCharter) Synced() bool                   { return l.gossip.Synced() }
func (l forCharter) Minted(d lww.Domain) uint32     { return l.store.Minted(d) }

func (l forCharter) Occupied(d lww.Domain, p lww.Player) bool {
	return occupied(l.store, l.room.Charter(), d, p)
}

func (l forCharter) Orphans(now time.Duration) (holders []mesh.ID, rulings bool) {
	for holder, stake := range l.holdings.stakes {
		for u, count := range stake {
			if count > 0 && l.orphaned(now, holder, urgency(u)) {
				holders = append(holders, holder)
				break
			}
		}
	}
	slices.Sort(holders)
	return holders, len(l.rulings) > 0 || len(l.unclaimed()) > 0
}

// orphaned reports whether a holder's leases of some urgency need another.
func (l *Leases) orphaned(now time.Duration, holder mesh.ID, u urgency) bool {
	if l.mesh.Reachable(holder) {
		return false
	}
	seat, lostFor := l.room.Charter().Seat(holder), l.room.LostFor(now, holder)
	gone := seat == nil || seat.Standing.Gone()
	switch u {
	case atOnce:
		return true
	case onceLeft:
		return gone || lostFor >= l.cfg.HideAfter
	case onceGone:
		return gone
	case unlessRestarted:
		// The next run may have done so already, in a transaction that has yet to come.
		return seat == nil || gone && !l.room.Charter().Keeps(seat.Player)
	case onRestart:
		return l.restarted(holder) != nil
	default:
		return false
	}
}

// restarted returns the player that has taken a member's place with the same key, or nil.
func (l *Leases) restarted(id mesh.ID) *Player {
	if old := l.room.Charter().Seat(id); old != nil && old.Standing == charter.Replaced {
		return l.withKey(old.Player)
	}
	return nil
}

// unclaimed returns the entities that a beaten side both made and seized. No other
// history of them exists, so their void leases are all there is to go on.
func (l *Leases) unclaimed() map[lww.ID]*lww.Lease {
	found := map[lww.ID]*lww.Lease{}
	for _, theirs := range l.room.Beaten() {
		maps.Copy(found, l.unclaimedOf(theirs))
	}
	return found
}

// adrift yields the unclaimed entities, as any peer sees them and as the beaten side does.
func (l *Leases) adrift(yield func(lww.ID) bool) {
	found := l.unclaimed()
	maps.Copy(found, l.awaited)
	maps.Keys(found)(yield)
}

func (l *Leases) unclaimedOf(theirs *charter.Charter) map[lww.ID]*lww.Lease {
	found, mine := map[lww.ID]*lww.Lease{}, l.store.Lineage()
	// A save does not speak for its world if that is merging into this room too. Nor do its loader's
	// first spawns, which may build on it, and which the loader makes again if it met that world first.
	copied := slices.ContainsFunc(l.room.Beaten(), func(c *charter.Charter) bool { return c.World == theirs.World && c.Generation < theirs.Generation })
	for _, r := range l.disputed.list {
		lease, standing := r.Under(theirs.Lineage), r.Winning()
		if lease == nil || mine.Stands(lease.Epoch.Term) || lease.Dead && standing == nil || !portable(storedState(lease)) {
			continue
		}
		// An entity of this world's that was born in a standing term, or in its save, has a history here, or died here.
		if (copied || theirs.World == l.room.Charter().World) && mine.Stands(lease.Traits.Born) {
			continue
		}
		if standing == nil || standing.Epoch.Term == (lww.Term{}) && standing.Traits == lease.Traits && !standing.Dead && !l.takenUp(standing, theirs) {
			found[r.ID] = lease
		}
	}
	return found
}

// takenUp reports whether an entity's first lease is in use here, by a peer that was not on the beaten side.
func (l *Leases) takenUp(first *lww.Lease, theirs *charter.Charter) bool {
	return l.mesh.Reachable(first.Holder) && !theirs.Present(first.Holder)
}

// seize commits new leases for the orphans, under a term that is about to open.
func (l *Leases) seize(now time.Duration, d charter.Seize) {
	var ops []lww.Op
	var ended []draft
	tick, unclaimed := l.mesh.Tick(now), l.unclaimed()
	for _, id := range slices.SortedFunc(maps.Keys(unclaimed), lww.ID.Compare) {
		lease := unclaimed[id]
		op := seizure(id, d.Term, lease.Traits, lease.Holder, storedState(lease))
		if lease.Traits.Policy != lww.Shared {
			// Its holder goes on as it was, lock and all.
			op.Components = l.marked(lease, op.Components, tick)
			if lock := lease.Cell(Locked); lock != nil && len(op.Components) < lww.MaxComponents {
				op.Components = append(op.Components, lock.Component)
			}
		}
		ops = append(ops, op)
		if lease.Dead {
			ops[len(ops)-1].To = l.self
			ops = append(ops, lww.Op{Kind: lww.Despawn, ID: id, Epoch: op.Epoch})
			ended = append(ended, l.upholdEnd(id, lease, op.Epoch))
		}
	}
	for r := range l.store.Records() {
		t, seizable := l.holdings.tenures[r]
		if seizable && slices.Contains(d.Lost, t.holder) && l.dueWithFamily(now, r) && unclaimed[r.ID] == nil {
			op := l.adoption(r, d.Term, tick)
			op.Components = l.marked(r.Live(), op.Components, tick)
			ops = append(ops, op)
		}
	}
	// Of two seizures of one entity in a term, the first counts. So rulings go first.
	for _, ruling := range l.rulings {
		l.Commit(now, tick, ruling(now, d.Term, tick))
	}
	l.rulings = nil
	l.Commit(now, tick, ops)
	for part := range slices.Chunk(ended, maxRulings) {
		l.journal.commit(now, tick, nil, part, nil)
	}
}

// upholdEnd returns the entry which says that a beaten side's despawn stands. The dead keep no mark to show that.
func (l *Leases) upholdEnd(id lww.ID, beaten *lww.Lease, seized lww.Epoch) draft {
	return draft{l.journal.nextID(), entry{
		Term: l.Charter().Term(), Under: []leaseUse{{Entity: id, Epoch: seized}},
		Upheld: history{{Epoch: beaten.Epoch, Seq: l.gossip.Position(beaten.Holder)}},
	}}
}
