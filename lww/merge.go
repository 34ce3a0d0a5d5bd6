package lww

import "slices"

// Absence says whether the lack of a lease on one side of a merge means that it
// is dead there. That is so if the side has applied the lease's origin.
type Absence func(l *Lease) bool

// Merge folds a trusted snapshot into the store. It reports the entities that gained
// a lease which the store had once forgotten: transactions that were applied in
// the meantime found nothing to act on, and must be applied again.
func (s *Store) Merge(snap *Snapshot, deadHere, deadThere Absence, applied func(Stamp) bool) (revived map[ID]bool) {
	revived = map[ID]bool{}
	for _, r := range s.order {
		gone := func(k kept) bool { return snap.lease(r.ID, k.Epoch.Term) == nil && deadThere(k.Lease) }
		if slices.ContainsFunc(r.leases, gone) {
			s.preserve(r)
			r.drop(gone)
			s.changed(r)
		}
	}
	for _, id := range snap.order {
		r := s.ensure(id, 0)
		for _, l := range snap.leases[id] {
			mine := r.lease(l.Epoch.Term)
			switch {
			case mine != nil:
				mine.absorb(l)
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

// Replace makes one entity what a trusted snapshot says, whatever the store held.
func (s *Store) Replace(snap *Snapshot, id ID) {
	r := s.ensure(id, 0)
	r.leases = nil
	for _, l := range snap.leases[id] {
		r.put(l.clone())
	}
	s.changed(r)
	s.sweep()
}
