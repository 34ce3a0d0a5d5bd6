package mesh

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// A spare that neither end wants is closed after this long, so that it does not flap.
	spareLinger = 1500 * time.Millisecond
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

// WantSpares names the direct links that this peer would like, the most wanted first.
func (m *Mesh) WantSpares(spares []Spare) {
	m.spares = m.spares[:0]
	if m.cfg.Topology != Partial {
		return
	}
	if c := m.Charter(); c != nil {
		// Commands, corrections and the time all come and go there, so a relay would add to every delay.
		if seat := c.Owner(lww.AuthorityDomain); seat != nil && seat.ID != m.self.id {
			m.spares = append(m.spares, Spare{ID: seat.ID, Needed: true})
		}
	}
	m.spares = append(m.spares, spares...)
}

// idle reports whether c is a spare that this end has no present use for.
func (c *conn) idle() bool { return !c.role.backbone && !c.role.needed }

// claim returns how much a spare link to p would matter.
func (m *Mesh) claim(p *member) purpose {
	if p != nil && m.spare(p.id).Needed {
		return forNeededSpare
	}
	return forSpare
}

// spare returns what is wanted of a link to a member, which may be nothing.
func (m *Mesh) spare(id ID) Spare {
	if i := slices.IndexFunc(m.spares, func(s Spare) bool { return s.ID == id }); i >= 0 {
		return m.spares[i]
	}
	return Spare{}
}

// shortcut returns the link to the Via of a member that has no link of its own, or nil.
func (m *Mesh) shortcut(p *member) *conn {
	if p != nil && p.link == nil {
		if via := m.members[m.spare(p.id).Via]; via != nil && !via.advert.thin {
			return via.link
		}
	}
	return nil
}

func (m *Mesh) tuneSpares(now time.Duration) {
	if m.adverts.leaving {
		m.spares = nil
	}
	for _, c := range m.links {
		s := m.spare(c.peerID())
		if c.role.wanted, c.role.needed = s.ID != 0, s.Needed; c.role.wanted {
			c.role.wantedAt = now
		} else if c.up() && !c.role.backbone && now-c.role.wantedAt > spareLinger {
			m.drop(now, c)
		}
	}
	dialling := m.countLinks(func(c *conn) bool { return !c.up() && !c.role.backbone })
	for _, s := range m.spares {
		p := m.members[s.ID]
		if p == nil {
			continue
		}
		if now-p.wantedAt > spareLinger {
			p.wantedSince = now
		}
		p.wantedAt = now
		if (m.self.id < p.id || now-p.wantedSince >= spareCourtesy) && dialling < maxDialling && m.dialable(now, p) && m.makeRoom(now, m.claim(p)) {
			m.offer(now, "", p, false).role.needed = s.Needed
			dialling++
		}
	}
}
