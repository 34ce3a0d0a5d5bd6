package lww

// Testimony stands in for stretches of some logs that nobody keeps any more. A
// witness, which applied them, shows its store. Nothing is taken from it that those
// authors' transactions could not have done, and an author who can speak for itself does.
type Testimony struct {
	Witness Word
	// Authors are those whose logs it stands in for, up to the witness's positions.
	Authors map[Author]Player
	// Holdings has the word of each of them that is still here, on the records that [Record.Concerns] it.
	Holdings []*Word
	// Apart means that the witness was cut off, for long enough to have forgotten a despawn.
	Apart bool
	// Applied reports whether the store has applied a transaction.
	Applied func(Stamp) bool
}

// finding is a lease that testimony has established.
type finding struct {
	id    ID
	lease *Lease
}

// Accept folds in what testimony establishes, and charges it to payer. It reports false,
// and changes nothing, if that would add more than room, or more than seized in seizures.
func (s *Store) Accept(t *Testimony, payer Author, room, seized Usage) bool {
	findings := s.hear(t).findings()
	var grown, taken Usage
	for _, f := range findings {
		growth := Usage{Entities: 1, Bytes: f.lease.size()}
		if old := s.leaseOf(f.id, f.lease.Epoch.Term); old != nil {
			grown.Bytes += f.lease.size() - old.size()
		} else if f.lease.Epoch.Term == (Term{}) {
			grown = grown.Plus(growth)
		} else {
			taken = taken.Plus(growth)
		}
	}
	if grown.Exceeds(room.Most(Usage{})) || taken.Exceeds(seized.Most(Usage{})) {
		return false
	}
	for _, f := range findings {
		charged := payer
		if f.lease.Epoch.Term != (Term{}) {
			charged = 0 // A seizure copies a state, or loads a room's whole world.
		} else {
			s.mint(f.id.Entity)
		}
		r := s.ensure(f.id, charged)
		if old := r.lease(f.lease.Epoch.Term); old != nil {
			*old = *f.lease
		} else {
			r.put(f.lease)
		}
		s.changedBy(r, charged)
	}
	// Ids that have died and been forgotten must not be minted again.
	for _, e := range t.Witness.Copy.minted {
		s.mint(e)
	}
	return true
}

func (s *Store) leaseOf(id ID, t Term) *Lease {
	if r := s.records[id]; r != nil {
		return r.lease(t)
	}
	return nil
}
