package lww

import (
	"iter"
	"slices"
	"time"
)

// maxLeasesPerHost bounds what one author can add to a record by seizing it.
const maxLeasesPerHost = 4

// Record is all that a store knows of one entity: a lease for each term in
// which it was spawned or seized. The newest that stands is the entity. The
// others lie dormant, in case a healed partition voids the term above them.
type Record struct {
	ID      ID
	leases  []kept
	winning *Lease
	bill    bill
}

type kept struct {
	*Lease
	// idle is when Prune first found the lease dead or dormant, or zero.
	idle time.Duration
}

// Winning returns the lease that stands, dead or alive, or nil.
func (r *Record) Winning() *Lease { return r.winning }

// Live returns the winning lease, or nil if the entity is dead or void.
func (r *Record) Live() *Lease {
	if r.winning == nil || r.winning.Dead {
		return nil
	}
	return r.winning
}

// Under returns the lease that would win under another lineage, or nil.
func (r *Record) Under(lineage Lineage) *Lease {
	var best *Lease
	for l := range r.all() {
		if lineage.upholds(l) && (best == nil || l.Epoch.Term.Number > best.Epoch.Term.Number) {
			best = l
		}
	}
	return best
}

// Disputed reports whether the record has a lease whose term does not stand.
func (r *Record) Disputed(lineage Lineage) bool {
	return slices.ContainsFunc(r.leases, func(k kept) bool { return !lineage.Stands(k.Epoch.Term) })
}

func (r *Record) all() iter.Seq[*Lease] {
	return func(yield func(*Lease) bool) {
		for _, k := range r.leases {
			if !yield(k.Lease) {
				return
			}
		}
	}
}

func (r *Record) lease(t Term) *Lease {
	for l := range r.all() {
		if l.Epoch.Term == t {
			return l
		}
	}
	return nil
}

// put stores l in place of any lease of its term.
func (r *Record) put(l *Lease) {
	r.drop(func(k kept) bool { return k.Epoch.Term == l.Epoch.Term })
	r.leases = append(r.leases, kept{Lease: l})

	count, oldest := 0, l
	for other := range r.all() {
		if other.Epoch.Term.Host == l.Epoch.Term.Host && other != r.winning {
			count++
			if other.Epoch.Term.Number < oldest.Epoch.Term.Number {
				oldest = other
			}
		}
	}
	if count > maxLeasesPerHost {
		r.drop(func(k kept) bool { return k.Lease == oldest })
	}
}

func (r *Record) drop(unwanted func(kept) bool) { r.leases = slices.DeleteFunc(r.leases, unwanted) }

// Concerns reports whether an author began, granted or holds one of the record's leases.
func (r *Record) Concerns(a Author) bool {
	return slices.ContainsFunc(r.leases, func(k kept) bool { return k.Holder == a || k.Origin.Author == a || k.Grant.Author == a })
}
