package ownership

import (
	"iter"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// appealGrace is how long, after the last member is back, a write that could be appealed for waits for that.
	appealGrace = 1500 * time.Millisecond
	// maxHearing bounds that wait.
	maxHearing = 12 * time.Second
)

// write is something written under a lease that a host could seize.
type write struct {
	leaseUse
	by lww.Stamp
	// term is the one on which its author's store stood.
	term lww.Term
}

// fate is what has become of a write.
type fate uint8

const (
	stands fate = iota
	// undecided writes are not in the history that stands, but may yet be appealed for.
	undecided
	fell
)

// judge says which writes a split has cost. Every peer asks it about its own; the host asks about all groups.
type judge struct {
	*replica
	ledger  *ledger
	appeals *appeals
	// adrift yields the entities that only a beaten side had, and that the host has yet to take over.
	adrift iter.Seq[lww.ID]

	// now is the time of this sitting. pending has the entities that are adrift then, or under appeal.
	now     time.Duration
	pending map[lww.ID]bool
	// returningAt is when a member that was away was last seen on its way back.
	returningAt time.Duration
}

// sit starts a round of judgements.
func (j *judge) sit(now time.Duration) {
	j.now = now
	clear(j.pending)
	for d := range j.appeals.upholdable(now) {
		j.pending[d.Entity] = true
	}
	for id := range j.adrift {
		j.pending[id] = true
	}
	c := j.Charter()
	if c != j.room.Charter() || slices.ContainsFunc(c.Seats, func(s charter.Seat) bool { return s.Standing.Away() && j.mesh.Reachable(s.ID) }) {
		j.returningAt = now
	}
}

// cutOff reports whether a transaction may be missing from the state with which this side seized its author's leases.
func (j *judge) cutOff(by lww.Stamp, term lww.Term) bool {
	seat := j.Charter().Seat(by.Author)
	return !j.store.Lineage().Stands(term) || seat != nil && term.Number < seat.Lost && by.Seq > seat.Cut
}

// fate judges a write that was cut off, as has been known since a time. upheld is the appeal by which it stands, if any.
func (j *judge) fate(w write, since time.Duration) (f fate, upheld *line) {
	var winning *lww.Lease
	if r := j.store.Record(w.Entity); r != nil {
		winning = r.Winning()
	}
	switch {
	case winning != nil && winning.Epoch.Term == w.Epoch.Term:
		return stands, nil
	case winning == nil && (w.Pinned || j.unknownHere(w)):
		return stands, nil // Only its own side can have despawned it.
	}
	if upheld = j.ledger.upholding(w.leaseUse, w.by.Seq); upheld != nil {
		return stands, upheld
	}
	grace := time.Duration(0)
	if winning != nil && !winning.Dead {
		if mark, seized := decodeCell[seizureMark](winning, markName); seized && mark.From.covers(w.Epoch, w.by.Seq) {
			return stands, nil
		}
		grace = appealGrace + 2*j.mesh.RoundTrip(w.by.Author)
	}
	// While members are on their way back, it may not even be known which side stands.
	if j.now-since < maxHearing && (j.pending[w.Entity] || j.now-max(since, j.returningAt) <= grace) {
		return undecided, nil
	}
	return fell, nil
}

// unknownHere reports whether an entity was spawned beyond the split, so that this side never held it.
func (j *judge) unknownHere(w write) bool {
	seat := j.Charter().Seat(w.Origin.Author)
	return w.Epoch.Term == (lww.Term{}) && (seat == nil && !j.store.Lineage().Stands(w.term) || seat != nil && j.cutOff(w.Origin, w.term))
}

// review judges the lines, and returns those that the host should declare void. beaten has the verdicts of hosts whose terms do not stand.
func (j *judge) review(beaten []*line) (void []entryID) {
	for l := range j.ledger.all {
		if !l.void && j.falls(l) {
			void = append(void, l.id)
		}
		if l.Overruled && !l.void && !l.closed {
			void = append(void, j.overruled(l)...)
		}
	}
	for _, verdict := range beaten {
		void = append(void, j.takeOver(verdict)...)
	}
	return slices.Compact(slices.SortedFunc(slices.Values(void), entryID.compare))
}

// takeOver returns what must fall here because it has been undone on a beaten side. That side's
// host is believed only about what was written while cut off, and about the other members of its side.
func (j *judge) takeOver(verdict *line) (void []entryID) {
	host := j.Charter().Seat(verdict.id.Author)
	if host == nil || host.Lost == 0 || verdict.Term.Number >= j.Charter().Term().Number {
		return nil
	}
	if !verdict.suspect {
		verdict.suspect, verdict.suspectAt = true, j.now
	}
	for _, root := range verdict.Void {
		if j.ledger.lines[root] == nil || verdict.closed || j.now-verdict.suspectAt > charter.JudgeWithin {
			continue
		}
		for _, l := range j.ledger.builtOn(j.ledger.lines[root], func(l *line) bool { return l.void }) {
			if j.cutOff(l.stamp(), l.Term) || l.id.Author != host.ID && j.justBack(j.Charter().Seat(l.id.Author)) {
				void = append(void, l.id)
			}
		}
	}
	return void
}

