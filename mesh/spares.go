package mesh

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// A spare that neither end wants may be closed after spareGrace to make room, and is after spareLinger.
	// Keeping it costs a pulse now and then, and opening it again costs as much as a minute of those.
	// A link that this peer has never wanted, such as one that the backbone has shed, goes after shedLinger.
	spareGrace  = 1500 * time.Millisecond
	spareLinger = time.Minute
	shedLinger  = 20 * time.Second
	// worthwhile is for how long a spare must be expected to serve, if the way without it is two ordinary hops.
	worthwhile = 7 * time.Second
	// Both ends mostly want a spare at the same moment. The one with the higher
	// id waits this long, so that only one offer has to cross the mesh.
	spareCourtesy = 700 * time.Millisecond
	maxDialling   = 4
)

// Spare is a member to which this peer would like a direct link.
type Spare struct {
	ID ID
	// Needed means that the link would be used at once, and Stay is for how long it is expected to be used.
	Needed bool
	Stay   time.Duration
}

// demand is how a spare to one member has been wanted.
type demand struct {
	// since and at bound the present spell.
	since, at time.Duration
	// unmet is for how long the link has been needed and missing, in this spell and those shortly before.
	unmet time.Duration
}

// note takes in that the spare is wanted, once in each tuneInterval.
func (d *demand) note(now time.Duration, needed, linked bool) {
	if now-d.at > spareGrace {
		d.since = now
	}
	if linked || now-d.at > spareLinger {
		d.unmet = 0
	} else if needed {
		d.unmet += tuneInterval
	}
	d.at = now
}

// repays reports whether a spare is worth a handshake, if it is expected to serve for stay, in place of a way
// as long as stretch hops. The past counts too, for players who circle or keep coming back, whom no forecast
// follows. It counts by half, so that one who crosses in a straight line is worth less as it goes.
func (d *demand) repays(stay time.Duration, stretch float64) bool {
	return (stay+d.unmet/2).Seconds()*max(stretch, 1) >= 2*worthwhile.Seconds()
}

// spares keeps the links that the layers above ask for. They are not advertised, and no route uses them.
type spares struct {
	roster    *roster
	standing  *standing
	links     *linkSet
	shortcuts *shortcuts
	dialler   *dialler

	// wanted has the most wanted first.
	wanted []Spare
	// authority is among them, if the room has one.
	authority ID
}

func (s *spares) want(wanted []Spare) {
	s.wanted, s.authority = s.wanted[:0], 0
	if s.links.cfg.Topology != Partial {
		return
	}
	if c := s.standing.charter; c != nil {
		// Commands, corrections and the time all come and go there, so a relay would add to every delay.
		if seat := c.Owner(lww.AuthorityDomain); seat != nil && seat.ID != s.roster.self.id {
			s.wanted, s.authority = append(s.wanted, Spare{ID: seat.ID, Needed: true}), seat.ID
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
	if len(s.wanted) > 0 {
		s.shortcuts.tell(now)
	}
	dialling := s.links.count(func(c *conn) bool { return c.opening() && !c.role.backbone })
	for _, w := range s.wanted {
		p := s.roster.byID[w.ID]
		if p == nil {
			continue
		}
		p.demand.note(now, w.Needed, p.link != nil)
		if dialling < maxDialling && s.dial(now, p, w) {
			dialling++
		}
	}
}

// linger is how long c is kept once neither end wants it.
func (s *spares) linger(c *conn) time.Duration {
	if s.links.cfg.Topology != Partial || s.roster.self.advert.thin || c.peer.advert.thin {
		return spareGrace
	}
	if c.peer.demand.at == 0 {
		return shedLinger
	}
	return spareLinger
}

// dial offers a spare if it is this peer's turn and the link would pay, and reports whether it did.
func (s *spares) dial(now time.Duration, p *member, w Spare) bool {
	turn := s.roster.self.id < p.id || now-p.demand.since >= spareCourtesy
	if !turn || !s.dialler.dialable(now, p) || s.dialler.busy(now) {
		return false
	}
	why := forSpare
	if p.id == s.authority {
		why = forVitalSpare
	} else if !p.demand.repays(w.Stay, s.shortcuts.stretch(now, p)) {
		return false
	}
	if !s.dialler.makeRoom(now, why) {
		return false
	}
	s.dialler.offer(now, "", p, false).role.needed = w.Needed
	return true
}
