package mesh

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

const (
	// A charter this small is flooded. A larger one goes down its host's tree, and the other links get news of it.
	smallCharter = 600
	// maxCharters bounds the hosts whose newest charters are kept.
	maxCharters     = 16
	forgetCharterIn = 20 * time.Second
	// maxTermLeap keeps a pretender from using up the term numbers.
	maxTermLeap = 4096
)

// law is this peer's side of the charter: which one it follows, and what it asks of the host.
type law struct {
	charter *Charter
	// known has the newest charter of each host heard of lately, the followed one too.
	known   []*Charter
	version uint64
	acting  ID

	// firstAt is when this peer first had a charter. stirredAt is when the sides last changed.
	firstAt, stirredAt time.Duration
	// seated is set once this peer has had a seat, in any room.
	seated bool
	// caughtUp is the term with which the layers above have caught up.
	caughtUp lww.Term
	domain   lww.Domain
	spent    bool

	office office
}

// Charter returns the charter that this peer follows, or nil before it has found a room.
func (m *Mesh) Charter() *Charter { return m.law.charter }

// Acting returns the peer that should be host now: the charter's heir, else its
// signer, else the earliest admitted member that can be reached.
func (m *Mesh) Acting() ID { return m.law.acting }

func (m *Mesh) findActing() ID {
	c := m.law.charter
	usable := func(id ID) bool { return m.Reachable(id) && !m.Departed(id) }
	for _, id := range []ID{c.heir, c.Host, c.named} {
		if usable(id) {
			return id
		}
	}
	// If all who were present are lost, the absent must do; and then anyone who has ever had a seat.
	for _, standing := range []Standing{Present, Absent, Expired} {
		for _, s := range c.Seats {
			if s.Standing == standing && usable(s.ID) {
				return s.ID
			}
		}
	}
	for _, p := range m.routes.reached {
		if p.advert.host == c.Host && (p.advert.returning || p == m.self && m.law.seated) {
			return p.id
		}
	}
	return m.routes.reached[0].id
}

// CaughtUp records that this peer knows all the seizures of a term. Only then
// may it be present in it, so no two present members disagree on a holder.
func (m *Mesh) CaughtUp(now time.Duration, t lww.Term) {
	m.law.caughtUp = t
	m.syncAdvert(now)
}

// Spent asks the host for another domain, because this peer's is running out.
func (m *Mesh) Spent(now time.Duration) {
	if !m.law.spent {
		m.law.spent = true
		m.readvertise(now, true)
	}
}

func (m *Mesh) wantsSeat() uint32 {
	if c := m.law.charter; c != nil && !c.Present(m.self.id) && m.law.caughtUp == c.Term() {
		return c.Term().Number
	}
	return 0
}

func (m *Mesh) syncAdvert(now time.Duration) {
	a := &m.self.advert
	if wants := m.wantsSeat(); a.host != m.law.charter.Host || wants != 0 && wants != a.wantsSeat {
		m.readvertise(now, true)
	}
}

func (m *Mesh) knownCharter(host ID) *Charter {
	for _, c := range m.law.known {
		if c.Host == host {
			return c
		}
	}
	return nil
}

func (m *Mesh) onCharter(now time.Duration, via *conn, msg []byte) error {
	_, r := wire.Open(Unsigned(msg))
	host, e := readIdentity(&r), readEdition(&r)
	id := host.ID()
	if old := m.knownCharter(id); old != nil && !e.after(old.edition()) || id == m.self.id {
		return r.Err()
	}
	c, err := decodeCharter(&r, id, e)
	if err != nil || !m.Verify(&host, msg) {
		return wire.ErrMalformed
	}
	if mine := m.law.charter; mine != nil && m.law.seated && e.term > mine.Term().Number+maxTermLeap {
		return nil
	}
	if m.law.charter == nil && slices.Contains(c.banned, m.self.player) {
		m.fail(ErrKicked) // It is shown no adverts, so it would never come to follow this charter.
	}
	c.signed = bytes.Clone(msg)
	m.remember(now, c)
	m.passOn(now, c, via)
	m.govern(now)
	return nil
}

func (m *Mesh) remember(now time.Duration, c *Charter) {
	c.heardAt = now
	known := slices.DeleteFunc(slices.Clone(m.law.known), func(old *Charter) bool { return old.Host == c.Host })
	if len(known) >= maxCharters {
		weakest := slices.MinFunc(known, func(a, b *Charter) int { return len(m.followers(a)) - len(m.followers(b)) })
		known = slices.DeleteFunc(known, func(old *Charter) bool { return old == weakest })
	}
	known = append(known, c)
	m.law.known = known
}

// followers returns the reachable peers that are on a charter's side.
func (m *Mesh) followers(c *Charter) (ids []ID) {
	for _, p := range m.routes.reached {
		if p == m.self && m.law.charter != nil && m.law.charter.Host == c.Host || p != m.self && p.advert.host == c.Host {
			ids = append(ids, p.id)
		}
	}
	return ids
}

// matters reports whether anyone reachable signed or follows a charter.
func (m *Mesh) matters(c *Charter) bool {
	return c == m.law.charter || m.Reachable(c.Host) || len(m.followers(c)) > 0
}

// passOn tells the neighbours of a charter, once it matters.
func (m *Mesh) passOn(now time.Duration, c *Charter, via *conn) {
	if c.passedOn || !m.matters(c) {
		return
	}
	c.passedOn = true
	host := m.members[c.Host]
	for _, l := range m.links {
		if l.up() && l.role.backbone && l != via && l.peer != host {
			flood := len(c.signed) <= smallCharter && m.cfg.Topology == Partial
			m.tellCharter(now, l, c, flood || host != nil && m.feeds(l, host))
		}
	}
}

