package mesh

import (
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// A seat is kept this long after its member has gone, and its domain is not reused before.
	quarantine = 10 * time.Minute
	// restartGap is skipped by a player who restarts, past ids that its last run
	// minted and the host never heard of.
	restartGap = 4096
	// Members that are back wait this long for one that does not catch up.
	stragglerWait = 5 * time.Second
	flicker       = time.Second
	// playerDomains are numbered from 1.
	playerDomains = int(lww.PredictedDomain) - 1
)

// Why the host's own requests fail.
var (
	ErrNotHost  = errors.New("this peer is not the host")
	ErrNoMember = errors.New("no such member")
)

func proposedDomain(p lww.Player) lww.Domain { return lww.Domain(1 + uint64(p)%uint64(playerDomains)) }

func (c *Charter) count(standing Standing) (n int) {
	for i := range c.Seats {
		if c.Seats[i].Standing == standing {
			n++
		}
	}
	return n
}

// full reports whether a newcomer must be turned away. One that restarts takes its own place.
func (c *Charter) full(p lww.Player) bool {
	return c.count(Present) >= c.limit &&
		!slices.ContainsFunc(c.Seats, func(s Seat) bool { return s.Player == p && s.Standing == Present })
}

// amend makes the changes that need no new term, in one charter.
func (m *Mesh) amend(now time.Duration) {
	old, o := m.law.charter, &m.law.office
	if o.amended && now-o.amendedAt < 20*time.Millisecond+time.Duration(len(old.Seats))*time.Millisecond {
		return
	}
	var c *Charter
	draft := func() *Charter {
		if c == nil {
			c = old.draft()
		}
		return c
	}
	if slices.ContainsFunc(old.Seats, func(s Seat) bool { return m.nextStanding(now, &s) != s.Standing || m.stale(now, &s) }) {
		m.noteDepartures(now, draft())
	}
	together := m.returnedTogether(now)
	for _, p := range m.routes.reached {
		a, s := &p.advert, old.Seat(p.id)
		switch {
		case s != nil && s.Standing == Present:
			if a.spent && a.domain == s.Domain {
				m.assign(draft(), draft().Seat(p.id), a.domain+1)
			}
		case !m.asksSeat(p) || a.returning && !together:
		case old.count(Present) < MaxMembers && (a.returning || !old.full(p.player)):
			if next := draft(); next.count(Present) < MaxMembers && (a.returning || !next.full(p.player)) {
				m.seat(now, next, p)
			}
		}
	}
	if c == nil && m.rightfulHost(old) == m.self.id && old.heir == 0 {
		return
	}
	if draft().heir = m.rightfulHost(c); c.heir == m.self.id {
		c.heir = 0
	}
	m.enact(now, c)
}

func (m *Mesh) asksSeat(p *member) bool {
	c := m.law.charter
	s := c.Seat(p.id)
	return p.advert.host == m.self.id && p.advert.wantsSeat == c.Term().Number && (s == nil || s.Standing == Absent || s.Standing == Expired)
}

// returnedTogether reports whether those who are back may be seated. They wait
// for each other: one that was seated early could be given an entity which
// another, still linked to it, holds under a lease that it has yet to hear is void.
func (m *Mesh) returnedTogether(now time.Duration) bool {
	o, asking, behind := &m.law.office, false, false
	for _, p := range m.roster {
		// Routes flicker while two meshes become one.
		if near := p.reachable || now-p.lostAt < flicker && !p.advert.left; near && p.advert.returning && !m.law.charter.Present(p.id) {
			asking, behind = asking || m.asksSeat(p), behind || !m.asksSeat(p)
		}
	}
	if !asking || o.returnedAt == 0 {
		o.returnedAt = now | 1
	}
	return !behind || now-o.returnedAt > stragglerWait
}

// rightfulHost is the named member, or else the earliest admitted, of those present and reachable.
func (m *Mesh) rightfulHost(c *Charter) ID {
	if c.Present(c.named) && m.Reachable(c.named) {
		return c.named
	}
	for _, s := range c.Seats {
		if s.Standing == Present && m.Reachable(s.ID) {
			return s.ID
		}
	}
	return m.self.id
}

func (m *Mesh) stand(now time.Duration, s *Seat, standing Standing) {
	s.Standing, s.since = standing, (m.clock.Now(now) + time.Second - 1).Truncate(time.Second)
}

func (m *Mesh) nextStanding(now time.Duration, s *Seat) Standing {
	switch {
	case s.Standing <= Expired && s.ID != m.self.id && m.Departed(s.ID):
		return Left
	case s.Standing == Absent && m.clock.Now(now)-s.since >= m.cfg.DropAfter:
		return Expired
	}
	return s.Standing
}

func (m *Mesh) stale(now time.Duration, s *Seat) bool {
	return s.Standing.Gone() && m.clock.Now(now)-s.since >= quarantine
}

func (m *Mesh) noteDepartures(now time.Duration, c *Charter) {
	c.Seats = slices.DeleteFunc(c.Seats, func(s Seat) bool { return m.stale(now, &s) })
	for i := range c.Seats {
		if s, next := &c.Seats[i], m.nextStanding(now, &c.Seats[i]); next != s.Standing {
			m.stand(now, s, next)
		}
	}
	c.index()
}

