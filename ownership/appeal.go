package ownership

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// When a split heals, the larger side's leases stand. But only a real conflict should lose
// anything, so a member that is back appeals for each entity that its side changed and the
// other did not. An appeal is a hidden entity with the state that it asks for. Whoever
// holds the entity now upholds it, by writing that state under its own lease.
const (
	appealKind = "\x01appeal"
	pleaName   = "\x01t"
	// appealWindow is how long a member's appeals are heard after it has its seat back.
	appealWindow = 15 * time.Second
)

// plea is what an appeal says beside the state.
type plea struct {
	_      struct{} `cbor:",toarray"`
	Entity lww.ID
	// History is how much the state has of the beaten lease's chain of grants, and of the one that its side had seized, if it had.
	History history
	Dead    bool
	// Base is the fingerprint of the state with which the appellant's side seized the entity, if it did.
	Base uint64
}

// grounds is why an appeal is upheld.
type grounds uint8

const (
	dismissed grounds = iota
	// unchanged: this side has done nothing to the entity, so nothing is lost.
	unchanged
	// ownPinned: the entity is the appellant's own, and was only held in trust.
	ownPinned
	// lockedInTie: neither side is the larger, and the appellant had it locked.
	lockedInTie
)

// hear decides an appeal against an entity's lease and its state. Except in a tie, a
// member gets only what it held, so faking a split gains it nothing.
func hear(p plea, by *charter.Seat, lease *lww.Lease, state []lww.Component) grounds {
	mark, seized := decodeCell[seizureMark](lease, markName)
	sameChain := seized && p.History.has(mark.From.Epoch.Term)
	// A grant that never reached it does not count: its side lacks what came with that.
	held := sameChain && mark.Holder == by.ID && p.History.covers(mark.From.Epoch, 0)
	// To lock an entity is to use it.
	idle := func(since uint64) bool { return fingerprint(state) == since && lease.Cell(Locked) == nil }
	switch {
	case len(p.History) == 0 || lease.Epoch.Term == p.History[0].Epoch.Term || !seizable(lease):
		return dismissed
	case sameChain && lease.Traits.Policy == lww.Pinned && p.Entity.Maker == by.Player:
		return ownPinned // It may have been seized from an earlier run.
	case held && mark.Locked && by.Tied:
		return lockedInTie
	case held && idle(mark.State), by.Tied && lease.Traits.Policy.Movable() && p.Base != 0 && idle(p.Base):
		return unchanged
	}
	return dismissed
}

// appeals has this peer's side of a split until it has appealed, and everyone's appeals while they are open.
type appeals struct {
	*replica
	// beaten has the leases that stood here before the verdict. The store may drop them meanwhile.
	beaten map[lww.ID]beatenLease
	// bases has the fingerprint with which each seized entity was seized, since a despawn takes its mark.
	bases map[lww.ID]base
	// open has everyone's appeals, and filed the ids of this peer's own.
	open records
	// outrun has the seized entities whose old lease has since gained writes here. If their holder
	// has gone and cannot appeal, the store's own copy of that lease does so for it.
	outrun records
	filed  []lww.ID
}

type beatenLease struct {
	*lww.Lease
	base base
	// seq is how much of its holder's log it has.
	seq uint64
}

type base struct {
	term  lww.Term
	state uint64
	from  cutoff
}

// track notes the mark of a lease that has been seized, and whether the lease before it has gone further.
func (a *appeals) track(r *lww.Record) {
	lease := r.Live()
	if lease == nil || lease.Epoch.Term == (lww.Term{}) {
		a.outrun.set(r, false)
		return
	}
	b := a.bases[r.ID]
	if b.term != lease.Epoch.Term {
		mark, _ := decodeCell[seizureMark](lease, markName)
		b = base{lease.Epoch.Term, mark.State, mark.From}
		a.bases[r.ID] = b
	}
	a.outrun.set(r, lease.Cell(markName) != nil && beyond(r, b.from) != nil)
}

// beyond returns a record's lease in the chain of a cutoff, if it has anything that came after that.
func beyond(r *lww.Record, c cutoff) *lww.Lease {
	t := c.Epoch.Term
	old := r.Under(lww.Lineage{{Host: t.Host, First: t.Number, Last: t.Number}})
	if old == nil || old.Epoch.Term != t || c.Seq == 0 {
		return nil
	}
	later := func(cell lww.Cell) bool { return cell.By != old.Grant && !c.covers(old.Epoch, cell.By.Seq) }
	if old.Dead || old.Epoch.Counter > c.Epoch.Counter || slices.ContainsFunc(old.Cells, later) {
		return old
	}
	return nil
}

