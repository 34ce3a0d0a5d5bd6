package charter

import (
	"cmp"
	"slices"
	"time"
)

const (
	// Sides are weighed once they have been still for calmFor, or at last after weighBy.
	calmFor = 300 * time.Millisecond
	weighBy = 2500 * time.Millisecond
	// A host that has lost stays quiet this long, waiting for the winner's verdict.
	deferFor = 6 * time.Second
	// A room younger than this yields to an older one, whatever their sizes.
	establishedAfter = 15 * time.Second
)

// weigh settles which side's history stands when sides meet. The winner opens a
// term above the others', and a loser follows once it has. Term numbers only
// rise, so two hosts can never swap sides.
func (m *Machine) weigh(now time.Duration) {
	t := &m.tenure
	rivals, unsure := m.rivals()
	t.weighing, t.outbid = false, 0
	if len(rivals) == 0 && !unsure {
		t.meeting = false
		return
	}
	if !t.meeting {
		t.meeting, t.metAt = true, now
	}
	m.remind(now, t.metAt)
	mine := m.contender(m.charter)
	if !m.charter.meeting {
		mine.age = m.age(now)
	}
	// Two rooms judge by the ages that both have signed for this meeting. One whose host
	// has died may be slow to sign, and must not be taken for newly founded meanwhile.
	unsure = unsure || slices.ContainsFunc(rivals, func(c *Charter) bool { return c.Room != mine.Room && (!c.meeting || !mine.meeting) })
	rivals = slices.DeleteFunc(rivals, func(c *Charter) bool { return c.Room != mine.Room && !c.meeting })
	best := mine
	for _, c := range rivals {
		rival := m.contender(c)
		if c.Room == mine.Room {
			rival.age = mine.age
		}
		if rival.outweighs(best) {
			best = rival
		}
	}
	// A third side that has yet to link up could outweigh both.
	stillLost := 0
	for _, s := range best.Seats {
		if !s.Standing.Gone() && !m.peers.reachable(s.ID) {
			stillLost++
		}
	}
	waited := now - t.metAt
	switch {
	case waited < weighBy && (unsure || now-m.stirredAt < calmFor || stillLost >= len(best.members)):
		t.weighing = true
	case best.Charter == mine.Charter:
		for _, c := range rivals {
			// A member that is present here, and follows a void term, must be told by a term of its own.
			unaware := slices.ContainsFunc(m.followers(c), func(id ID) bool { return mine.Present(id) && m.seceded(id) })
			if c.Term().Number >= mine.Term().Number || unaware {
				t.outbid = max(t.outbid, c.Term().Number)
			}
		}
	case best.Term().Number > mine.Term().Number && (!best.Present(m.cfg.Self) || best.Lineage.Stands(mine.Term())):
		m.adopt(now, best.Charter)
	default:
		t.weighing = waited < deferFor
	}
}

// rivals returns the charters of the other sides in view. It reports unsure if
// one has not arrived yet, or if some who follow one have yet to be proved.
func (m *Machine) rivals() (rivals []*Charter, unsure bool) {
	unproved := false
	for p := range m.peers.reached {
		if !p.Returning || p.Host == m.charter.Host {
			continue
		}
		switch c := m.Known(p.Host); {
		case !m.credible(p):
			unproved = true
		case c == nil:
			unsure = true
		case !slices.Contains(rivals, c):
			rivals = append(rivals, c)
		}
	}
	return rivals, unsure || unproved && len(rivals) > 0
}

// contender is a side as it is weighed.
type contender struct {
	*Charter
	// members are its credible followers, in id order.
	members []ID
	age     time.Duration
}

func (m *Machine) contender(c *Charter) contender { return contender{c, m.followers(c), c.age} }

// counts reports whether both a member and this side's host say that it is on this side.
// Otherwise a member of a third side, still naming its old host, would add weight here.
func (a contender) counts(id ID) bool {
	_, follows := slices.BinarySearch(a.members, id)
	return follows && a.Present(id)
}

// outweighs reports whether a's history stands over b's. Both hosts get the same answer.
func (a contender) outweighs(b contender) bool {
	size, host := cmp.Compare(len(a.members), len(b.members)), cmp.Compare(b.Host, a.Host)
	if a.Room == b.Room {
		// Each side is counted in its own charter, so a pretender gains nothing by leaving members out of its one.
		aSize, aSenior := a.veterans(b)
		bSize, bSenior := b.veterans(a)
		return cmp.Or(cmp.Compare(aSize, bSize), aSenior-bSenior, size, host) > 0
	}
	age := cmp.Compare(a.age, b.age)
	if min(a.age, b.age) < establishedAfter {
		return cmp.Or(a.liveness(b), age, size, host) > 0
	}
	return cmp.Or(a.liveness(b), size, age, host) > 0
}

// veterans counts a's members that were admitted before it parted from b. senior
// is 1 if the earliest admitted of either side's is a's, and -1 if it is b's.
func (a contender) veterans(b contender) (size, senior int) {
	shared, rival := 0, a.Seat(b.Host)
	// A charter that no other member follows may be a pretender's, which leaves out all who came after it. a's own says when it went.
	unvouched := rival != nil && !slices.ContainsFunc(b.members, func(id ID) bool { return id != b.Host && a.Seat(id) != nil })
	for i, s := range a.Seats {
		if b.Seat(s.ID) != nil || unvouched && (rival.Standing == Present || s.admitted < rival.Lost) {
			shared = i + 1
		}
	}
	for _, s := range a.Seats[:shared] {
		if a.counts(s.ID) {
			size, senior = size+1, cmp.Or(senior, 1)
		} else if b.counts(s.ID) {
			senior = cmp.Or(senior, -1)
		}
	}
	return size, senior
}

// liveness is positive if b is only a save of a's world, which nobody has joined since it was loaded.
// The live world must stand over such a copy, or its dead would come back.
func (a contender) liveness(b contender) int {
	aCopy, bCopy := a.Generation > 0 && len(a.Seats) == 1, b.Generation > 0 && len(b.Seats) == 1
	switch {
	case a.World != b.World || !aCopy && !bCopy:
		return 0
	case !aCopy:
		return 1
	case !bCopy:
		return -1
	}
	// Either may be the live one. A save's clock is behind that of the world that it came from.
	return cmp.Compare(a.founded+a.age, b.founded+b.age)
}

// age returns the room's. A peer that does not have the room's time can only go by what was last signed.
func (m *Machine) age(now time.Duration) time.Duration {
	if m.timeless {
		return m.charter.age
	}
	return max(now+m.skew-m.charter.founded, 0).Truncate(time.Millisecond)
}

func (m *Machine) seesAnotherRoom() bool {
	return slices.ContainsFunc(m.sides, func(s *side) bool { return s.charter.Room != m.charter.Room && m.followed(s.charter) })
}

// ageOutdated reports whether a charter fails to give the room's age to another room that is in view, or gives it with none in view.
func (m *Machine) ageOutdated(now time.Duration, c *Charter) bool {
	meeting := m.seesAnotherRoom()
	return meeting != c.meeting || meeting && m.age(now)-c.age > 2*deferFor
}

// stateAge puts the room's age in a draft. It then stays as it is through a
// meeting, or each host in turn would find itself the older by a moment.
func (m *Machine) stateAge(now time.Duration, c *Charter) {
	if m.charter != nil && m.ageOutdated(now, c) {
		c.meeting = m.seesAnotherRoom()
		c.age = m.age(now)
	}
}
