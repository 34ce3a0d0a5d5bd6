package lww

import "slices"

// Term is one decision of a host: it starts when the host takes office, or
// reassigns entities. The zero Term is that of a lease which no host has touched.
type Term struct {
	_      struct{} `cbor:",toarray"`
	Number uint32
	Host   Author
}

// Epoch names a lease of one entity. A grant adds one to the counter, and a
// host's seizure starts again under a new term.
type Epoch struct {
	_       struct{} `cbor:",toarray"`
	Term    Term
	Counter uint32
}

// Reign is the run of terms from First to Last that one host opened.
type Reign struct {
	Host        Author
	First, Last uint32
	// Through is how far the host's log went when the reign ended, or zero while it lasts. A
	// former host's later seizures do not stand, though they name one of its terms.
	Through uint64
}

// MaxReigns bounds a lineage. Terms older than its oldest reign all stand.
const MaxReigns = 64

// Lineage is the history that stands, oldest reign first. The terms that the
// smaller side of a partition opened are not in it, which voids their leases.
type Lineage []Reign

// Head returns the newest term.
func (l Lineage) Head() Term {
	if len(l) == 0 {
		return Term{}
	}
	last := l[len(l)-1]
	return Term{Number: last.Last, Host: last.Host}
}

// Stands reports whether leases under t count.
func (l Lineage) Stands(t Term) bool {
	if t == (Term{}) || len(l) == MaxReigns && t.Number < l[0].First {
		return true
	}
	return slices.ContainsFunc(l, func(r Reign) bool {
		return r.Host == t.Host && r.First <= t.Number && t.Number <= r.Last
	})
}

// upholds reports whether a lease counts: its term stands, and it was not seized after that term's reign had ended.
func (l Lineage) upholds(lease *Lease) bool {
	t := lease.Epoch.Term
	return l.Stands(t) && !slices.ContainsFunc(l, func(r Reign) bool {
		return r.Host == t.Host && r.First <= t.Number && t.Number <= r.Last && r.Through != 0 && lease.Origin.Seq > r.Through
	})
}

// ancient reports whether t is so old that it stands, or soon will, whoever claims to
// have opened it. No host's own seizure takes that many reigns to arrive.
func (l Lineage) ancient(t Term) bool {
	return len(l) > MaxReigns/2 && t.Number < l[len(l)-MaxReigns/2].First
}

// Extend returns a copy of l that ends in t, which must be newer than its head.
func (l Lineage) Extend(t Term) Lineage {
	next := slices.Clone(l)
	if len(next) > 0 && l.Head().Host == t.Host {
		next[len(next)-1].Last = t.Number
		return next
	}
	next = append(next, Reign{Host: t.Host, First: t.Number, Last: t.Number})
	return next[max(0, len(next)-MaxReigns):]
}
