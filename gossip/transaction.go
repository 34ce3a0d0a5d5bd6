package gossip

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// The limits on transactions that have arrived and cannot be applied yet.
const (
	maxAhead        = 8192
	maxPendingBytes = 8 * MaxTransaction
	maxWaitingBytes = 4 * maxPendingBytes
)

// Commit signs a transaction, applies it, and sends it on its way. The caller
// keeps it under [MaxTransaction], and must not change ops afterwards.
func (g *Gossip) Commit(now time.Duration, tick clock.Tick, ops []lww.Op, notes [][]byte) lww.Stamp {
	l := g.own
	e := &entry{tx: lww.Tx{Stamp: lww.Stamp{Author: l.author, Seq: l.position + 1}, Player: l.player, Tick: tick, Ops: ops, Notes: notes}}
	e.tx.After = g.dependencies(&e.tx)
	w := wire.Start(wire.Transaction).Uint64(uint64(l.author)).Uvarint(e.tx.Stamp.Seq)
	if e.tx.Stamp.Seq == 1 {
		w = w.Raw(l.identity[:])
	}
	body := e.tx.EncodeBody()
	packed := packBody(body)
	e.signed, e.seal = g.sign(e.tx.Stamp, w.Raw(packed))
	e.size = len(e.signed) + len(body) - len(packed)
	l.quota.spend(now, e.size)
	g.mesh.Spread(now, l.author, 0, e.signed, delivery(now, l, e))
	g.apply(now, l, e)
	return e.tx.Stamp
}

// dependencies names what tx relies on, and no earlier transaction of this peer's has named.
func (g *Gossip) dependencies(tx *lww.Tx) (after []lww.Stamp) {
	needs := map[mesh.ID]uint64{}
	need := func(s lww.Stamp) {
		if s.Author != g.own.author && s.Seq > max(g.depended[s.Author], needs[s.Author]) {
			needs[s.Author] = s.Seq
		}
	}
	for _, op := range tx.Ops {
		r := g.store.Record(op.ID)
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
		g.depended[author] = needs[author]
		after = append(after, lww.Stamp{Author: author, Seq: needs[author]})
	}
	return after
}

// delivery lets a handoff go first, and a greedy author or a large transaction last.
func delivery(now time.Duration, l *log, e *entry) mesh.Delivery {
	lease := slices.ContainsFunc(e.tx.Ops, func(op lww.Op) bool { return op.Kind == lww.Grant || op.Kind == lww.Seize })
	switch {
	case l.quota.debt(now) > greedySpan || len(e.signed) > 32*link.MTU && !lease:
		return mesh.Delivery{Lane: mesh.Bulk, Reliable: true}
	case lease && len(e.signed) <= 4*link.MTU:
		return mesh.Delivery{Lane: mesh.Urgent, Reliable: true}
	}
	return mesh.Delivery{Lane: mesh.Normal, Reliable: true, Patience: txPatience}
}

// txPatience is how long a transaction waits at each hop for a packet to share.
const txPatience = 4 * time.Millisecond

// Peek returns the stamp of a transaction message, or of its first fragment.
func Peek(msg []byte) (lww.Stamp, bool) {
	t, r := wire.Open(msg)
	s := lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()}
	return s, t == wire.Transaction && r.Err() == nil
}

func (g *Gossip) onTransaction(now time.Duration, from, via mesh.ID, msg []byte) error {
	_, r := wire.Open(mesh.Unsigned(msg))
	stamp := lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()}
	identity, known := g.identity(stamp.Author)
	if stamp.Seq == 1 {
		copy(identity[:], r.Take(len(identity)))
		known = identity.ID() == stamp.Author
	}
	body := r.Rest()
	switch {
	case r.Err() != nil || stamp.Seq == 0 || len(msg) > MaxTransaction+link.MTU:
		return wire.ErrMalformed
	case !known || stamp.Author == g.own.author:
		return nil // If it matters, a neighbour's positions will show the gap.
	}

	l := g.logs[stamp.Author]
	if l != nil {
		if old := l.find(stamp.Seq); old != nil {
			return g.compare(now, l, old, msg)
		}
		if stamp.Seq <= l.position || l.quota.debt(now) > deafSpan {
			return nil
		}
	}
	e := &entry{tx: lww.Tx{Stamp: stamp}, size: len(msg), at: now}
	if g.stranger(stamp.Author) {
		if g.strangers.debt(now) > quotaSpan || g.crowded() {
			return nil
		}
		defer func() { g.strangers.spend(now, e.size) }()
	}
	e.signed, e.seal = bytes.Clone(msg), sealOf(msg)
	if !g.proves(e.seal, stamp, &identity) {
		return wire.ErrMalformed
	}
	if g.unpackBody(e, body) != nil {
		// It goes on as an empty transaction, so that the host sees the proof too.
		g.hooks.Misbehaved(now, stamp.Author, Garbled)
	}
	if l == nil {
		// A forgotten author's first transaction, replayed, must not start its log again.
		if !g.mesh.Reachable(stamp.Author) && e.tx.Tick < g.mesh.Tick(now)-clock.TickAt(hushAfter, g.mesh.TickRate()) {
			return nil
		}
		if l = g.log(now, identity); l == nil {
			return nil
		}
	}
	e.tx.Player = l.player
	g.receive(now, l, e, from, via)
	return nil
}

