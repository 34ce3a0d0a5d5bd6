package lww

// Usage is what one author's transactions have added to a store, and is still there.
type Usage struct{ Entities, Bytes int }

// Usage returns what an author is charged for. Tombstones count until they are pruned.
func (s *Store) Usage(a Author) Usage { return s.usage[a] }

// Total returns what the store holds, whoever is charged for it.
func (s *Store) Total() Usage { return s.total }

// Forgive charges to nobody all that an author is charged for.
func (s *Store) Forgive(a Author) {
	for _, r := range s.order {
		if r.bill.opener == a {
			r.bill.opener = 0
		}
		for c := &r.bill.latest; c != nil; c = c.earlier {
			if c.author == a {
				c.author = 0
			}
		}
	}
	owed := s.usage[a]
	s.use(a, -owed.Entities, -owed.Bytes)
	s.use(0, owed.Entities, owed.Bytes)
}

// Plus adds two usages.
func (u Usage) Plus(v Usage) Usage { return Usage{u.Entities + v.Entities, u.Bytes + v.Bytes} }

// Minus returns u less v.
func (u Usage) Minus(v Usage) Usage { return u.Plus(v.Times(-1)) }

// Times scales a usage.
func (u Usage) Times(n int) Usage { return Usage{u.Entities * n, u.Bytes * n} }

// Least returns the smaller of each part.
func (u Usage) Least(v Usage) Usage { return Usage{min(u.Entities, v.Entities), min(u.Bytes, v.Bytes)} }

// Most returns the larger of each part.
func (u Usage) Most(v Usage) Usage { return Usage{max(u.Entities, v.Entities), max(u.Bytes, v.Bytes)} }

// Exceeds reports whether either part of u is over a limit.
func (u Usage) Exceeds(limit Usage) bool { return u.Entities > limit.Entities || u.Bytes > limit.Bytes }

func (s *Store) use(a Author, entities, bytes int) {
	s.total = s.total.Plus(Usage{entities, bytes})
	s.usage[a] = s.usage[a].Plus(Usage{entities, bytes})
	if s.usage[a] == (Usage{}) {
		delete(s.usage, a)
	}
}
