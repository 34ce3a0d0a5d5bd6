package charter

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// maxSides bounds the hosts whose newest charters are kept.
	maxSides = 16
	// A charter that nobody reachable follows is forgotten after this long.
	forgetSideAfter = 20 * time.Second
	// maxTermLeap keeps a pretender from using up the term numbers.
	maxTermLeap = 4096
)

// side is the newest charter of one host.
type side struct {
	charter *Charter
	// followedAt is when someone reachable last followed it. announced is set once the mesh has been asked to pass it on.
	followedAt time.Duration
	announced  bool
}

// sides has those heard of lately, this peer's own too.
type sides []*side

func (ss sides) of(host ID) *side {
	for _, s := range ss {
		if s.charter.Host == host {
			return s
		}
	}
	return nil
}

// Known returns the newest charter that a host has signed, or nil.
func (m *Machine) Known(host ID) *Charter {
	if s := m.sides.of(host); s != nil {
		return s.charter
	}
	return nil
}

// Wants reports whether a charter would be news, and so is worth checking.
func (m *Machine) Wants(host ID, e Edition) bool {
	known := m.Known(host)
	leaps := m.charter != nil && m.stance.Returning && e.Term > m.charter.Term().Number+maxTermLeap
	return host != m.cfg.Self && !leaps && (known == nil || e.After(known.Edition()))
}

// Learn takes in a charter whose signature has been checked. Call Advance afterwards.
func (m *Machine) Learn(now time.Duration, c *Charter) {
	if !m.Wants(c.Host, c.Edition()) {
		return
	}
	if m.charter == nil && m.banned(c) || m.kickedUnawares(c) {
		m.fail(ErrKicked) // It is shown no adverts, so it would never come to follow this charter.
	}
	m.remember(now, c)
}

func (m *Machine) remember(now time.Duration, c *Charter) {
	others := slices.DeleteFunc(slices.Clone(m.sides), func(s *side) bool { return s.charter.Host == c.Host })
	if len(others) >= maxSides {
		weakest := slices.MinFunc(others, func(a, b *side) int { return len(m.followers(a.charter)) - len(m.followers(b.charter)) })
		others = slices.DeleteFunc(others, func(s *side) bool { return s == weakest })
	}
	others = append(others, &side{charter: c, followedAt: now})
	m.sides = others
}

// credible reports whether a peer is known to be real. One with a seat here was proved when it was given it.
func (m *Machine) credible(p *Peer) bool {
	return p.Proved || m.stance.Returning && m.charter.Seat(p.ID) != nil
}

