package lww

import (
	"iter"
	"slices"
	"time"
)

// Store holds the world. The zero value is not usable; call [NewStore].
type Store struct {
	records map[ID]*Record
	// order has the records as they were added, so that replays visit them alike.
	order    []*Record
	minted   [ReservedDomain + 1]uint32
	usage    map[Author]Usage
	total    Usage
	lineage  Lineage
	watchers []func(*Record)
	exports  []*Export
}

// NewStore returns an empty store.
func NewStore() *Store {
	return &Store{records: map[ID]*Record{}, usage: map[Author]Usage{}}
}

// Watch has f called after each change to a record. It may be called in the
// middle of a transaction, so it should note the record and look later.
func (s *Store) Watch(f func(*Record)) { s.watchers = append(s.watchers, f) }

// Record returns what is known of an entity, or nil.
func (s *Store) Record(id ID) *Record { return s.records[id] }

// Records yields every record, those of dead entities too.
func (s *Store) Records() iter.Seq[*Record] { return slices.Values(s.order) }

// Minted returns the highest counter seen in a domain.
func (s *Store) Minted(d Domain) uint32 { return s.minted[min(d, ReservedDomain)] }

// Lineage returns the history on which the store stands.
func (s *Store) Lineage() Lineage { return s.lineage }

// SetLineage changes which terms stand, and so which leases win.
func (s *Store) SetLineage(l Lineage) {
	s.lineage = l
	for _, r := range s.order {
		if r.Under(l) != r.winning {
			s.changed(r)
		}
	}
}

// Apply applies a transaction. An operation that its author had no right to make is void.
func (s *Store) Apply(tx *Tx) {
	for i := range tx.Ops {
		s.apply(tx, &tx.Ops[i])
	}
}

// ApplyTo is Apply for the entities that want accepts.
func (s *Store) ApplyTo(tx *Tx, want func(ID) bool) {
	for i := range tx.Ops {
		if want(tx.Ops[i].ID) {
			s.apply(tx, &tx.Ops[i])
		}
	}
}

func (s *Store) apply(tx *Tx, op *Op) {
	if op.Kind == Spawn || op.Kind == Seize {
		s.begin(tx, op)
		return
	}
	r := s.records[op.ID]
	if r == nil {
		return
	}
	l := r.lease(op.Epoch.Term)
	if l == nil || l.Dead || l.Epoch != op.Epoch || l.Holder != tx.Stamp.Author && l.Traits.Policy != Shared {
		return
	}
	s.preserve(r)
	switch op.Kind {
	case Despawn:
		l.kill()
	case Grant:
		if !l.Transferable() || op.To == 0 || op.Size() > maxState+opSize {
			return
		}
		l.Epoch.Counter++
		l.open(tx, op.To, op.Components)
	default:
		if op.Kind == Set && !l.bears(tx, op) {
			return
		}
		l.writeAll(op.Components, tx.Stamp, op.Kind == Remove)
	}
	s.changedBy(r, tx.Stamp.Author)
}

// begin applies a spawn or a seizure.
func (s *Store) begin(tx *Tx, op *Op) {
	holder, payer, policy := tx.Stamp.Author, tx.Stamp.Author, op.Traits.Policy
	switch {
	case op.Kind == Seize:
		if op.Epoch.Term.Host != holder || op.Epoch.Counter != 0 || (op.To == 0) != (policy == Shared) || s.lineage.ancient(op.Epoch.Term) {
			return
		}
		holder = op.To
		if op.Epoch.Term == s.lineage.Head() {
			payer = 0
		}
	case op.ID.Maker != tx.Player || op.Epoch.Term != Term{} || op.Epoch.Counter != 0 && policy != Pinned:
		return
	case policy == Shared:
		holder = 0
	}
	l := &Lease{Epoch: op.Epoch, Traits: *op.Traits, Origin: tx.Stamp}
	l.open(tx, holder, op.Components)
	if !l.portable() {
		return
	}

	r := s.ensure(op.ID, payer)
	if old := r.lease(op.Epoch.Term); old != nil {
		restated := policy == Pinned && old.Traits.Policy == Pinned && l.compareGrants(old) > 0
		if !restated {
			return
		}
	}
	if op.Kind == Spawn {
		s.mint(op.ID.Entity)
	}
	r.put(l)
	s.changedBy(r, payer)
}

// ensure returns a record that is about to change, which it makes if there is none.
func (s *Store) ensure(id ID, opener Author) *Record {
	r := s.records[id]
	if r == nil {
		r = &Record{ID: id, bill: bill{opener: opener}}
		s.records[id] = r
		s.order = append(s.order, r)
		s.use(opener, 1, 0)
	} else {
		s.preserve(r)
	}
	return r
}

func (s *Store) mint(e Entity) { s.minted[e.Domain()] = max(s.minted[e.Domain()], e.Counter()) }

func (s *Store) changed(r *Record) { s.changedBy(r, 0) }

func (s *Store) changedBy(r *Record, author Author) {
	s.rebill(r, author)
	r.winning = r.Under(s.lineage)
	for _, f := range s.watchers {
		f(r)
	}
}

// Prune forgets what no longer shows. keep says for how long a lease may lie
// dead or dormant, or, if it is live, whether it should be treated as dormant:
// it returns a negative time for a lease that must stay.
//
// A live entity keeps the lease of its spawn, however long that has been dormant. It may
// have been both spawned and seized on one side of a split. If a heal voids the seizure,
// that lease is all that shows that the entity exists.
//
// Forgetting a tombstone is safe because of how snapshots merge: a lease that a
// store lacks, though it has applied the lease's origin, is dead.
func (s *Store) Prune(now time.Duration, keep func(l *Lease, live bool) time.Duration) {
	for _, r := range s.order {
		for i := range r.leases {
			k := &r.leases[i]
			if keep(k.Lease, k.Lease == r.Live()) < 0 || r.Live() != nil && k.Lease != r.winning && k.Epoch.Term == (Term{}) {
				k.idle = 0
			} else if k.idle == 0 {
				k.idle = now | 1
			}
		}
		expired := func(k kept) bool { return k.idle != 0 && now-k.idle >= keep(k.Lease, k.Lease == r.Live()) }
		if !slices.ContainsFunc(r.leases, expired) {
			continue
		}
		s.preserve(r)
		// A dormant lease must never outlast the one that overrode it, or it would show again.
		winnerGoes := slices.ContainsFunc(r.leases, func(k kept) bool { return k.Lease == r.winning && expired(k) })
		r.drop(func(k kept) bool { return expired(k) || winnerGoes && s.lineage.Stands(k.Epoch.Term) })
		s.changed(r)
	}
	s.sweep()
}

// sweep removes the records that have no lease left.
func (s *Store) sweep() {
	s.order = slices.DeleteFunc(s.order, func(r *Record) bool {
		if len(r.leases) > 0 {
			return false
		}
		delete(s.records, r.ID)
		s.use(r.bill.opener, -1, 0)
		return true
	})
}

// Cited returns the authors that some stored lease names. Their log positions
// must be kept, for merges to tell a dead entity from an unknown one.
func (s *Store) Cited() map[Author]bool {
	cited := map[Author]bool{}
	for _, r := range s.order {
		for l := range r.all() {
			cited[l.Origin.Author], cited[l.Grant.Author], cited[l.Holder] = true, true, true
		}
	}
	return cited
}
