package gossip

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// txPatience is how long a transaction waits at each hop for a packet to share.
const txPatience = 4 * time.Millisecond

// Commit signs a transaction, applies it, and sends it on its way. The caller
// keeps it under [MaxTransaction], and must not change ops afterwards.
func (g *Gossip) Commit(now time.Duration, tick clock.Tick, ops []lww.Op, notes [][]byte) lww.Stamp {
	l := g.own
	e := &entry{tx: lww.Tx{Stamp: lww.Stamp{Author: l.author, Seq: l.position + 1}, Player: l.player, Tick: tick, Ops: ops, Notes: notes}}
	e.tx.After = g.depended.extend(g.store, &e.tx)
	w := wire.Start(wire.Transaction).Uint64(uint64(l.author)).Uvarint(e.tx.Stamp.Seq)
	if e.tx.Stamp.Seq == 1 {
		w = w.Raw(l.identity[:])
	}
	body := e.tx.EncodeBody()
	packed := packBody(body)
	e.signed, e.proof = sign(g.mesh, e.tx.Stamp, w.Raw(packed))
	e.size = len(e.signed) + len(body) - len(packed)
	l.quota.spend(now, e.size)
	g.mesh.Spread(now, l.author, 0, e.signed, delivery(now, l, e))
	g.apply(now, l, e)
	return e.tx.Stamp
}

// Loaded declares that all which this peer has committed was a saved world, before anyone else
// had joined. That is a whole room's work, so it counts against no quota, and travels only by snapshot.
func (g *Gossip) Loaded(now time.Duration) {
	g.store.Forgive(g.own.author)
	g.own.quota = quota{now, now}
	g.logs.pruneHistory(now + 2*Retention)
	g.budget = budget{renewAt: now}
	g.budget.renew(now, lww.Usage{}, g.store.Total(), 1)
}

// dependencies has how much of each other log this peer's transactions have named in After.
type dependencies map[mesh.ID]uint64

// extend returns what tx relies on, and no earlier transaction has named.
func (d dependencies) extend(store *lww.Store, tx *lww.Tx) (after []lww.Stamp) {
	needs := map[mesh.ID]uint64{}
	need := func(s lww.Stamp) {
		if s.Author != tx.Stamp.Author && s.Seq > max(d[s.Author], needs[s.Author]) {
			needs[s.Author] = s.Seq
		}
	}
	for _, op := range tx.Ops {
		r := store.Record(op.ID)
		if r == nil || r.Winning() == nil || op.Kind == lww.Spawn || op.Kind == lww.Seize {
			continue
		}
		need(r.Winning().Grant)
		for _, c := range op.Components {
			// A write stamped ahead of its transaction is excused by the write that it replaces.
			if old := r.Winning().Version(c.Name); old != nil && c.Tick > tx.Tick && r.Winning().Traits.Policy == lww.Shared {
				need(old.By)
			}
		}
	}
	for _, author := range slices.Sorted(maps.Keys(needs)) {
		d[author] = needs[author]
		after = append(after, lww.Stamp{Author: author, Seq: needs[author]})
	}
	return after
}

// delivery lets a handoff go first, and a greedy author or a large transaction last.
func delivery(now time.Duration, l *log, e *entry) mesh.Delivery {
	lease := slices.ContainsFunc(e.tx.Ops, func(op lww.Op) bool { return op.Kind == lww.Grant || op.Kind == lww.Seize })
	switch {
	case l.quota.debt(now) > greedySpan || len(e.signed) > 32*link.MTU && !lease:
		return bulk
	case lease && len(e.signed) <= 4*link.MTU:
		return mesh.Delivery{Lane: mesh.Urgent, Reliable: true}
	}
	return mesh.Delivery{Lane: mesh.Normal, Reliable: true, Patience: txPatience}
}
