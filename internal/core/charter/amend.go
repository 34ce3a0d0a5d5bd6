package charter

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// Members that are back wait this long for one that does not catch up.
	stragglerWait = 5 * time.Second
	// Routes flicker for up to this long while two meshes become one.
	flicker = time.Second
	// hearing is long enough for two sides to be weighed, and for the loser to follow.
	hearing = weighBy + deferFor
)

// amend makes the changes that need no new term, in one charter.
func (m *Machine) amend(now time.Duration) {
	if now < m.tenure.amendAt {
		return
	}
	old := m.charter
	c := old
	draft := func() *Charter {
		if c == old {
			c = old.draft()
		}
		return c
	}
	if slices.ContainsFunc(old.Seats, func(s Seat) bool { return m.nextStanding(now, &s) != s.Standing || s.forgotten(now+m.skew) }) {
		m.noteDepartures(now, draft())
	}
	for _, s := range old.Seats {
		if s.unheard && m.heardOut(now, s.ID) {
			draft().Seat(s.ID).unheard = false
		}
	}
	together := m.returnedTogether(now)
	for p := range m.peers.reached {
		switch s := old.Seat(p.ID); {
		case s != nil && s.Standing == Present:
			if p.Spent && p.Domain == s.Domain {
				domains{draft(), m.replica}.assign(draft().Seat(p.ID), p.Domain+1)
			}
			if s.Subject == "" && p.Subject != "" {
				draft().Seat(p.ID).Subject = p.Subject
			}
		case m.asksSeat(p) && (together || !p.Returning) && m.admits(c, p):
			m.seat(now, draft(), p)
		}
	}
	if c != old {
		c.markTie(old)
	}
	successor := m.rightfulHost(c)
	if successor == m.cfg.Self {
		successor = 0
	}
	if c != old || successor != old.successor || m.ageOutdated(now, c) {
		draft().successor = successor
		m.enact(now, c)
	}
}

// heardOut reports whether a member that was kicked while away has had its hearing.
func (m *Machine) heardOut(now time.Duration, id ID) bool {
	at, seen := m.heardAt[id]
	if !seen && m.peers.reachable(id) {
		m.heardAt[id] = now
	}
	return seen && now-at >= hearing
}

func (m *Machine) asksSeat(p *Peer) bool {
	s := m.charter.Seat(p.ID)
	return p.Host == m.cfg.Self && p.WantsSeat == m.charter.Term().Number && (s == nil || s.Standing.Away())
}

// returnedTogether reports whether those who are back may be seated. They wait
// for each other: one that was seated early could be given an entity which
// another, still linked to it, holds under a lease that it has yet to hear is void.
func (m *Machine) returnedTogether(now time.Duration) bool {
	t, asking, behind := &m.tenure, false, false
	for _, p := range m.peers.all {
		near := p.Reachable || now-p.changedAt < flicker && !p.Left
		if s := m.charter.Seat(p.ID); near && p.Returning && (s == nil || s.Standing != Present && !s.unheard) && m.credible(&p.Peer) {
			asking, behind = asking || m.asksSeat(&p.Peer), behind || !m.asksSeat(&p.Peer)
		}
	}
	if !asking || !t.returning {
		t.returning, t.returnedAt = asking, now
	}
	return !behind || now-t.returnedAt > stragglerWait
}

// markTie marks the members that a draft seats again, if they are as many as those who stayed.
func (c *Charter) markTie(old *Charter) {
	var back []*Seat
	var split uint32
	for i := range c.Seats {
		if s := &c.Seats[i]; s.Standing == Present && old.Seat(s.ID) != nil && !old.Present(s.ID) {
			back, split = append(back, s), max(split, s.Lost)
		}
	}
	stayed := 0
	for _, s := range old.Seats {
		if s.Standing == Present && s.admitted < split {
			stayed++
		}
	}
	for _, s := range back {
		s.Tied = len(back) >= stayed
	}
}

