package lww

import "slices"

// Export encodes a store as it was at one moment, a record at a time, while the store
// goes on changing. A record is copied only if it changes before its turn.
type Export struct {
	store *Store
	// remaining has the records that are yet to be encoded, and before what some of them were.
	remaining []*Record
	before    map[*Record][]*Lease
}

// Export starts to encode the records that want accepts. It returns the
// start of the encoding, to which [Export.Next] appends. The caller must Close it.
func (s *Store) Export(want func(*Record) bool) (e *Export, start []byte) {
	e = &Export{store: s, before: map[*Record][]*Lease{}}
	for _, r := range s.order {
		if want(r) {
			e.remaining = append(e.remaining, r)
		}
	}
	s.exports = append(s.exports, e)
	return e, s.encodeMinted()
}

// Next appends one record, and returns its id. It reports false when none is left.
func (e *Export) Next(dst []byte) ([]byte, ID, bool) {
	if len(e.remaining) == 0 {
		return dst, ID{}, false
	}
	r := e.remaining[0]
	e.remaining = e.remaining[1:]
	leases, changed := e.before[r]
	if !changed {
		return r.appendTo(dst), r.ID, true
	}
	for _, l := range leases {
		dst = append(dst, encode(snapshotItem{ID: r.ID, Lease: l})...)
	}
	return dst, r.ID, true
}

// Close stops the store from keeping copies for the export.
func (e *Export) Close() {
	e.store.exports = slices.DeleteFunc(e.store.exports, func(other *Export) bool { return other == e })
}

// preserve must be called before a record's leases change.
func (s *Store) preserve(r *Record) {
	for _, e := range s.exports {
		if _, saved := e.before[r]; saved {
			continue
		}
		leases := make([]*Lease, len(r.leases))
		for i, k := range r.leases {
			leases[i] = k.clone()
		}
		e.before[r] = leases
	}
}

// Encode returns the store's state in one go: all of it, or only the given entities.
func (s *Store) Encode(only ...ID) []byte {
	b := s.encodeMinted()
	if len(only) == 0 {
		for _, r := range s.order {
			b = r.appendTo(b)
		}
	}
	for _, id := range only {
		if r := s.records[id]; r != nil {
			b = r.appendTo(b)
		}
	}
	return b
}

func (s *Store) encodeMinted() []byte {
	var minted []Entity
	for d, counter := range s.minted {
		if counter > 0 {
			minted = append(minted, MakeEntity(Domain(d), counter))
		}
	}
	return encode(minted)
}

func (r *Record) appendTo(dst []byte) []byte {
	for l := range r.all() {
		dst = append(dst, encode(snapshotItem{ID: r.ID, Lease: l})...)
	}
	return dst
}