// followers returns the credible, reachable peers that are on a charter's side, in id order.
func (m *Machine) followers(c *Charter) (ids []ID) {
	for p := range m.peers.reached {
		if p.Host == c.Host && m.credible(p) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// followed reports whether any reachable peer says that it follows a charter.
func (m *Machine) followed(c *Charter) bool {
	for p := range m.peers.reached {
		if p.Host == c.Host {
			return true
		}
	}
	return false
}

func (m *Machine) follow(now time.Duration) {
	for _, s := range m.sides {
		if m.charter != nil {
			m.findActing(now)
		}
		followed := s.charter == m.charter || m.followed(s.charter)
		if followed {
			s.followedAt = now
		}
		if followed || m.peers.reachable(s.charter.Host) {
			m.announce(s)
		}
		if s.charter != m.charter && s.announced && m.obeys(s.charter) {
			m.adopt(now, s.charter)
		}
	}
	m.sides = slices.DeleteFunc(m.sides, func(s *side) bool { return now-s.followedAt > forgetSideAfter })
	m.apply()
}

func (m *Machine) announce(s *side) {
	if !s.announced {
		s.announced, m.outbox.Charters = true, append(m.outbox.Charters, s.charter)
	}
}

// obeys reports whether to follow a charter on its signer's word. A member
// follows its host, and whomever its host has come to follow; so a pretender can
// sign what it likes, and only the host weighs it against its own side.
func (m *Machine) obeys(c *Charter) bool {
	mine := m.charter
	switch {
	case mine == nil:
		return true
	case c.Host == mine.Host:
		return c.Edition().After(mine.Edition())
	case !m.stance.Returning && m.attracts(c, mine) && !m.superseded(c):
		return true // A newcomer has no history to lose.
	case c.Term().Number <= mine.Term().Number || m.acting == m.cfg.Self:
		return false
	}
	return c.Host == m.acting || m.peers.byID[m.acting].Host == c.Host
}

// attracts reports whether a newcomer would rather join one side than another. It goes to the
// larger, unless that has only other newcomers, and so nobody who could give it the world.
func (m *Machine) attracts(c, other *Charter) bool {
	seated := func(id ID) bool { return m.peers.byID[id].Returning }
	these, those := m.followers(c), m.followers(other)
	if lives := slices.ContainsFunc(these, seated); lives != slices.ContainsFunc(those, seated) {
		return lives
	}
	return len(these) > len(those)
}

// superseded reports whether a charter's host has come to follow another; or has handed over or
// been lost, and this peer follows what came next. Its followers' adverts may be slow to say so.
func (m *Machine) superseded(c *Charter) bool {
	host := m.peers.byID[c.Host]
	ended := c.successor == m.charter.Host || !m.peers.reachable(c.Host)
	return host != nil && host.Host != c.Host || ended && m.charter.Lineage.Stands(c.Term())
}

func (m *Machine) adopt(now time.Duration, c *Charter) {
	old := m.charter
	m.charter = c
	m.version++
	if old == nil {
		m.joinedAt = now
	}
	if old == nil || old.Term() != c.Term() {
		m.stirredAt, m.tenure = now, tenure{}
	}
	m.catchUp.notice(m.cfg.Self, old, c)
	m.checkWelcome(c)
	if s := c.Seat(m.cfg.Self); s != nil && s.Standing == Present {
		m.stance.Spent = m.stance.Spent && s.Domain == m.stance.Domain
		m.stance.Returning, m.stance.Domain = true, s.Domain
	}
	m.restate()
	m.findActing(now)
	m.announce(m.sides.of(c.Host))
}

func (m *Machine) findActing(now time.Duration) {
	if acting := m.firstInLine(); acting != m.acting {
		m.acting, m.actingAt, m.tenure, m.stirredAt = acting, now, tenure{}, now
		m.applicants = nil
	}
}

// firstInLine returns the charter's successor, else its signer, else the earliest admitted member that can be reached.
func (m *Machine) firstInLine() ID {
	c := m.charter
	usable := func(id ID) bool { return m.peers.reachable(id) && !m.peers.departed(id) }
	for _, id := range [...]ID{c.successor, c.Host, c.named} {
		// One that is absent may lead a side of its own, and would never act for this one.
		if usable(id) && c.Present(id) {
			return id
		}
	}
	// If all who were present are lost, the absent must do; and then anyone who has ever had a seat.
	for _, standing := range [...]Standing{Present, Absent, Expired} {
		for _, s := range c.Seats {
			if s.Standing == standing && usable(s.ID) {
				return s.ID
			}
		}
	}
	var anyone ID
	for p := range m.peers.reached {
		if p.Host == c.Host && p.Returning {
			return p.ID
		}
		if anyone == 0 {
			anyone = p.ID
		}
	}
	return anyone
}

// Spent asks the host for another domain, because this peer's is running out.
func (m *Machine) Spent() {
	m.stance.Spent = true
	m.restate()
}

// Beaten returns the charters of other sides that have lately lost to this one.
func (m *Machine) Beaten() (beaten []*Charter) {
	for _, s := range m.sides {
		if t := s.charter.Term(); s.announced && !m.charter.Lineage.Stands(t) && t.Number < m.charter.Term().Number {
			beaten = append(beaten, s.charter)
		}
	}
	return beaten
}

// Unproved returns the reachable peers whose proof this one is waiting for:
// those that ask it for a seat, and those that would add weight to another side.
func (m *Machine) Unproved() (ids []ID) {
	judging := m.acting == m.cfg.Self || !m.stance.Returning && len(m.sides) > 1
	if m.charter == nil || !judging {
		return nil
	}
	for p := range m.peers.reached {
		if !m.credible(p) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// NextTerm returns the term that this peer would open now.
func (m *Machine) NextTerm() lww.Term {
	return lww.Term{Number: min(max(m.charter.Term().Number, m.tenure.outbid)+1, maxTerm), Host: m.cfg.Self}
}