func (a *appeals) prune() {
	maps.DeleteFunc(a.bases, func(id lww.ID, _ base) bool { return a.store.Record(id) == nil })
}

// keep sets aside the leases that stand, before the store moves on to a charter that was made without this peer.
func (a *appeals) keep(now time.Duration) {
	a.Commit(now, a.mesh.Tick(now), a.streams.Settle(now, true))
	if a.beaten == nil {
		a.beaten = map[lww.ID]beatenLease{}
	}
	for r := range a.store.Records() {
		lease, kept := r.Winning(), a.beaten[r.ID]
		if lease != nil && seizable(lease) && (kept.Lease == nil || kept.Epoch.Term == lease.Epoch.Term) {
			a.beaten[r.ID] = beatenLease{lease, a.bases[r.ID], a.gossip.Position(lease.Holder)}
		}
	}
}

// file appeals for what this peer's side changed, where the appeal would be upheld.
func (a *appeals) file(now time.Duration) {
	var ops []lww.Op
	for _, id := range slices.SortedFunc(maps.Keys(a.beaten), lww.ID.Compare) {
		mine, r := a.beaten[id], a.store.Record(id)
		if r == nil || r.Live() == nil || r.Live().Epoch.Term == mine.Epoch.Term {
			continue
		}
		p := plea{Entity: id, History: history{{Epoch: mine.Epoch, Seq: mine.seq}}, Dead: mine.Dead}
		// What was loaded from a save has no mark, and no chain before its own.
		if mine.base.term == mine.Epoch.Term && mine.base.from != (cutoff{}) && !a.store.Lineage().Stands(mine.Epoch.Term) {
			p.History = append(p.History, mine.base.from)
			// Of those on a side that seized it, only its holder speaks for it, if that one can.
			if mine.Holder == a.self || !a.mesh.Reachable(mine.Holder) {
				p.Base = mine.base.state
			}
		}
		if state := without(storedState(mine.Lease), markName, Asleep); a.gains(p, a.Charter().Seat(a.self), r, state) {
			ops = append(ops, a.hidden(appealKind, append(state, encode(pleaName, p, 0))))
			a.filed = append(a.filed, ops[len(ops)-1].ID)
		}
	}
	a.beaten = nil
	a.Commit(now, a.mesh.Tick(now), ops)
}

// gains reports whether an appeal for a state would be upheld, and would change anything.
func (a *appeals) gains(p plea, by *charter.Seat, r *lww.Record, state []lww.Component) bool {
	mark, _ := decodeCell[seizureMark](r.Live(), markName)
	theirs, asked := a.state(r), fingerprint(state)
	why := hear(p, by, r.Live(), theirs)
	// What the other side does to a pinned entity in trust stands, unless its own player has changed it too.
	return why != dismissed && (p.Dead || asked != fingerprint(theirs) && (why != ownPinned || asked != mark.State))
}

// justBack reports whether a member's appeals are being heard.
func (a *appeals) justBack(now time.Duration, seat *charter.Seat) bool {
	return seat != nil && seat.Standing == charter.Present && seat.Returned && a.room.Since(now, seat) < appealWindow
}

// owed reports whether the store has writes that are hidden now, and that a member who is just back will appeal for.
func (a *appeals) owed(now time.Duration) bool {
	return slices.ContainsFunc(a.outrun.list, func(r *lww.Record) bool {
		mark, _ := decodeCell[seizureMark](r.Live(), markName)
		old := beyond(r, mark.From)
		if old == nil {
			return false
		}
		seat := a.Charter().Seat(old.Holder)
		p := plea{Entity: r.ID, History: history{{Epoch: old.Epoch}}, Dead: old.Dead}
		return a.justBack(now, seat) && a.gains(p, seat, r, storedState(old))
	})
}

// withdraw despawns this peer's appeals once they have been decided.
func (a *appeals) withdraw(now time.Duration) {
	var ops []lww.Op
	a.filed = slices.DeleteFunc(a.filed, func(id lww.ID) bool {
		r := a.store.Record(id)
		if r == nil || r.Live() == nil {
			return true
		}
		if a.decide(now, r).grounds == dismissed {
			ops = append(ops, lww.Op{Kind: lww.Despawn, ID: id, Epoch: r.Live().Epoch})
		}
		return false
	})
	a.Commit(now, a.mesh.Tick(now), ops)
}

// decision is how an appeal stands now.
type decision struct {
	plea
	grounds grounds
	by      mesh.ID
	target  *lww.Record
	// asked is the lease that has the state which it asks for.
	asked *lww.Lease
}