func (m *Mesh) tellCharter(now time.Duration, to *conn, c *Charter, whole bool) {
	if whole {
		m.queue(now, to, c.signed, control)
		return
	}
	news := c.edition().encode(wire.Start(wire.CharterNews).Uint64(uint64(c.Host)))
	m.queue(now, to, news, Delivery{Lane: Background, Reliable: true, Patience: 200 * time.Millisecond})
}

func (m *Mesh) onCharterNews(now time.Duration, via *conn, t wire.Type, r wire.Reader) error {
	host, e := ID(r.Uint64()), readEdition(&r)
	switch c := m.knownCharter(host); {
	case r.End() != nil:
	case t == wire.CharterAsk && c != nil && via.Queued(Normal) < len(c.signed):
		m.tellCharter(now, via, c, true)
	case t == wire.CharterNews && (c == nil || e.after(c.edition())):
		m.queue(now, via, e.encode(wire.Start(wire.CharterAsk).Uint64(uint64(host))), control)
	}
	return r.Err()
}

// govern follows the charter that it should, and does the host's work if that falls to this peer.
func (m *Mesh) govern(now time.Duration) {
	if len(m.law.known) == 0 {
		return
	}
	for _, c := range m.law.known {
		if m.law.charter != nil {
			m.setActing(now)
		}
		if c == m.law.charter || len(m.followers(c)) > 0 {
			c.heardAt = now
		}
		m.passOn(now, c, nil)
		if c != m.law.charter && m.obeys(c) {
			m.adopt(now, c)
		}
	}
	m.law.known = slices.DeleteFunc(m.law.known, func(c *Charter) bool { return now-c.heardAt > forgetCharterIn })
	if m.law.charter == nil {
		return
	}
	if m.law.acting == m.self.id && !m.adverts.leaving {
		m.preside(now)
	}
	m.setClockMode()
}

func (m *Mesh) setActing(now time.Duration) {
	if acting := m.findActing(); acting != m.law.acting {
		m.law.acting, m.law.office = acting, office{}
		m.law.stirredAt = now
	}
}

// obeys reports whether to follow a charter on its signer's word. A member
// follows its host, and whomever its host has come to follow; so a pretender can
// sign what it likes, and only the host weighs it against its own side.
func (m *Mesh) obeys(c *Charter) bool {
	mine := m.law.charter
	switch {
	case mine == nil:
		return m.matters(c)
	case c.Host == mine.Host:
		return c.edition().after(mine.edition())
	case !m.law.seated && len(m.followers(c)) > len(m.followers(mine)):
		return true
	case c.Term().Number <= mine.Term().Number || m.law.acting == m.self.id:
		return false
	}
	return c.Host == m.law.acting || m.members[m.law.acting].advert.host == c.Host
}

func (m *Mesh) adopt(now time.Duration, c *Charter) {
	old := m.law.charter
	m.law.charter = c
	m.law.version++
	if old == nil {
		m.law.firstAt = now
	}
	if old == nil || old.Term() != c.Term() {
		m.law.stirredAt, m.law.office = now, office{}
	}
	if (old == nil || old.Room != c.Room) && c.Host != m.self.id {
		m.clock.Join(c.Room)
	}
	if s := c.Seat(m.self.id); s != nil && s.Standing == Present {
		if m.law.spent && s.Domain != m.law.domain {
			m.law.spent = false
			m.readvertise(now, false)
		}
		m.law.seated, m.law.domain = true, s.Domain
	}
	m.checkWelcome(c)
	m.setActing(now)
	m.syncAdvert(now)
	m.passOn(now, c, nil)
	if old == nil || slices.ContainsFunc(m.routes.reached, m.expelled) {
		m.reroute(now)
	}
}

// checkWelcome stops this peer if the charter shows that it has no place in the room.
func (m *Mesh) checkWelcome(c *Charter) {
	s := c.Seat(m.self.id)
	switch {
	case s != nil && s.Standing == Kicked, slices.Contains(c.banned, m.self.player):
		m.fail(ErrKicked)
	case s != nil && s.Standing == Replaced:
		m.fail(ErrReplaced)
	case s != nil && m.cfg.Authority && s.Domain != lww.AuthorityDomain && !m.self.advert.returning:
		m.fail(fmt.Errorf("%w: start the authority first, or set AcceptAuthority on the clients", ErrNoAuthority))
	case !m.law.seated && c.full(m.self.player):
		m.fail(fmt.Errorf("%w (%d of %d)", ErrRoomFull, c.count(Present), c.limit))
	}
}

// expelled reports whether the host has put a peer out.
func (m *Mesh) expelled(p *member) bool {
	c := m.law.charter
	if c == nil {
		return false
	}
	s := c.Seat(p.id)
	return s != nil && s.Standing >= Replaced || slices.Contains(c.banned, p.player)
}

// dismiss shows an expelled peer the charter, and then drops its link.
func (m *Mesh) dismiss(now time.Duration, c *conn) {
	m.tellCharter(now, c, m.law.charter, true)
	c.closeAt = now + 2*refusalTime
	m.readvertise(now, false)
}

// setClockMode has the room follow its authority if it has one, and else average.
func (m *Mesh) setClockMode() {
	towardsHost, _ := m.NextHop(m.law.acting)
	m.clock.Anchor(clock.Source(towardsHost))
	authority := m.law.charter.Owner(lww.AuthorityDomain)
	switch {
	case authority == nil:
		m.clock.Average()
	case authority.ID == m.self.id:
		m.clock.Lead()
	default:
		if c := m.towards(m.members[authority.ID], true); c != nil {
			m.clock.Follow(c.source())
		} else {
			m.clock.Average()
		}
	}
}