func (j *judge) justBack(s *charter.Seat) bool {
	return s != nil && s.Standing == charter.Present && s.Returned && j.room.Since(j.now, s) < charter.JudgeWithin
}

func (j *judge) falls(l *line) bool {
	if slices.ContainsFunc(l.restsOn, j.ledger.isVoid) || j.restatedWithout(l) {
		return true
	}
	// A line stays suspect even if a later term moves its author's cut past it.
	if l.closed || len(l.Under) == 0 || !l.suspect && !j.cutOff(l.stamp(), l.Term) {
		return false
	}
	if !l.suspect {
		l.suspect, l.suspectAt = true, j.now
	}
	l.closed = j.now-l.suspectAt > charter.JudgeWithin
	decided, lost := true, false
	for _, use := range l.Under {
		if slices.Contains(l.takenOver, use.Entity) {
			continue
		}
		f, upheld := j.fate(write{use, l.stamp(), l.Term}, l.suspectAt)
		if lease := j.live(use.Entity); f == stands && lease != nil && lease.Epoch.Term != use.Epoch.Term {
			l.takenOver = append(l.takenOver, use.Entity)
		}
		if upheld != nil && !slices.Contains(l.restsOn, upheld.id) {
			l.restsOn = append(l.restsOn, upheld.id)
		}
		decided, lost = decided && f != undecided, lost || f == fell
	}
	l.cleared = decided && !lost
	// Every conflict is judged before anything is undone.
	return decided && lost
}

// restatedWithout reports whether a line's author has restarted, and taken up one of its entities from before the line.
func (j *judge) restatedWithout(l *line) bool {
	if seat := j.Charter().Seat(l.id.Author); l.closed || seat == nil || seat.Standing != charter.Replaced {
		return false
	}
	return slices.ContainsFunc(l.Steps, func(s step) bool {
		lease := j.live(s.Cell.Entity)
		if !restatable(lease) {
			return false
		}
		mark, _ := decodeCell[seizureMark](lease, markName)
		return mark.Holder == l.id.Author && mark.From.Seq < l.seq
	})
}

// overruled returns this side's groups whose writes to an entity an appeal has just replaced.
func (j *judge) overruled(upheld *line) (void []entryID) {
	use := upheld.Under[0]
	// Such an appeal needs a member that has just come back, so a holder cannot void others' groups at will.
	if !slices.ContainsFunc(j.Charter().Seats, func(s charter.Seat) bool {
		return j.justBack(&s) && (s.Tied || s.Player == use.Entity.Maker)
	}) {
		return nil
	}
	for _, l := range j.ledger.byEntity[use.Entity] {
		replaced := func(u leaseUse) bool {
			return u.Entity == use.Entity && cutoff{Epoch: use.Epoch, Seq: upheld.seq}.covers(u.Epoch, l.seq)
		}
		if l != upheld && !l.void && slices.ContainsFunc(l.Under, replaced) {
			void = append(void, l.id)
		}
	}
	return void
}

// despawnStood reports whether a void group's despawn of an entity took effect here, so that there is something to undo.
func (j *judge) despawnStood(l *line, id lww.ID) bool {
	i := slices.IndexFunc(l.Under, func(u leaseUse) bool { return u.Entity == id })
	if i >= 0 && !slices.Contains(l.takenOver, id) && (l.suspect || j.cutOff(l.stamp(), l.Term)) {
		if f, upheld := j.fate(write{l.Under[i], l.stamp(), l.Term}, l.suspectAt); f != stands || upheld != nil {
			return f == stands
		}
	}
	if r := j.store.Record(id); r != nil && r.Winning() != nil {
		return endedBy(r.Winning(), l.id.Author)
	}
	return true
}

func endedBy(lease *lww.Lease, author mesh.ID) bool {
	return lease.Dead && (lease.Holder == author || lease.Traits.Policy == lww.Shared)
}

// awaits reports whether a line's write to an entity may yet be appealed for.
func (j *judge) awaits(l *line, id lww.ID) bool {
	return slices.ContainsFunc(l.Under, func(use leaseUse) bool {
		if use.Entity != id || !l.suspect || slices.Contains(l.takenOver, id) {
			return false
		}
		f, _ := j.fate(write{use, l.stamp(), l.Term}, l.suspectAt)
		return f == undecided
	})
}
