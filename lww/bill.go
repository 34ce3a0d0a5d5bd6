package lww

// bill says who pays for a record. Whoever makes it grow pays for the growth, so
// no author can run up another's bill: not by naming it as an entity's maker, nor
// by handing it something large. What the host brought, in a snapshot or by
// seizing a saved world, is charged to nobody.
type bill struct {
	opener Author
	// latest heads a list with one charge for each author. Most records have only one, which takes no allocation.
	latest charge
}

type charge struct {
	author  Author
	bytes   int
	earlier *charge
}

func (b *bill) total() (bytes int) {
	for c := &b.latest; c != nil; c = c.earlier {
		bytes += c.bytes
	}
	return bytes
}

// add makes an author's charge the latest, and adds to it.
func (b *bill) add(author Author, bytes int) {
	if b.latest.bytes == 0 || b.latest.author == author {
		b.latest.author = author
		b.latest.bytes += bytes
		return
	}
	for c := &b.latest; c.earlier != nil; c = c.earlier {
		if c.earlier.author == author {
			bytes += c.earlier.bytes
			c.earlier = c.earlier.earlier
			break
		}
	}
	b.latest = charge{author, bytes, new(b.latest)}
}

// refund takes up to some bytes off the latest charge, and returns whose it was and how many.
func (b *bill) refund(most int) (Author, int) {
	author, bytes := b.latest.author, min(b.latest.bytes, most)
	b.latest.bytes -= bytes
	if b.latest.bytes == 0 && b.latest.earlier != nil {
		b.latest = *b.latest.earlier
	}
	return author, bytes
}

// rebill charges a record's growth to an author, or refunds the latest charges
// if it has shrunk. A seizure copies a state, so only the largest lease counts.
func (s *Store) rebill(r *Record, author Author) {
	size, billed := 0, r.bill.total()
	for l := range r.all() {
		size = max(size, l.size())
	}
	for billed > size {
		to, bytes := r.bill.refund(billed - size)
		s.use(to, 0, -bytes)
		billed -= bytes
	}
	if size > billed {
		r.bill.add(author, size-billed)
		s.use(author, 0, size-billed)
	}
}
