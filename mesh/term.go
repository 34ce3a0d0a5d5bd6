package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// How long the acting host waits before it opens a term without the members that it cannot reach.
const (
	// hostWait lets routes heal around a broken link.
	hostWait = 300 * time.Millisecond
	// successorWait gives a piece of the mesh that has lost the host time to link up with the rest.
	successorWait = 1100 * time.Millisecond
	// A side with no majority waits longer, and the longer the smaller it is. So
	// the larger side has its term first, and a short split cannot end with
	// everyone obeying a host that was on the smaller side.
	minorityWait = 1600 * time.Millisecond
	minoritySpan = 1500 * time.Millisecond
	// A peer back from suspension is more likely the one that was lost.
	wakeWait = 3 * time.Second

	// Sides are weighed once they have been still for calmFor, or at last after weighBy.
	calmFor = 300 * time.Millisecond
	weighBy = 2500 * time.Millisecond
	// A host that has lost stays quiet this long, waiting for the winner's verdict.
	deferFor = 6 * time.Second
)

// office is the acting host's working state. It starts afresh with each term.
type office struct {
	// metAt is when another side came into view, or zero.
	metAt time.Duration
	// weighing holds back new terms until it is known which side stands.
	weighing bool
	// outbid is the term number that this side's verdict must exceed.
	outbid uint32
	// returnedAt is since when a member that is back has been asking for its seat.
	returnedAt time.Duration

	amendedAt time.Duration
	amended   bool
}

// Found starts a new room, with this peer as its host.
func (m *Mesh) Found(now time.Duration) {
	c := &Charter{Room: m.rand.Uint64() | 1, limit: m.cfg.MaxMembers, Lineage: lww.Lineage{}.Extend(lww.Term{Number: 1, Host: m.self.id})}
	c.index()
	m.clock.Found(now, c.Room)
	m.seat(now, c, m.self)
	m.enact(now, c)
}

// enact signs a draft and follows it.
func (m *Mesh) enact(now time.Duration, c *Charter) {
	c.Host = m.self.id
	c.revision++
	c.index()
	if owner := c.Owner(lww.AuthorityDomain); owner != nil && owner.ID == m.self.id {
		c.NoClientSpawns = m.cfg.NoClientSpawns
	}
	c.signed = m.Sign(c.encode(&m.self.identity))
	m.remember(now, c)
	m.adopt(now, c)
	m.law.office.amended, m.law.office.amendedAt = true, now
}

// MayOpenTerm reports whether this peer is the acting host, and the room is
// settled enough for it to decide who has been lost.
func (m *Mesh) MayOpenTerm(now time.Duration) bool {
	c := m.law.charter
	if c == nil || m.law.acting != m.self.id || m.law.office.weighing || m.adverts.leaving || m.err != nil {
		return false
	}
	present, lost := 0, 0
	firstLost, lastLost := now, now-time.Hour
	for _, s := range c.Seats {
		if s.Standing != Present || m.Departed(s.ID) {
			continue
		}
		if present++; !m.Reachable(s.ID) {
			lost++
			at := m.law.firstAt
			if p := m.members[s.ID]; p != nil {
				at = p.lostAt
			}
			firstLost, lastLost = min(firstLost, at), max(lastLost, at)
		}
	}
	if lost == 0 {
		return true
	}
	wait, hostLost := hostWait, !m.Reachable(c.Host)
	switch {
	case 2*lost > present || 2*lost == present && hostLost:
		wait = minorityWait + minoritySpan*time.Duration(2*lost-present)/time.Duration(present)
	case hostLost:
		wait = successorWait
	}
	// Losses that keep coming must not put the term off for ever.
	return now-m.wokeAt >= wakeWait && (now-lastLost >= wait || now-firstLost >= wait+time.Second)
}

// NeedsTerm reports whether the charter is out of date in a way that only a new term can mend.
func (m *Mesh) NeedsTerm() bool {
	c := m.law.charter
	return c.Host != m.self.id || m.law.office.outbid != 0 || slices.ContainsFunc(c.Seats, func(s Seat) bool {
		return s.Standing == Present && !m.Reachable(s.ID) && !m.Departed(s.ID)
	})
}

// NextTerm returns the term that [Mesh.OpenTerm] would open.
func (m *Mesh) NextTerm() lww.Term {
	return lww.Term{Number: min(max(m.law.charter.Term().Number, m.law.office.outbid)+1, maxTerm), Host: m.self.id}
}

// seceded reports whether a member follows a term that does not stand here.
func (m *Mesh) seceded(id ID) bool {
	p := m.members[id]
	if p == nil || p == m.self || p.advert.host == m.law.charter.Host {
		return false
	}
	theirs := m.knownCharter(p.advert.host)
	return theirs != nil && !m.law.charter.Lineage.Stands(theirs.Term())
}

