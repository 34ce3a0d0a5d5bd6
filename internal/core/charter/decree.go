package charter

import (
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// Why the host's own requests fail.
var (
	ErrNotHost  = errors.New("this peer is not the host")
	ErrNoMember = errors.New("no such member")
)

// decree has the host change its charter at once.
func (m *Machine) decree(now time.Duration, change func(c *Charter) error) error {
	if !m.Hosting() {
		return ErrNotHost
	}
	c := m.charter.draft()
	if err := change(c); err != nil {
		return err
	}
	m.enact(now, c)
	return nil
}

// Rename has the host show a player's entities in one domain under a free one.
func (m *Machine) Rename(now time.Duration, from Mint) error {
	return m.decree(now, func(c *Charter) error {
		domains{c, m.replica}.rename(from)
		return nil
	})
}

// PassHost has the host name its successor, who stays host while it can be reached.
func (m *Machine) PassHost(now time.Duration, to ID) error {
	return m.decree(now, func(c *Charter) error {
		if !c.Present(to) || !m.peers.reachable(to) {
			return ErrNoMember
		}
		c.named = to
		if to != m.cfg.Self {
			c.successor = to
		}
		return nil
	})
}

// Kick has the host put a member out. With ban, its key stays out.
func (m *Machine) Kick(now time.Duration, id ID, ban bool) error {
	return m.decree(now, func(c *Charter) error {
		s := c.Seat(id)
		if s == nil || s.Standing > Expired || id == m.cfg.Self {
			return ErrNoMember
		}
		m.kick(now, s)
		if ban {
			c.banned = appendBounded(c.banned, Ban{s.Player, s.Subject}, maxBanned)
		}
		return nil
	})
}

// Ban has the host keep a player out, or let it in again. One that has a seat is put out.
func (m *Machine) Ban(now time.Duration, p lww.Player, banned bool) error {
	return m.decree(now, func(c *Charter) error {
		if p == m.cfg.Player {
			return ErrNoMember
		}
		c.banned = slices.DeleteFunc(c.banned, func(b Ban) bool { return b.Player == p })
		if !banned {
			return nil
		}
		ban := Ban{Player: p}
		for i := range c.Seats {
			s := &c.Seats[i]
			if s.Player == p {
				ban.Subject = s.Subject
			}
			if s.Player == p && s.Standing <= Expired {
				m.kick(now, s)
			}
		}
		c.banned = appendBounded(c.banned, ban, maxBanned)
		return nil
	})
}

// Close has the host close the room to newcomers, or open it again. Members who dropped out can still come back.
func (m *Machine) Close(now time.Duration, closed bool) error {
	return m.decree(now, func(c *Charter) error {
		c.Closed = closed
		return nil
	})
}

// doubtKicks is for when members are lost. One that was put out just before may be with them, and none the wiser.
func (m *Machine) doubtKicks(now time.Duration, c *Charter) {
	const timeToNotice = 4 * time.Second
	for i := range c.Seats {
		if s := &c.Seats[i]; s.Standing == Kicked && m.Since(now, s) < timeToNotice {
			s.unheard = true
		}
	}
}

func (m *Machine) kick(now time.Duration, s *Seat) {
	s.unheard, m.partedAt = s.Standing.Away() || !m.peers.reachable(s.ID), now
	s.stand(Kicked, now+m.skew)
}