// seat makes a peer present in a draft: in the seat that it had, or in a new one.
func (m *Mesh) seat(now time.Duration, c *Charter, p *member) {
	defer c.index()
	s := Seat{ID: p.id, Player: p.player, Domain: p.advert.domain}
	var previous *Seat
	for i := range c.Seats {
		if other := &c.Seats[i]; other.Player == p.player && other.ID != p.id {
			if previous = other; other.Standing <= Expired {
				m.stand(now, other, Replaced)
			}
		}
	}
	if had := c.Seat(p.id); had != nil {
		had.Standing, had.Cut = Present, 0
		return
	}
	mayRule := p.advert.authority && (p == m.self || m.cfg.AcceptAuthority)
	switch {
	case p.advert.returning:
		// It brings entities from elsewhere, so it keeps minting where it did, under another name if need be.
		if s.Domain == lww.AuthorityDomain && !mayRule || m.handler.Occupied(s.Domain, p.player) || c.taken(p.player)[c.Shown(p.player, s.Domain)] {
			m.rename(c, mint{p.player, s.Domain})
		}
	case previous != nil && max(m.handler.Minted(previous.Domain), previous.First) < lww.MaxCounter/2:
		s.Domain, s.First = previous.Domain, max(m.handler.Minted(previous.Domain), previous.First)+restartGap
	case mayRule && c.Owner(lww.AuthorityDomain) == nil:
		s.Domain = lww.AuthorityDomain
		if minted := m.handler.Minted(s.Domain); minted > 0 {
			s.First = min(minted+restartGap, lww.MaxCounter)
		}
	default:
		m.assign(c, &s, s.Domain)
	}
	if s.Domain == lww.AuthorityDomain && c.Shown(p.player, s.Domain) == s.Domain {
		c.named = p.id
	} else if p.advert.authority && !p.advert.returning {
		m.stand(now, &s, Left) // The seat tells it that it is refused. Nobody should wait for it.
	}
	if len(c.Seats) >= maxSeats {
		oldest := slices.IndexFunc(c.Seats, func(s Seat) bool { return s.Standing != Present })
		c.Seats = slices.Delete(c.Seats, oldest, oldest+1)
	}
	c.Seats = append(c.Seats, s)
}

// taken returns the domains that players other than p have, or had lately.
func (c *Charter) taken(p lww.Player) map[lww.Domain]bool {
	taken := map[lww.Domain]bool{}
	for _, s := range c.Seats {
		if s.Player != p {
			taken[c.Shown(s.Player, s.Domain)] = true
		}
	}
	for _, r := range c.renames {
		if r.player != p {
			taken[r.to] = true
		}
	}
	return taken
}

// freeDomain returns the first domain from wish on that was never used, or else
// the least used that nobody has, and the highest counter in it.
func (m *Mesh) freeDomain(c *Charter, wish lww.Domain) (best lww.Domain, minted uint32) {
	taken := c.taken(0)
	minted = lww.MaxCounter
	for i := range playerDomains {
		d := lww.Domain(1 + (int(wish)+playerDomains-1+i)%playerDomains)
		if taken[d] {
			continue
		}
		if used := m.handler.Minted(d); best == 0 || used < minted {
			if best, minted = d, used; used == 0 {
				break
			}
		}
	}
	return best, minted
}

// assign gives a seat a free domain, whose counter carries on.
func (m *Mesh) assign(c *Charter, s *Seat, wish lww.Domain) {
	d, minted := m.freeDomain(c, wish)
	if minted > lww.MaxCounter/4*3 {
		// Every free domain is spent, or a member has spawned to make it look so. Ids that still live are renamed.
		minted = 0
	}
	s.Domain, s.First = d, minted+1
}

func (m *Mesh) rename(c *Charter, from mint) {
	to, _ := m.freeDomain(c, proposedDomain(from.player))
	c.renames = slices.DeleteFunc(c.renames, func(r rename) bool { return r.mint == from })
	c.renames = append(c.renames[max(0, len(c.renames)+1-maxRenames):], rename{from, to})
}

// decree has the host change its charter at once.
func (m *Mesh) decree(now time.Duration, change func(c *Charter) error) error {
	if c := m.law.charter; c == nil || c.Host != m.self.id || m.law.acting != m.self.id {
		return ErrNotHost
	}
	c := m.law.charter.draft()
	if err := change(c); err != nil {
		return err
	}
	m.enact(now, c)
	return nil
}

// Rename has the host show a player's entities in one domain under a free one.
func (m *Mesh) Rename(now time.Duration, p lww.Player, d lww.Domain) error {
	return m.decree(now, func(c *Charter) error {
		m.rename(c, mint{p, d})
		return nil
	})
}

// PassHost has the host name its successor, who stays host while it can be reached.
func (m *Mesh) PassHost(now time.Duration, to ID) error {
	return m.decree(now, func(c *Charter) error {
		if !c.Present(to) || !m.Reachable(to) {
			return ErrNoMember
		}
		if c.named = to; to != m.self.id {
			c.heir = to
		}
		return nil
	})
}

// Kick has the host put a member out. A ban keeps its key out too.
func (m *Mesh) Kick(now time.Duration, id ID, ban bool) error {
	return m.decree(now, func(c *Charter) error {
		s := c.Seat(id)
		if s == nil || s.Standing > Expired || id == m.self.id {
			return ErrNoMember
		}
		if m.stand(now, s, Kicked); ban {
			c.banned = append(c.banned[max(0, len(c.banned)+1-maxBanned):], s.Player)
		}
		return nil
	})
}
