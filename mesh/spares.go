package mesh

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// A spare that neither end wants may be closed after spareGrace to make room, and is after spareLinger.
	// Keeping it costs a pulse now and then, and opening it again costs as much as a minute of those.
	spareGrace  = 1500 * time.Millisecond
	spareLinger = 20 * time.Second
	// Both ends mostly want a spare at the same moment. The one with the higher
	// id waits this long, so that only one offer has to cross the mesh.
	spareCourtesy = 700 * time.Millisecond
	maxDialling   = 4
)

// Spare is a member to which this peer would like a direct link.
type Spare struct {
	ID ID
	// Needed means that the link would be used at once. It may then take the place of one that is not.
	Needed bool
	// Via, if set, is a linked member that probably has a link to this one.
	// Until there is a direct link, it is a shorter way than the backbone's.
	Via ID
}

// spares keeps the links that the layers above ask for. They are not advertised, and no route uses them.
type spares struct {
	roster   *roster
	standing *standing
	links    *linkSet
	dialler  *dialler

	// wanted has the most wanted first.
	wanted []Spare
}

func (s *spares) want(wanted []Spare) {
	s.wanted = s.wanted[:0]
	if s.links.cfg.Topology != Partial {
		return
	}
	if c := s.standing.charter; c != nil {
		// Commands, corrections and the time all come and go there, so a relay would add to every delay.
		if seat := c.Owner(lww.AuthorityDomain); seat != nil && seat.ID != s.roster.self.id {
			s.wanted = append(s.wanted, Spare{ID: seat.ID, Needed: true})
		}
	}
	for _, w := range wanted {
		// A thin peer cannot afford a packet for each player in range. On its few backbone links they share packets.
		if p := s.roster.byID[w.ID]; p != nil && !p.advert.thin && !s.roster.self.advert.thin {
			s.wanted = append(s.wanted, w)
		}
	}
}

// find returns what is wanted of a link to a member, which may be nothing.
func (s *spares) find(id ID) Spare {
	if i := slices.IndexFunc(s.wanted, func(w Spare) bool { return w.ID == id }); i >= 0 {
		return s.wanted[i]
	}
	return Spare{}
}

func (s *spares) needed(id ID) bool { return s.find(id).Needed }

// shortcut returns the link to a member's Via, or nil.
func (s *spares) shortcut(p *member) *conn {
	if via := s.roster.byID[s.find(p.id).Via]; via != nil && !via.advert.thin {
		return via.link
	}
	return nil
}

func (s *spares) tune(now time.Duration) {
	if s.standing.leaving {
		s.wanted = nil
	}
	for _, c := range s.links.all {
		w := s.find(c.peerID())
		c.role.wanted, c.role.needed = w.ID != 0, w.Needed
		if c.role.wanted {
			c.role.wantedAt = now
		} else if c.up() && !c.role.backbone && now-c.role.wantedAt > s.linger(c) {
			s.links.close(now, c)
		}
	}
	dialling := s.links.count(func(c *conn) bool { return c.opening() && !c.role.backbone })
	for _, w := range s.wanted {
		if dialling < maxDialling && s.dial(now, w) {
			dialling++
		}
	}
}

// linger is how long c is kept once neither end wants it.
func (s *spares) linger(c *conn) time.Duration {
	if s.links.cfg.Topology != Partial || s.roster.self.advert.thin || c.peer.advert.thin {
		return spareGrace
	}
	return spareLinger
}

// dial offers a spare if it is this peer's turn, and reports whether it did.
func (s *spares) dial(now time.Duration, w Spare) bool {
	p := s.roster.byID[w.ID]
	if p == nil {
		return false
	}
	if now-p.wantedAt > spareGrace {
		p.wantedSince = now
	}
	p.wantedAt = now
	why := forSpare
	if w.Needed {
		why = forNeededSpare
	}
	turn := s.roster.self.id < p.id || now-p.wantedSince >= spareCourtesy
	if !turn || s.dialler.busy(now) || !s.dialler.dialable(now, p) || !s.dialler.makeRoom(now, why) {
		return false
	}
	s.dialler.offer(now, "", p, false).role.needed = w.Needed
	return true
}
