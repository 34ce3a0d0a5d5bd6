package ownership

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	reviewInterval = 100 * time.Millisecond
	// A holder that can play hands on maxHandoffs at once, and then waits handoffSpacing for each.
	// Else a founder would give a large world to the first who joins, to be passed round again.
	maxHandoffs    = 256
	handoffSpacing = 2 * time.Millisecond
	// A challenger must be this much nearer than the holder.
	nearer = 0.85
)

// mood is why a peer is looking over its leases.
type mood uint8

const (
	playing mood = iota
	stalled
	leaving
)

// pauseAfter is how long a holder lets handoffs gather after it has made so many.
// Every peer receives each transaction, so in a room with many players and many
// creatures, a signature and a packet for each handoff would fill the uplinks.
func (l *Leases) pauseAfter(handoffs int) time.Duration {
	if handoffs == 0 {
		return reviewInterval
	}
	busy := min(time.Duration(len(l.Players()))*15*time.Millisecond, time.Duration(len(l.holdings.tenures))*time.Millisecond/4, time.Second)
	return max(reviewInterval, busy, time.Duration(handoffs)*handoffSpacing)
}

// handOn grants away the leases that should be elsewhere, and returns how many.
func (l *Leases) handOn(now time.Duration, tick clock.Tick, why mood) int {
	if why == playing {
		l.commitFamilies(now, tick, l.repairFamilies(now, tick))
	}
	var families [][]lww.Op
	// The loads are counted ahead of the commit, so that one review cannot overfill a peer.
	var moved []mesh.ID
	for _, r := range l.holdings.held.list {
		if why == playing && len(moved) >= maxHandoffs {
			break
		}
		lease := r.Live()
		if !l.mayPass(r, tick) || l.goesWithParent(r) {
			continue
		}
		to, asleep := l.successor(r, tick, why)
		switch op := (lww.Op{ID: r.ID, Epoch: lease.Epoch}); {
		case l.surplusScope(r):
			op.Kind = lww.Despawn
			families = append(families, []lww.Op{op})
		case to != l.self:
			grants := l.grants(r, to, tick, false)
			families, moved = append(families, grants), append(moved, slices.Repeat([]mesh.ID{to}, len(grants))...)
			l.holdings.load[to] += len(grants)
			l.holdings.load[l.self] -= len(grants)
		case asleep != (lease.Cell(Asleep) != nil):
			op.Kind, op.Components = lww.Set, []lww.Component{mark(Asleep, tick)}
			if !asleep {
				op.Kind = lww.Remove
			}
			families = append(families, []lww.Op{op})
		}
	}
	for _, to := range moved {
		l.holdings.load[to]--
		l.holdings.load[l.self]++
	}
	l.commitFamilies(now, tick, families)
	return len(moved)
}

// mayPass reports whether this peer may hand a lease on of its own accord. A locked one
// stays while it plays, and one that is destroyed on leave stays when it leaves.
func (l *Leases) mayPass(r *lww.Record, tick clock.Tick) bool {
	if l.left {
		return l.Holds(r, tick) && r.Live().Keeper() == 0
	}
	return l.Holds(r, tick) && r.Live().Cell(Locked) == nil
}

// successor returns who should hold an entity, which may be this peer, and whether it should sleep.
func (l *Leases) successor(r *lww.Record, tick clock.Tick, why mood) (to mesh.ID, asleep bool) {
	lease, me := r.Live(), l.players[l.self]
	scope := l.Families.Scope(r)
	mustGo := why != playing || l.me.Capacity > 0 && l.holdings.load[l.self] > l.me.Capacity && lease.Traits.Policy == lww.Proximity
	inside := within(l.me.Scope, scope)

	if lease.Traits.Policy == lww.Pinned {
		if maker := l.withKey(r.ID.Maker); maker != nil {
			return maker.ID, false
		}
		if why == leaving {
			return l.steward(scope, why), false
		}
		return l.self, false
	}
	if to, decided := l.carrier(r, why, inside); decided {
		return to, false
	}
	if lease.Cell(IsScope) != nil {
		if scope == "" {
			return l.steward(scope, why), false
		}
		if inside && !mustGo {
			return l.self, false
		}
		if p := l.firstIn(scope); p != nil {
			return p.ID, false
		}
		return l.steward(parent(scope), why), false
	}
	if at, ok := l.Position(r); ok && lease.Traits.Policy == lww.Proximity {
		if !mustGo && inside && l.age(lease, tick) < clock.TickAt(l.cfg.MinHold, l.mesh.TickRate()) {
			return l.self, lease.Cell(Asleep) != nil
		}
		rival, theirs, mine := l.nearest(at, scope, tick, me)
		if mustGo {
			mine = math.Inf(1)
		}
		switch inRange := l.cfg.Range <= 0 || mine*nearer <= l.cfg.Range; {
		case rival != nil && (theirs <= mine*nearer && theirs < mine || !inRange):
			return rival.ID, false
		case !math.IsInf(mine, 1) && inRange:
			return l.self, false
		case l.cfg.Fallback == ToHost:
			return l.steward(scope, why), false
		}
		asleep = l.cfg.Fallback == Sleep
	}
	if mustGo || !inside {
		return l.steward(scope, why), asleep
	}
	return l.self, asleep
}

