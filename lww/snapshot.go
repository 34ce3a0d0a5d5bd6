package lww

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Snapshot is a copy of a store, or of some of its entities.
type Snapshot struct{ body snapshotBody }

type snapshotBody struct {
	_        struct{} `cbor:",toarray"`
	Entities []snapshotEntity
	// Minted has the last id of each domain, so that counters carry on.
	Minted []Entity
}

type snapshotEntity struct {
	_      struct{} `cbor:",toarray"`
	ID     ID
	Leases []*Lease
}

// Encode returns the store's state as CBOR: all of it, or only the given entities.
func (s *Store) Encode(only ...ID) []byte {
	var body snapshotBody
	for _, r := range s.order {
		if len(only) == 0 || slices.Contains(only, r.ID) {
			body.Entities = append(body.Entities, snapshotEntity{ID: r.ID, Leases: slices.Collect(r.all())})
		}
	}
	for _, d := range slices.Sorted(maps.Keys(s.minted)) {
		body.Minted = append(body.Minted, MakeEntity(d, s.minted[d]))
	}
	return encode(body)
}

// DecodeSnapshot parses and checks what [Store.Encode] made.
func DecodeSnapshot(b []byte) (*Snapshot, error) {
	var s Snapshot
	if err := decoding.Unmarshal(b, &s.body); err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	for _, e := range s.body.Entities {
		if len(e.Leases) == 0 || slices.ContainsFunc(e.Leases, invalidLease) {
			return nil, errors.New("snapshot: bad lease")
		}
	}
	return &s, nil
}

func invalidLease(l *Lease) bool {
	if l == nil || !l.Traits.valid() || !validTick(l.Since) {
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
	theirs := make(map[ID][]*Lease, len(snap.body.Entities))
	for _, e := range snap.body.Entities {
		theirs[e.ID] = e.Leases
	}
	for _, r := range s.order {
		gone := r.drop(func(k kept) bool {
			sameTerm := func(l *Lease) bool { return l.Epoch.Term == k.Epoch.Term }
			return !slices.ContainsFunc(theirs[r.ID], sameTerm) && deadThere(k.Lease)
		})
		if gone {
			s.changed(r)
		}
	}
	for _, e := range snap.body.Entities {
		r := s.ensure(e.ID)
		for _, l := range e.Leases {
			mine := r.lease(l.Epoch.Term)
			switch {
			case mine != nil:
				r.merge(mine, l)
			case !deadHere(l):
				r.put(l.clone())
				if applied(l.Origin) {
					revived[e.ID] = true
				}
			}
		}
		s.changed(r)
	}
	for _, e := range snap.body.Minted {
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
	r := s.ensure(id)
	r.leases = nil
	for _, e := range snap.body.Entities {
		if e.ID == id {
			for _, l := range e.Leases {
				r.put(l.clone())
			}
		}
	}
	s.changed(r)
	s.sweep()
}
