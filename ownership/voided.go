package ownership

import (
	"maps"
	"math"
	"slices"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	noCut = math.MaxUint64
	// maxVoided bounds the reports that wait for a game to collect them.
	maxVoided = 1 << 16
)

// Voided names this peer's operations on one entity that did not stand.
type Voided struct {
	ID           lww.ID
	Set, Removed []string
	Despawned    bool
	// Held means that this peer was the holder, so what it streamed is lost too.
	Held bool
}

// voids remembers this peer's last operation on each component of the entities
// that a host could take away, to tell the game if they are voided.
type voids struct {
	// held has the term of each lease that this peer holds.
	held    map[*lww.Record]lww.Term
	entries map[lww.ID][]entry
	// cut is how much of this peer's log the standing term's host had, if it counted this peer as lost.
	cut    uint64
	voided []Voided
}

// entry is one operation. A Grant stands for all that was streamed under a lease.
type entry struct {
	kind lww.OpKind
	name string
	term lww.Term
	seq  uint64
}

func newVoids() voids {
	return voids{held: map[*lww.Record]lww.Term{}, entries: map[lww.ID][]entry{}, cut: noCut}
}

// follow takes note of this peer's seat in a new term.
func (j *voids) follow(seat *charter.Seat) {
	switch {
	case seat == nil:
		j.cut = 0
	case seat.Standing != charter.Present:
		j.cut = seat.Cut
	default:
		j.cut = noCut
	}
}

// Committed notes a transaction of this peer's.
func (l *Leases) Committed(tx *lww.Tx) {
	for _, op := range tx.Ops {
		r := l.store.Record(op.ID)
		if r == nil || r.Winning() == nil || !r.Winning().Traits.Policy.Movable() {
			continue
		}
		note := func(name string) {
			others := slices.DeleteFunc(l.voided.entries[op.ID], func(e entry) bool { return e.name == name })
			l.voided.entries[op.ID] = append(others, entry{op.Kind, name, op.Epoch.Term, tx.Stamp.Seq})
		}
		switch op.Kind {
		case lww.Despawn:
			note("")
		case lww.Set, lww.Remove:
			for _, c := range op.Components {
				note(c.Name)
			}
		default:
		}
	}
}

// review reports what was lost if a record's winning lease has moved to another term.
func (j *voids) review(r *lww.Record, self mesh.ID, lineage lww.Lineage) {
	entries, winning := j.entries[r.ID], r.Winning()
	if term, held := j.held[r]; held && (winning == nil || winning.Epoch.Term != term) {
		entries = append(entries, entry{kind: lww.Grant, term: term})
	}
	if live := r.Live(); live != nil && live.Holder == self && live.Traits.Policy.Movable() {
		j.held[r] = live.Epoch.Term
	} else {
		delete(j.held, r)
	}
	if len(entries) == 0 {
		return
	}
	v := Voided{ID: r.ID}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		switch stands := lineage.Stands(e.term); {
		case winning == nil || winning.Epoch.Term == e.term || stands && winning.Epoch.Term.Number < e.term.Number:
			return false // It stands, or its lease was forgotten and only a later term can tell.
		case e.kind == lww.Grant:
			v.Held = true
		case stands && e.seq <= j.cut: // The next lease started from it.
		case e.kind == lww.Despawn:
			v.Despawned = true
		case e.kind == lww.Set:
			v.Set = append(v.Set, e.name)
		default:
			v.Removed = append(v.Removed, e.name)
		}
		return true
	})
	if j.entries[r.ID] = entries; len(entries) == 0 {
		delete(j.entries, r.ID)
	}
	if (v.Held || v.Despawned || v.Set != nil || v.Removed != nil) && len(j.voided) < maxVoided {
		j.voided = append(j.voided, v)
	}
}

// reviewAll follows a change of lineage, which can void an entry and leave the winning lease as it was.
func (j *voids) reviewAll(store *lww.Store, self mesh.ID) {
	for _, id := range slices.SortedFunc(maps.Keys(j.entries), lww.ID.Compare) {
		if r := store.Record(id); r != nil {
			j.review(r, self, store.Lineage())
		}
	}
}

// prune drops the entries of the entities that the store has forgotten, unless
// there may be another side, whose history could bring them back.
func (j *voids) prune(store *lww.Store, split bool) {
	if !split || len(j.entries) > maxVoided {
		maps.DeleteFunc(j.entries, func(id lww.ID, _ []entry) bool { return store.Record(id) == nil })
	}
}

// TakeVoided returns what has been voided since the last call.
func (l *Leases) TakeVoided() (voided []Voided) {
	voided, l.voided.voided = l.voided.voided, nil
	return voided
}
