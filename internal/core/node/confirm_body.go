package node

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

const (
	bodyInterval = 2 * time.Second
	// A body whose entity does not live is kept this long, for a call that is slow or a despawn that is rolled back.
	reapAfter = time.Minute
)

// bodies keeps the store in step with the ledger. A scarce entity's body is the part of it that
// moves about under a lease. Only the ledger says whether the entity lives.
type bodies struct {
	// spawned is set once this peer has made one.
	spawned bool
	// unborn has the spawns of this peer's keyed calls, which wait for their outcomes.
	unborn []litter
	tendAt time.Duration
	// unaccounted has since when each of this peer's has had no life in the ledger.
	unaccounted map[lww.ID]time.Duration
	// missing has the scarce entities that the host last found to have no body.
	missing map[lww.ID]bool
}

// litter is the bodies that one call spawns.
type litter struct {
	seq    uint64
	spawns []lww.Op
}

func (b *bodies) abandon(seq uint64) {
	b.unborn = slices.DeleteFunc(b.unborn, func(l litter) bool { return l.seq == seq })
}

// conceive makes the bodies for a call's spawns. They are committed at once, so that most peers have them
// by the time that the ledger does. But a whole room may try one key, so a keyed call's wait until it has won.
func (n *Node) conceive(now time.Duration, seq uint64, writes []ledger.Write) {
	b, l := &n.confirmed.bodies, litter{seq: seq}
	for _, w := range writes {
		if w.Birth != nil && !w.Despawn {
			spawn := w.Birth.Op(w.Entity)
			spawn.Traits.Born = n.Leases.Charter().Term()
			l.spawns, b.spawned = append(l.spawns, spawn), true
		}
	}
	if slices.ContainsFunc(writes, func(w ledger.Write) bool { return w.Key != "" }) {
		b.unborn = append(b.unborn, l)
	} else {
		n.Leases.Commit(now, n.Tick(now), l.spawns)
	}
}

// deliverBodies commits the bodies of this peer's keyed calls that have been confirmed.
func (n *Node) deliverBodies(now time.Duration) {
	b := &n.confirmed.bodies
	b.unborn = slices.DeleteFunc(b.unborn, func(l litter) bool {
		if n.confirmed.Ledger().Outcome(n.ID(), l.seq) != ledger.Confirmed {
			return false
		}
		// The host may have made some while this peer was cut off.
		n.Leases.Commit(now, n.Tick(now), slices.DeleteFunc(l.spawns, func(op lww.Op) bool { return n.Store.Record(op.ID) != nil }))
		return true
	})
}

func (n *Node) tendBodies(now time.Duration) {
	c := &n.confirmed
	if now < c.bodies.tendAt || !c.Begun() && !c.bodies.spawned || !n.Leases.Ready() {
		return
	}
	c.bodies.tendAt = now + bodyInterval
	// A ledger that has no leader may be far behind.
	if c.Begun() && !c.Working(now) {
		c.bodies.unaccounted, c.bodies.missing = nil, nil
		return
	}
	hosts := n.Leases.Charter().Host == n.ID()
	n.reapBodies(now, hosts)
	if hosts {
		n.reviveBodies(now)
	}
}

// reapBodies despawns what this peer holds, and the ledger has ended or never knew. The host sees to what is shared.
func (n *Node) reapBodies(now time.Duration, hosts bool) {
	b, books := &n.confirmed.bodies, n.confirmed.Ledger()
	unaccounted := map[lww.ID]time.Duration{}
	var ops []lww.Op
	for r := range n.Store.Records() {
		lease := r.Live()
		if lease == nil || lease.Holder != n.ID() && (lease.Holder != 0 || !hosts) {
			continue
		}
		if a := books.Account(r.ID); a.Scarce() || !a.Despawned() && lease.Cell(ownership.Scarce) == nil {
			continue
		}
		since, known := b.unaccounted[r.ID]
		if !known {
			since = now
		}
		unaccounted[r.ID] = since
		if now-since >= reapAfter {
			ops = append(ops, lww.Op{Kind: lww.Despawn, ID: r.ID, Epoch: lease.Epoch})
		}
	}
	b.unaccounted = unaccounted
	n.Leases.Commit(now, n.Tick(now), ops)
}

// reviveBodies has the host make a body for each scarce entity that has none: its spawner
// crashed before the body left, or its holder despawned it. It waits one round, for those on their way.
func (n *Node) reviveBodies(now time.Duration) {
	b, books := &n.confirmed.bodies, n.confirmed.Ledger()
	missing := map[lww.ID]bool{}
	for _, id := range books.Where(func(id lww.ID, a *ledger.Account) bool { return a.Scarce() && !confirmRoom{n}.Body(id).Live }) {
		missing[id] = true
		if birth := books.Account(id).Birth; b.missing[id] {
			traits := birth.Traits
			traits.Born = n.Leases.Charter().Term()
			// Its parent may be long gone.
			n.Leases.Revive(id, traits, slices.DeleteFunc(slices.Clone(birth.Components), func(c lww.Component) bool { return c.Name == ownership.Parent }))
		}
	}
	b.missing = missing
}
