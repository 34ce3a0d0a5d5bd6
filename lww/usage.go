package lww

import "slices"

// Usage is what one author's transactions have added to a store, and is still there.
type Usage struct{ Entities, Bytes int }

// bill says who pays for a record. Whoever makes it grow pays for the growth, so
// no author can run up another's bill: not by naming it as an entity's maker, nor
// by handing it something large. What the host brought, in a snapshot or by
// seizing a saved world, is charged to nobody.
type bill struct {
	opener  Author
	charges []charge
}

type charge struct {
	author Author
	bytes  int
}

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
		for i := range r.bill.charges {
			if c := &r.bill.charges[i]; c.author == a {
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

// rebill charges a record's growth to an author, or refunds the latest charges
// if it has shrunk. A seizure copies a state, so only the largest lease counts.
func (s *Store) rebill(r *Record, author Author) {
	b, size, billed := &r.bill, 0, 0
	for _, c := range b.charges {
		billed += c.bytes
	}
	for l := range r.all() {
		size = max(size, l.size)
	}
	for billed > size {
		last := &b.charges[len(b.charges)-1]
		refund := min(last.bytes, billed-size)
		s.use(last.author, 0, -refund)
		billed -= refund
		last.bytes -= refund
		if last.bytes == 0 {
			b.charges = b.charges[:len(b.charges)-1]
		}
	}
	if growth := size - billed; growth > 0 {
		s.use(author, 0, growth)
		if i := slices.IndexFunc(b.charges, func(c charge) bool { return c.author == author }); i >= 0 {
			growth += b.charges[i].bytes
			b.charges = slices.Delete(b.charges, i, i+1)
		}
		b.charges = append(b.charges, charge{author, growth})
	}
}