// OpenTerm signs a charter under the next term, in which the members that are
// unreachable or on another side are absent. position gives the length of each log, this peer's own with the
// term's seizures already in it.
func (m *Mesh) OpenTerm(now time.Duration, position func(ID) uint64) {
	c := m.law.charter.draft()
	c.Lineage, c.revision, c.Seal, c.heir = c.Lineage.Extend(m.NextTerm()), 0, position(m.self.id), 0
	if !m.clock.Ready() {
		m.clock.Found(now, c.Room) // Nobody who had the room's time is left.
	}
	for i := range c.Seats {
		if s := &c.Seats[i]; s.Standing == Present && (!m.Reachable(s.ID) || m.seceded(s.ID)) {
			m.stand(now, s, Absent)
			s.Cut = position(s.ID)
		}
	}
	if !c.Present(m.self.id) {
		m.seat(now, c, m.self)
	}
	m.noteDepartures(now, c)
	m.enact(now, c)
}

func (m *Mesh) preside(now time.Duration) {
	m.weigh(now)
	if m.law.charter.Host == m.self.id && m.law.acting == m.self.id {
		m.amend(now)
	}
}

// weigh settles which side's history stands when sides meet. The winner opens a
// term above the others', and a loser follows once it has. Term numbers only
// rise, so two hosts can never swap sides.
func (m *Mesh) weigh(now time.Duration) {
	o, mine := &m.law.office, m.law.charter
	var rivals []*Charter
	unknown := false
	for _, p := range m.routes.reached {
		if p != m.self && p.advert.returning && p.advert.host != mine.Host {
			if c := m.knownCharter(p.advert.host); c == nil {
				unknown = true
			} else if !slices.Contains(rivals, c) {
				rivals = append(rivals, c)
			}
		}
	}
	if o.weighing, o.outbid = false, 0; len(rivals) == 0 && !unknown {
		o.metAt = 0
		return
	}
	if o.metAt == 0 {
		o.metAt = now | 1
	}
	best := mine
	for _, c := range rivals {
		if m.outweighs(c, best) {
			best = c
		}
	}
	// A third side that has yet to link up could outweigh both.
	stillLost := 0
	for _, s := range best.Seats {
		if !s.Standing.Gone() && !m.Reachable(s.ID) {
			stillLost++
		}
	}
	waited := now - o.metAt
	switch {
	case waited < weighBy && (unknown || now-m.law.stirredAt < calmFor || stillLost >= len(m.followers(best))):
		o.weighing = true
	case best == mine:
		for _, c := range rivals {
			unaware := slices.ContainsFunc(m.followers(c), func(id ID) bool { return mine.Present(id) && m.seceded(id) })
			if c.Term().Number >= mine.Term().Number || unaware {
				o.outbid = max(o.outbid, c.Term().Number)
			}
		}
	case best.Term().Number > mine.Term().Number && (!best.Present(m.self.id) || best.Lineage.Stands(mine.Term())):
		m.adopt(now, best)
	default:
		o.weighing = waited < deferFor
	}
}

// outweighs reports whether a's side is larger than b's. Size counts the members
// admitted before the split, and seniority breaks a tie. Both hosts get the same answer.
// Each side is counted in its own charter, so a pretender gains nothing by leaving members out of its one.
func (m *Mesh) outweighs(a, b *Charter) bool {
	aSide, bSide := m.followers(a), m.followers(b)
	weigh := func(c, other *Charter) (forA, forB, senior int) {
		for _, s := range c.before(other) {
			// One that still names a host which has given it up was on a third side.
			if _, on := slices.BinarySearch(aSide, s.ID); on && a.Present(s.ID) {
				forA, senior = forA+1, cmp.Or(senior, 1)
			} else if _, on := slices.BinarySearch(bSide, s.ID); on && b.Present(s.ID) {
				forB, senior = forB+1, cmp.Or(senior, -1)
			}
		}
		return forA, forB, senior
	}
	aBefore, _, seniorInA := weigh(a, b)
	_, bBefore, seniorInB := weigh(b, a)
	return cmp.Or(cmp.Compare(aBefore, bBefore), seniorInA+seniorInB, cmp.Compare(len(aSide), len(bSide)), cmp.Compare(b.Host, a.Host)) > 0
}

// before returns the seats that c had before it parted from another charter: up to the last that they share.
func (c *Charter) before(other *Charter) []Seat {
	for i, s := range slices.Backward(c.Seats) {
		if c.Room == other.Room && other.Seat(s.ID) != nil {
			return c.Seats[:i+1]
		}
	}
	return nil
}

// Beaten returns the histories of other sides that this peer has met lately.
func (m *Mesh) Beaten() (lineages []lww.Lineage) {
	for _, c := range m.law.known {
		if !m.law.charter.Lineage.Stands(c.Term()) && c.Term().Number < m.law.charter.Term().Number && len(c.Seats) > 0 && c.passedOn {
			lineages = append(lineages, c.Lineage)
		}
	}
	return lineages
}
