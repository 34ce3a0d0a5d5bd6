package mesh

import (
	"cmp"
	"slices"
	"time"
)

const (
	tuneInterval = 200 * time.Millisecond
	// A link is not pruned until both ends' adverts have had time to show it.
	pruneAfter = time.Second
	// A link to a peer that follows this host, but has no seat, is closed after this long.
	unseatedAfter = 30 * time.Second
)

// purpose ranks the claims on a free link.
type purpose uint8

const (
	forSpare purpose = iota
	forNeededSpare
	forBackbone
	forStranger
)

func (m *Mesh) backboneCount() int {
	// Offers to strangers mostly fail, and must not keep this peer from mending its backbone.
	return m.countLinks(func(c *conn) bool { return c.role.backbone && (c.up() || c.socket == "") })
}

// backboneLimit is the degree at which a peer turns down members' offers.
func (m *Mesh) backboneLimit() int { return min(m.cfg.Degree+3, m.cfg.MaxLinks) }

// makeRoom frees a link for something that matters more, if all are in use.
func (m *Mesh) makeRoom(now time.Duration, p purpose) bool {
	if len(m.links) < m.cfg.MaxLinks {
		return true
	}
	expendable := []func(c *conn) bool{
		func(c *conn) bool { return c.up() && !c.role.backbone && now-c.role.wantedAt > spareLinger/2 },
		func(c *conn) bool { return p >= forBackbone && !c.up() && now-c.began > 2*stalledAfter },
		func(c *conn) bool { return p >= forNeededSpare && c.idle() && !c.role.wanted },
		func(c *conn) bool { return p >= forNeededSpare && c.idle() },
		func(c *conn) bool { return p >= forBackbone && !c.role.backbone },
		func(c *conn) bool { return p == forStranger && m.prunable(now, c, m.cfg.Degree, m.cfg.Degree-1) },
	}
	for _, test := range expendable {
		if i := slices.IndexFunc(m.links, test); i >= 0 {
			m.drop(now, m.links[i])
			return true
		}
	}
	return false
}

// prunable reports whether c is a backbone link whose ends have more than these
// many, and which the room can do without.
func (m *Mesh) prunable(now time.Duration, c *conn, mine, theirs int) bool {
	return c.up() && c.role.backbone && now-c.began > pruneAfter &&
		len(c.peer.advert.links) > theirs && len(m.self.advert.links) > mine && m.bypassed(c.peer)
}

// tuneDegree moves the backbone one step towards its shape.
func (m *Mesh) tuneDegree(now time.Duration) {
	if m.Charter() == nil || m.adverts.leaving {
		return
	}
	for _, c := range m.links {
		switch {
		case !c.up() || c.closeAt != 0:
		case m.expelled(c.peer):
			m.dismiss(now, c)
		case now-c.began > unseatedAfter && c.peer.advert.Host == m.Charter().Host && m.Charter().Seat(c.peer.id) == nil:
			m.drop(now, c)
		case !c.role.backbone && !c.peer.reachable && !c.peer.advert.left:
			m.changeRole(now, c, true) // It is the only way there.
		}
	}
	switch m.cfg.Topology {
	case Partial:
		m.grow(now)
		m.prune(now)
	case Full:
		for _, p := range m.routes.reached {
			if p.id > m.self.id && m.dialable(now, p) {
				m.offer(now, "", p, true)
			}
		}
	case Star:
		m.tuneStar(now)
	}
}

func (m *Mesh) dialable(now time.Duration, p *member) bool {
	return p != m.self && p.reachable && p.link == nil && p.dialling.ready(now) && m.handshakeWith("", p) == nil
}

// grow adds backbone links: at random until there are half enough, which keeps
// routes short and the room in one piece, and then to the nearest.
func (m *Mesh) grow(now time.Duration) {
	stalled := m.countLinks(func(c *conn) bool { return !c.up() && c.peer != nil && c.role.backbone && now-c.began > 2*stalledAfter })
	for have := m.backboneCount() - stalled; have < m.cfg.Degree; have++ {
		var best *member
		var bestScore uint64
		for _, p := range m.routes.reached {
			promotable := p.link != nil && !p.link.role.backbone && p.dialling.ready(now)
			if !promotable && !m.dialable(now, p) || len(p.advert.links) >= m.backboneLimit() {
				continue
			}
			score := uint64(p.distance / time.Millisecond)
			if have < (m.cfg.Degree+1)/2 {
				score = m.rand.Uint64N(100)
			}
			// Peers with links to spare come first, so that this one displaces none.
			score += uint64(max(0, len(p.advert.links)+1-m.cfg.Degree))*40 + m.rand.Uint64N(10)
			if p.advert.thin {
				score += 200
			}
			if best == nil || score < bestScore {
				best, bestScore = p, score
			}
		}
		switch {
		case best == nil:
			return
		case best.link != nil:
			m.changeRole(now, best.link, true)
			m.retryLater(now, &best.dialling, 2*time.Second, time.Minute)
		case m.makeRoom(now, forBackbone):
			m.offer(now, "", best, true)
		default:
			return
		}
	}
}

// prune demotes one surplus link. It keeps the nearest half, and picks among the rest at random.
func (m *Mesh) prune(now time.Duration) {
	limit := min(m.cfg.Degree+1, m.cfg.MaxLinks-1)
	if len(m.self.advert.links) <= limit || m.adverts.stale {
		return
	}
	backbone := slices.DeleteFunc(slices.Clone(m.links), func(c *conn) bool { return !c.up() || !c.role.backbone })
	slices.SortStableFunc(backbone, func(a, b *conn) int { return cmp.Compare(a.latency, b.latency) })
	far := backbone[min(m.cfg.Degree/2, len(backbone)):]
	m.rand.Shuffle(len(far), func(i, j int) { far[i], far[j] = far[j], far[i] })
	surplus := len(backbone) - limit
	for _, c := range far {
		if surplus > 0 && m.prunable(now, c, limit, m.cfg.Degree) {
			m.changeRole(now, c, false)
			if surplus--; len(m.routes.reached) < 32 {
				return // In a small room, two links may each be the other's only bypass.
			}
		}
	}
}

func (m *Mesh) tuneStar(now time.Duration) {
	hub := m.members[m.Acting()]
	switch {
	case hub == nil || hub == m.self:
	case m.dialable(now, hub):
		m.offer(now, "", hub, true)
	case hub.link != nil && hub.advert.lists(m.self.id):
		// A route to the hub counts only once both ends advertise it. Until then these links are the way there.
		for _, c := range m.links {
			// A link to another side stays, so that each host can count the other's followers.
			if c.up() && c.role.backbone && c != hub.link && c.peer.advert.Host == m.Charter().Host &&
				c.peer.advert.lists(hub.id) && hub.advert.lists(c.peer.id) {
				m.changeRole(now, c, false)
			}
		}
	}
}
