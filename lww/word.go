package lww

// Word is one member's copy of some entities. It is good for what that member holds or made, and no more.
type Word struct {
	Author Author
	Player Player
	Copy   *Snapshot
	// Positions is how much of each log the member had applied.
	Positions map[Author]uint64
}

// Covers reports whether the member had applied a transaction.
func (w *Word) Covers(s Stamp) bool { return w.Positions[s.Author] >= s.Seq }

// knew reports whether the member had heard of a lease, so that lacking it means something.
func (w *Word) knew(l *Lease) bool { return w.Covers(l.Origin) && w.Covers(l.Grant) }

// Restate takes a member's word on one entity. It may rewrite or end the lease that it
// holds, or bring a pinned entity of its own making that the store lacks: nothing that
// a transaction of its own could not do. It pays for growth, up to room. Restate reports
// false, and changes nothing, if the member says any more than that.
func (s *Store) Restate(w *Word, id ID, room Usage) bool {
	r := s.records[id]
	if r == nil {
		l := w.Copy.lease(id, Term{})
		ownMaking := l != nil && id.Maker == w.Player && l.Origin.Author == w.Author && l.Grant == l.Origin && w.Covers(l.Origin)
		if !ownMaking || l.Traits.Policy != Pinned || !w.holds(l) || (Usage{1, l.size()}).Exceeds(room) {
			return false
		}
		r = s.ensure(id, w.Author)
		r.put(l.clone())
		s.changedBy(r, w.Author)
		return true
	}
	mine := r.Live()
	if mine == nil || mine.Holder != w.Author || !w.knew(mine) {
		return false
	}
	theirs := w.Copy.lease(id, mine.Epoch.Term)
	if theirs == nil {
		theirs = mine.clone()
		theirs.kill()
	}
	sameLease := theirs.Epoch == mine.Epoch && theirs.Grant == mine.Grant && theirs.Origin == mine.Origin && theirs.Traits == mine.Traits
	if !sameLease || !w.holds(theirs) || theirs.size()-mine.size() > max(room.Bytes, 0) {
		return false
	}
	s.preserve(r)
	mine.Dead, mine.Cells, mine.bytes = theirs.Dead, theirs.clone().Cells, theirs.bytes
	s.changedBy(r, w.Author)
	return true
}

// holds reports whether a lease is the member's, with no writes but its own.
func (w *Word) holds(l *Lease) bool {
	for i := range l.Cells {
		if by := l.Cells[i].By; by != l.Grant && (by.Author != w.Author || !w.Covers(by)) {
			return false
		}
	}
	return l.Holder == w.Author
}