// nearest returns the nearest willing player in a scope and in range, other than
// holder, and its distance and the holder's.
func (l *Leases) nearest(at space.Vec, scope string, tick clock.Tick, holder *Player) (best *Player, theirs, mine float64) {
	theirs, mine = math.Inf(1), math.Inf(1)
	if l.cfg.Range > 0 {
		theirs = math.Nextafter(l.cfg.Range, theirs)
	}
	visit := func(point *space.Point[*Sighting], distance float64) float64 {
		switch p := point.Item.Player; {
		case p.Scope != scope:
		case p == holder:
			mine = min(mine, distance)
		case distance < theirs && l.willing(p):
			best, theirs = p, distance
		}
		// Beyond this the holder loses whatever its exact distance, and no challenger can win.
		return theirs / nearer
	}
	if places := l.Locate(tick); l.cfg.Distance == nil {
		places.Search(at, theirs/nearer, visit)
	} else {
		for i := range places.Points() {
			p := &places.Points()[i]
			visit(p, l.cfg.Distance(Vec(at), Vec(p.At)))
		}
	}
	return best, theirs, mine
}

// firstIn returns the earliest admitted willing player in a scope, other than this one. Everyone is in "".
func (l *Leases) firstIn(scope string) *Player {
	for _, p := range l.Players() {
		if p.ID != l.self && l.willing(p) && within(p.Scope, scope) {
			return p
		}
	}
	return nil
}

// steward returns who takes an entity that has no better holder: its scope's
// supervisor, or anyone who can play, or else this peer after all.
func (l *Leases) steward(scope string, why mood) mesh.ID {
	boss := l.Supervisor(scope)
	if boss == l.self && why == playing || boss != l.self && l.willing(l.Here(boss)) {
		return boss
	}
	if why == playing {
		return l.self
	}
	p := cmp.Or(l.firstIn(scope), l.firstIn(""))
	if p == nil && why == leaving {
		// A stalled or full peer is better than an orphan.
		if i := slices.IndexFunc(l.Players(), func(p *Player) bool { return p.ID != l.self }); i >= 0 {
			p = l.Players()[i]
		}
	}
	if p == nil {
		return l.self
	}
	return p.ID
}

// mustPass reports whether a lease of this peer's needs another holder before it leaves.
func (l *Leases) mustPass(r *lww.Record) bool {
	return r.Live().Keeper() == 0 && (r.Live().Traits.Policy.Movable() || l.inTrust(r))
}

// Leave hands over what can be handed over, settles what stays, and despawns
// what is destroyed on leave. Call it until it reports that nothing is left.
func (l *Leases) Leave(now time.Duration) (done bool) {
	if !l.ready {
		return true
	}
	tick, again := l.mesh.Tick(now), l.left
	l.left = true
	l.setStalled(now, true)
	l.Commit(now, tick, l.streams.Settle(now, true))
	var ops []lww.Op
	for r := range l.store.Records() {
		// A despawn would take the passengers too. Left as it is, the entity is hidden, and they are put down.
		if lease := r.Live(); lease != nil && lease.Keeper() == l.self && r.ID.Entity.Domain() != lww.ReservedDomain && !l.Families.outlived(r) {
			ops = append(ops, lww.Op{Kind: lww.Despawn, ID: r.ID, Epoch: lease.Epoch})
		}
	}
	l.Commit(now, tick, ops)
	// Only the first round may go to the unwilling, or players who leave together would pass leases round for ever.
	wanted := l.firstIn("") != nil
	if wanted || !again {
		l.handOn(now, tick, leaving)
	}
	return !wanted || !slices.ContainsFunc(l.holdings.held.list, l.mustPass)
}

// willing reports whether a player should be given another lease.
func (l *Leases) willing(p *Player) bool {
	return p != nil && !p.Stalled && (p.Capacity <= 0 || l.holdings.load[p.ID] < p.Capacity)
}

// adopter picks an orphan's next holder. It need not be the best: the usual rules move it on from there.
func (l *Leases) adopter(r *lww.Record, tick clock.Tick) mesh.ID {
	lease := r.Live()
	scope := l.Families.Scope(r)
	if p := l.restarted(lease.Holder); p != nil {
		return p.ID
	}
	if lease.Traits.Policy == lww.Pinned {
		return l.self
	}
	if at, ok := l.Position(r); ok && lease.Traits.Policy == lww.Proximity {
		if p, _, _ := l.nearest(at, scope, tick, nil); p != nil {
			return p.ID
		}
	}
	if boss := l.Here(l.Supervisor(scope)); l.willing(boss) {
		return boss.ID
	}
	if p := l.firstIn(scope); p != nil && (!within(l.me.Scope, scope) || l.me.Stalled) {
		return p.ID
	}
	return l.self
}
