package lww

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/clock"
)

// A lease or a cell takes many times more memory than the fewest bytes that can
// encode it. maxDecoded bounds what they come to in one snapshot, at these rough costs.
const (
	maxDecoded          = 256 << 20
	leaseCost, cellCost = 320, 96
	// maxLeases bounds one entity's leases in a snapshot, as merging them is quadratic.
	maxLeases = 1024
)

// Snapshot is a copy of a store, or of some of its entities. Encoded, it is a
// CBOR sequence: the last id of each domain, and then one item for each lease.
// Items are checked one at a time, so a bad one cannot cost much memory.
type Snapshot struct {
	minted []Entity
	order  []ID
	leases map[ID][]*Lease
}

// Latest returns the highest tick that a write to a shared entity would have to outbid.
func (s *Snapshot) Latest() (tick clock.Tick) {
	for _, leases := range s.leases {
		for _, l := range leases {
			for i := range l.Cells {
				if c := &l.Cells[i]; l.Traits.Policy == Shared && c.By != l.Grant {
					tick = max(tick, c.Component.Tick)
				}
			}
		}
	}
	return tick
}

type snapshotItem struct {
	_     struct{} `cbor:",toarray"`
	ID    ID
	Lease *Lease
}

var snapshotDecoding, _ = cbor.DecOptions{MaxArrayElements: maxCells, IndefLength: cbor.IndefLengthForbidden}.DecMode()

// Encode returns the store's state: all of it, or only the given entities.
func (s *Store) Encode(only ...ID) []byte {
	var minted []Entity
	for d, counter := range s.minted {
		if counter > 0 {
			minted = append(minted, MakeEntity(Domain(d), counter))
		}
	}
	b := encode(minted)
	for _, r := range s.order {
		if len(only) == 0 || slices.Contains(only, r.ID) {
			for l := range r.all() {
				b = append(b, encode(snapshotItem{ID: r.ID, Lease: l})...)
			}
		}
	}
	return b
}

// DecodeSnapshot parses and checks what [Store.Encode] made.
func DecodeSnapshot(b []byte) (*Snapshot, error) {
	s := &Snapshot{leases: map[ID][]*Lease{}}
	b, err := snapshotDecoding.UnmarshalFirst(b, &s.minted)
	for cost := 0; err == nil && len(b) > 0; {
		var item snapshotItem
		if b, err = snapshotDecoding.UnmarshalFirst(b, &item); err != nil {
			break
		}
		if invalidLease(item.Lease) {
			return nil, errors.New("snapshot: bad lease")
		}
		if cost += leaseCost + cellCost*len(item.Lease.Cells); cost > maxDecoded || len(s.leases[item.ID]) == maxLeases {
			return nil, errors.New("snapshot: too many leases or components")
		}
		for i := range item.Lease.Cells {
			item.Lease.Cells[i].Component.shareName()
		}
		if s.leases[item.ID] == nil {
			s.order = append(s.order, item.ID)
		}
		s.leases[item.ID] = append(s.leases[item.ID], item.Lease)
	}
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	return s, nil
}

func invalidLease(l *Lease) bool {
	if l == nil || !l.Traits.valid() || !validTick(l.Since) || !l.portable() {
		return true
	}
	for i := range l.Cells {
		c := &l.Cells[i].Component
		if !c.valid() || c.Value != nil && len(c.Value) == 0 || i > 0 && l.Cells[i-1].Component.Name >= c.Name {
			return true
		}
	}
	return false
}

// Absence says whether the lack of a lease on one side of a merge means that it
// is dead there. That is so if the side has applied the lease's origin.
type Absence func(l *Lease) bool

// Merge folds a snapshot into the store. It reports the entities that gained a
// lease which the store had once forgotten: transactions that were applied in
// the meantime found nothing to act on, and must be applied again.
func (s *Store) Merge(snap *Snapshot, deadHere, deadThere Absence, applied func(Stamp) bool) (revived map[ID]bool) {
	revived = map[ID]bool{}
	for _, r := range s.order {
		gone := r.drop(func(k kept) bool {
			sameTerm := func(l *Lease) bool { return l.Epoch.Term == k.Epoch.Term }
			return !slices.ContainsFunc(snap.leases[r.ID], sameTerm) && deadThere(k.Lease)
		})
		if gone {
			s.changed(r)
		}
	}
	for _, id := range snap.order {
		r := s.ensure(id, 0)
		for _, l := range snap.leases[id] {
			mine := r.lease(l.Epoch.Term)
			switch {
			case mine != nil:
				r.merge(mine, l)
			case !deadHere(l):
				r.put(l.clone())
				if applied(l.Origin) {
					revived[id] = true
				}
			}
		}
		s.changed(r)
	}
	for _, e := range snap.minted {
		s.mint(e)
	}
	s.sweep()
	return revived
}

// merge folds in another store's lease of the same term.
func (r *Record) merge(mine, theirs *Lease) {
	switch order := theirs.compareGrants(mine); {
	case order > 0:
		*mine = *theirs.clone()
	case order < 0 || mine.Dead:
	case theirs.Dead:
		mine.kill()
	default:
		for _, c := range theirs.Cells {
			mine.write(c)
		}
	}
}

// Replace makes one entity what the snapshot says, whatever the store held.
func (s *Store) Replace(snap *Snapshot, id ID) {
	r := s.ensure(id, 0)
	r.leases = nil
	for _, l := range snap.leases[id] {
		r.put(l.clone())
	}
	s.changed(r)
	s.sweep()
}