// rightfulHost is the member that the game named. Failing that it is the earliest
// admitted that can be reached, passing over those on a thin uplink if any is not.
func (m *Machine) rightfulHost(c *Charter) ID {
	if c.Present(c.named) && m.peers.reachable(c.named) {
		return c.named
	}
	for _, thin := range [...]bool{false, true} {
		for _, s := range c.Seats {
			if s.Standing == Present && m.peers.reachable(s.ID) && m.peers.byID[s.ID].Thin == thin {
				return s.ID
			}
		}
	}
	return m.cfg.Self
}

func (m *Machine) nextStanding(now time.Duration, s *Seat) Standing {
	switch {
	case s.Standing <= Expired && s.ID != m.cfg.Self && m.peers.departed(s.ID):
		return Left
	case s.Standing == Absent && now+m.skew-s.Since >= m.cfg.DropAfter:
		return Expired
	}
	return s.Standing
}

func (m *Machine) noteDepartures(now time.Duration, c *Charter) {
	c.Seats = slices.DeleteFunc(c.Seats, func(s Seat) bool { return s.forgotten(now + m.skew) })
	for i := range c.Seats {
		if s, next := &c.Seats[i], m.nextStanding(now, &c.Seats[i]); next != s.Standing {
			s.stand(next, now+m.skew)
		}
	}
	c.index()
}

// seat makes a peer present in a draft: in the seat that it had, or in a new one.
func (m *Machine) seat(now time.Duration, c *Charter, p *Peer) {
	defer c.index()
	for i := range c.Seats {
		if earlier := &c.Seats[i]; earlier.Player == p.Player && earlier.ID != p.ID && earlier.Standing <= Expired {
			earlier.stand(Replaced, now+m.skew)
		}
	}
	if had := c.Seat(p.ID); had != nil {
		had.stand(Present, now+m.skew)
		had.Returned = true
		return
	}
	s := Seat{ID: p.ID, Player: p.Player, Subject: p.Subject, Domain: p.Domain, Returned: p.Returning, admitted: c.Term().Number}
	m.chooseDomain(domains{c, m.replica}, &s, p)
	if s.Domain == lww.AuthorityDomain && c.Shown(p.Player, s.Domain) == s.Domain {
		c.named = p.ID
	} else if p.Authority && !p.Returning {
		s.stand(Left, now+m.skew) // The seat tells it that it is refused. Nobody should wait for it.
	}
	if len(c.Seats) >= maxSeats {
		oldest := slices.IndexFunc(c.Seats, func(s Seat) bool { return s.Standing.Gone() })
		c.Seats = slices.Delete(c.Seats, oldest, oldest+1)
	}
	c.Seats = append(c.Seats, s)
}

func (m *Machine) chooseDomain(c domains, s *Seat, p *Peer) {
	mayRule := p.Authority && (p.ID == m.cfg.Self || m.cfg.AcceptAuthority)
	switch {
	case p.Returning:
		// It brings entities from elsewhere, so it keeps minting where it did, under another name if need be.
		if s.Domain == lww.AuthorityDomain && !mayRule || m.replica.Occupied(s.Domain, p.Player) || c.taken(p.Player)[c.Shown(p.Player, s.Domain)] {
			c.rename(Mint{p.Player, s.Domain})
		}
		// If it comes from a save, an earlier run of its may have minted on here since.
		if !m.replica.Occupied(s.Domain, p.Player) {
			s.First = min(c.minted(s.Domain)+1, lww.MaxCounter)
		}
	case mayRule && c.Owner(lww.AuthorityDomain) == nil:
		s.Domain, s.First = lww.AuthorityDomain, scattered(s.ID)+1
		if minted := c.minted(s.Domain); minted > 0 {
			s.First = min(minted+restartGap, lww.MaxCounter)
		}
	case !c.resume(s):
		c.assign(s, s.Domain)
	}
}