func (g *Gossip) identity(author mesh.ID) (mesh.Identity, bool) {
	if l := g.logs[author]; l != nil {
		return l.identity, true
	}
	return g.mesh.Identity(author)
}

// receive relays a new transaction at once, and applies it when it can.
func (g *Gossip) receive(now time.Duration, l *log, e *entry, from, via mesh.ID) {
	seq := e.tx.Stamp.Seq
	g.noteRelay(now, l.author, via)
	// A gap that is filled arrives all at once, so a transaction is charged to when it was made.
	age := min(max(g.mesh.Tick(now)-e.tx.Tick, 0), clock.TickAt(Retention, g.mesh.TickRate()))
	if l.quota.spend(now-age.Start(g.mesh.TickRate()), e.size); l.quota.debt(now) > 2*quotaSpan {
		g.hooks.Misbehaved(now, l.author, Flooded)
	}
	full := l.pendingBytes > maxPendingBytes || g.waitingBytes > maxWaitingBytes || seq > l.position+maxAhead
	if full && seq != l.position+1 {
		return
	}
	g.mesh.Spread(now, l.author, via, e.signed, delivery(now, l, e))
	if seq == l.position+1 && g.ready(now, &e.tx) {
		g.apply(now, l, e)
		g.drain(now)
		return
	}
	if len(l.pending) == 0 {
		l.pending = map[uint64]*entry{}
		if !slices.Contains(g.waiting, l) {
			g.waiting = append(g.waiting, l)
		}
	}
	l.pending[seq] = e
	l.pendingBytes += e.size
	g.waitingBytes += e.size
	g.Want(now, from, lww.Stamp{Author: l.author, Seq: seq - 1})
}

// ready reports whether a transaction that is next in its log can be applied.
func (g *Gossip) ready(now time.Duration, tx *lww.Tx) bool {
	if g.sync.needed && !g.sync.had || slices.ContainsFunc(tx.After, func(s lww.Stamp) bool { return !g.applied(s) }) {
		return false
	}
	// On a shared entity the latest tick wins, so a write from the future waits for its time.
	horizon := g.mesh.Tick(now) + clock.Tick(g.mesh.TickRate())
	for _, op := range tx.Ops {
		for _, c := range op.Components {
			if c.Tick > horizon && (op.Kind == lww.Set || op.Kind == lww.Remove) && !g.excused(op.ID, c) {
				return false
			}
		}
	}
	return true
}

// excused reports whether a write may be ahead of the clock: its entity has one
// writer, or it only just outbids a write that a room with a later clock made.
func (g *Gossip) excused(id lww.ID, c lww.Component) bool {
	r := g.store.Record(id)
	if r == nil || r.Winning() == nil {
		return false
	}
	old := r.Winning().Version(c.Name)
	return r.Winning().Traits.Policy != lww.Shared || r.Winning().Dead ||
		old != nil && old.By != r.Winning().Grant && c.Tick <= old.Component.Tick+1
}

// drain applies the waiting transactions whose turn has come.
func (g *Gossip) drain(now time.Duration) {
	for progress := len(g.waiting) > 0; progress; {
		progress = false
		for _, l := range g.waiting {
			for e := l.pending[l.position+1]; e != nil && g.ready(now, &e.tx); e = l.pending[l.position+1] {
				g.unpend(l, e)
				g.apply(now, l, e)
				progress = true
			}
		}
		g.waiting = slices.DeleteFunc(g.waiting, func(l *log) bool { return len(l.pending) == 0 })
	}
}

func (g *Gossip) unpend(l *log, e *entry) {
	delete(l.pending, e.tx.Stamp.Seq)
	l.pendingBytes -= e.size
	g.waitingBytes -= e.size
}

func (g *Gossip) discard(l *log, unwanted func(*entry) bool) {
	for _, e := range l.pending {
		if unwanted(e) {
			g.unpend(l, e)
		}
	}
}

// compare checks a second copy of a transaction against the first. Two versions
// are proof against their author, so both go to every neighbour.
func (g *Gossip) compare(now time.Duration, l *log, first *entry, second []byte) error {
	if l.exposed || bytes.Equal(first.signed, second) {
		return nil
	}
	if !g.proves(sealOf(second), first.tx.Stamp, &l.identity) {
		return wire.ErrMalformed
	}
	l.exposed = true
	second = bytes.Clone(second)
	for id := range g.mesh.Neighbours() {
		g.mesh.Send(now, id, first.signed, reliably)
		g.mesh.Send(now, id, second, reliably)
	}
	g.hooks.Misbehaved(now, l.author, Equivocated)
	return nil
}

// hash folds bytes into h by FNV-1a, which every machine computes alike.
func hash(h uint64, b []byte) uint64 {
	h = cmp.Or(h, 14695981039346656037)
	for _, c := range b {
		h = (h ^ uint64(c)) * 1099511628211
	}
	return h
}
