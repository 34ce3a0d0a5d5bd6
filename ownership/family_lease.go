package ownership

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// A child that has the same holder as its parent, and can change hands, is a part:
// its lease goes wherever the parent's does. Any other child is a rider, whose lease is its own.

// parentRecord returns a live entity's living parent, or nil if it is not Rooted or has none.
func (f *Families) parentRecord(r *lww.Record) *lww.Record {
	if root, _ := f.Root(r); root == r {
		return nil
	}
	id, _ := f.forest.Parent(r.ID)
	return f.store.Record(id)
}

// whole returns the entity of which r is a part, or r itself.
func (f *Families) whole(r *lww.Record) *lww.Record {
	for r.Live().Traits.Policy.Movable() {
		parent := f.parentRecord(r)
		if parent == nil || parent.Live().Holder != r.Live().Holder || !parent.Live().Transferable() {
			break
		}
		r = parent
	}
	return r
}

// withParts appends r, and then those of its parts that goes accepts, with theirs.
func (f *Families) withParts(family []*lww.Record, r *lww.Record, goes func(*lww.Record) bool) []*lww.Record {
	family = append(family, r)
	for _, id := range f.forest.Children(r.ID) {
		child := f.store.Record(id)
		if lease := child.Live(); f.parentRecord(child) == r && lease.Holder == r.Live().Holder && lease.Traits.Policy.Movable() && goes(child) {
			family = f.withParts(family, child, goes)
		}
	}
	return family
}

// goesWithParent reports whether a lease of this peer's waits on its parent's. A leaver's
// parent that is destroyed on leave goes nowhere, so its parts must go by themselves.
func (l *Leases) goesWithParent(r *lww.Record) bool {
	return l.Families.whole(r) != r && (!l.left || l.Families.parentRecord(r).Live().Keeper() == 0)
}

// grants returns the operations that hand an entity on with its parts.
func (l *Leases) grants(r *lww.Record, to mesh.ID, tick clock.Tick, asked bool) (ops []lww.Op) {
	goes := func(part *lww.Record) bool { return l.mayPass(part, tick) }
	for _, member := range l.Families.withParts(nil, r, goes) {
		ops = append(ops, lww.Op{Kind: lww.Grant, ID: member.ID, Epoch: member.Live().Epoch, To: to, Components: l.passedState(member, to, asked)})
	}
	return ops
}

// commitFamilies commits lists of operations in few transactions, and splits a list only if no transaction could hold it.
func (l *Leases) commitFamilies(now time.Duration, tick clock.Tick, families [][]lww.Op) {
	var batch []lww.Op
	size := 0
	flush := func() {
		if len(batch) > 0 {
			l.gossip.Commit(now, tick, batch, nil)
		}
		batch, size = nil, 0
	}
	for _, ops := range families {
		whole := 0
		for i := range ops {
			whole += ops[i].Size()
		}
		if size+whole > maxBatch {
			flush()
		}
		if len(ops) > 1 && whole > gossip.MaxTransaction*7/8 {
			l.Commit(now, tick, ops)
			continue
		}
		batch, size = append(batch, ops...), size+whole
	}
	flush()
}

// carrier returns who should hold a rider, and false if its family does not decide that.
func (l *Leases) carrier(r *lww.Record, why mood, inside bool) (mesh.ID, bool) {
	lease, parent := r.Live(), l.Families.parentRecord(r)
	if parent == nil || parent.Live().Holder == 0 {
		return 0, false
	}
	seized := lease.Epoch.Term != lww.Term{} && lease.Epoch.Counter == 0
	wanted := focused(lease) || inside && lease.Traits.Policy == lww.Request && !seized
	switch driver := parent.Live().Holder; {
	case driver == l.self:
		return l.self, why != leaving
	case why == playing && wanted:
		return l.self, true
	case l.willing(l.Here(driver)):
		return driver, true
	}
	return l.self, why == playing
}

// dueWithFamily reports whether a lost holder's lease is to be seized now. The parts
// of a whole go together, as soon as the most urgent of them must.
func (l *Leases) dueWithFamily(now time.Duration, r *lww.Record) bool {
	due := func(member *lww.Record) bool {
		t, seizable := l.holdings.tenures[member]
		return seizable && l.orphaned(now, t.holder, t.urgency)
	}
	if due(r) || l.holdings.tenures[r].urgency != onceLeft {
		return due(r)
	}
	return slices.ContainsFunc(l.Families.withParts(nil, l.Families.whole(r), func(*lww.Record) bool { return true }), due)
}

// adoption returns the seizure of an orphan. The parts of a whole get one adopter.
func (l *Leases) adoption(r *lww.Record, term lww.Term, tick clock.Tick) lww.Op {
	to := l.adopter(l.Families.whole(r), tick)
	return seizure(r.ID, term, r.Live().Traits, to, l.passedState(r, to, false))
}