func (a *appeals) decide(now time.Duration, appeal *lww.Record) (d decision) {
	d.plea, _ = decodeCell[plea](appeal.Live(), pleaName)
	d.by, d.target, d.asked = appeal.Live().Holder, a.store.Record(d.Entity), appeal.Live()
	seat := a.Charter().Seat(d.by)
	if a.justBack(now, seat) && d.target != nil && d.target.Live() != nil && portable(storedState(d.asked)) {
		d.grounds = hear(d.plea, seat, d.target.Live(), a.streams.State(nil, d.target))
	}
	return d
}

// decideOutrun is decide for an entity whose last holder cannot appeal.
func (a *appeals) decideOutrun(now time.Duration, r *lww.Record) (d decision) {
	mark, _ := decodeCell[seizureMark](r.Live(), markName)
	seat, old := a.Charter().Seat(mark.Holder), beyond(r, mark.From)
	if seat == nil || old == nil || !portable(storedState(old)) || seat.Standing == charter.Present && !a.justBack(now, seat) {
		return decision{target: r}
	}
	if seat.Standing == charter.Present || a.mesh.Reachable(seat.ID) || a.mesh.Reachable(old.Holder) {
		return decision{} // It is on its way back, and will speak for itself.
	}
	d.plea = plea{Entity: r.ID, History: history{{Epoch: old.Epoch, Seq: a.gossip.Position(old.Holder)}}, Dead: old.Dead}
	d.by, d.target, d.asked = seat.ID, r, old
	d.grounds = hear(d.plea, seat, r.Live(), a.streams.State(nil, r))
	return d
}

// upholdable yields the appeals that are waiting to be upheld.
func (a *appeals) upholdable(now time.Duration) iter.Seq[decision] {
	return func(yield func(decision) bool) {
		for _, appeal := range slices.Clone(a.open.list) {
			if d := a.decide(now, appeal); d.grounds != dismissed && !yield(d) {
				return
			}
		}
		for _, r := range slices.Clone(a.outrun.list) {
			d := a.decideOutrun(now, r)
			if d.grounds == dismissed && d.target != nil {
				a.outrun.set(r, false)
			}
			if d.grounds != dismissed && !yield(d) {
				return
			}
		}
	}
}

// uphold returns the operations that give an entity the state that an appeal asks for, and the entry that says so.
func (a *appeals) uphold(d decision, tick clock.Tick) ([]lww.Op, entry) {
	lease := d.target.Live()
	e := entry{Term: a.Charter().Term(), Under: []leaseUse{useOf(d.Entity, lease)}, Upheld: d.History, Overruled: d.grounds != unchanged}
	op := lww.Op{Kind: lww.Despawn, ID: d.Entity, Epoch: lease.Epoch}
	state := without(storedState(d.asked), pleaName, markName, Asleep)
	switch {
	case d.Dead:
		return []lww.Op{op}, e
	case d.grounds != unchanged && a.room.Here(d.by):
		op.Kind, op.To, op.Components = lww.Grant, d.by, state
		return []lww.Op{op}, e
	}
	// The entity stays with its holder, and so does what says who has it.
	state = without(state, ofTenure...)
	for _, name := range ofTenure {
		if c := lease.Cell(name); c != nil {
			state = append(state, c.Component)
		}
	}
	if !a.room.Here(d.by) {
		// It may yet come back with more.
		state = append(state, encode(markName, seizureMark{Holder: d.by, From: d.History[0], State: fingerprint(state)}, tick))
	}
	return rewrite(d.Entity, lease, state), e
}

// rewrite returns the operations by which its holder gives an entity a whole new state.
func rewrite(id lww.ID, lease *lww.Lease, state []lww.Component) (ops []lww.Op) {
	var gone []lww.Component
	_, removed := differences(lease, state)
	for _, name := range removed {
		gone = append(gone, lww.Component{Name: name})
	}
	return writeOps(id, lease.Epoch, gone, state)
}

// writeOps removes before it sets, so that the entity is never over its limits in between.
func writeOps(id lww.ID, epoch lww.Epoch, remove, set []lww.Component) (ops []lww.Op) {
	for part := range slices.Chunk(remove, lww.MaxComponents) {
		ops = append(ops, lww.Op{Kind: lww.Remove, ID: id, Epoch: epoch, Components: part})
	}
	for len(set) > 0 {
		n := 1
		for n < len(set) && portable(set[:n+1]) {
			n++
		}
		ops, set = append(ops, lww.Op{Kind: lww.Set, ID: id, Epoch: epoch, Components: set[:n:n]}), set[n:]
	}
	return ops
}
