package lww

import "slices"

// Usage is what one author's transactions have added to a store, and is still there.
type Usage struct{ Entities, Bytes int }

// bill says who pays for a record. Whoever makes it grow pays for the growth, so
// no author can run up another's bill: not by naming it as an entity's maker, nor
// by handing it something large. What came in a snapshot is charged to nobody.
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

// Size returns roughly the memory that the store takes, whoever is charged for it.
func (s *Store) Size() int { return s.size }

func (s *Store) use(a Author, entities, bytes int) {
	s.size += entities*leaseCost + bytes
	u := Usage{s.usage[a].Entities + entities, s.usage[a].Bytes + bytes}
	if s.usage[a] = u; u == (Usage{}) {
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
		size = max(size, l.size())
	}
	for billed > size {
		last := &b.charges[len(b.charges)-1]
		refund := min(last.bytes, billed-size)
		s.use(last.author, 0, -refund)
		if billed, last.bytes = billed-refund, last.bytes-refund; last.bytes == 0 {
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
