package mesh

import (
	"slices"
	"time"
)

const (
	maxSockets = 4 * MaxMembers
	// firstOfferers members offer to a stranger at once. Each further one waits stepIn longer.
	firstOfferers = 3
	stepIn        = 200 * time.Millisecond
	// A newcomer takes up this many offers, and finds its other links through the mesh.
	waysIn = 2
	// A handshake that has not finished by now is probably cut off or behind a NAT.
	stalledAfter = 1200 * time.Millisecond
	// maxWelcoming bounds this peer's first offers in progress.
	maxWelcoming = 4
)

// socket is another socket in the server's room. One that no reachable peer
// advertises is a stranger: a newcomer, a peer on the far side of a partition,
// or a room founded apart. All three are met by offering it a link.
type socket struct {
	id   string
	hash uint64
	// listed means that the server has vouched for it, and not only an old advert.
	listed bool
	// spoke means that it has sent a Dunlin signal; foreign, that it cannot play in this room.
	spoke, foreign bool
	// lost means that it was in the mesh once.
	lost bool
	// idleSince is when this peer last had no reason to offer to it.
	idleSince time.Duration
	backoff
}

func (m *Mesh) noteSocket(now time.Duration, id string) *socket {
	sv := &m.server
	if s := sv.sockets[id]; s != nil || sv.id == "" || id == sv.id || id == "" || len(sv.order) >= maxSockets {
		return s
	}
	s := &socket{id: id, hash: hash64([]byte(id)), idleSince: now}
	sv.sockets[id], sv.order, sv.sifted = s, append(sv.order, s), 0
	return s
}

func (m *Mesh) forgetSocket(s *socket) {
	delete(m.server.sockets, s.id)
	m.server.sifted = 0
	m.server.order = slices.DeleteFunc(slices.Clone(m.server.order), func(other *socket) bool { return other == s })
}

// seek notes the socket of a peer that has become unreachable. The server gives
// a newcomer no roster, so an advert is the only way to learn an earlier socket.
func (m *Mesh) seek(now time.Duration, p *member) {
	if p.advert.left || p.socketLeft == p.advert.socket {
		return
	}
	if s := m.noteSocket(now, p.advert.socket); s != nil {
		s.lost, s.idleSince, s.backoff = true, now, backoff{}
		s.foreign = m.expelled(p)
	}
}

// rank is this peer's place in the queue to offer to a socket. Members that see
// the same room get different ranks without a word between them.
func (m *Mesh) rank(s *socket) int {
	n := uint64(len(m.routes.reached))
	return int((uint64(m.routes.selfRank) + s.hash%n) % n)
}

func (m *Mesh) retrySocket(now time.Duration, s *socket) {
	switch {
	case !s.listed && s.failures >= 1:
		m.forgetSocket(s)
	case s.foreign:
		m.retryLater(now, &s.backoff, time.Minute, 10*time.Minute)
	default:
		// The wait grows with the room, so the room as a whole retries at a steady rate.
		m.retryLater(now, &s.backoff, 200*time.Millisecond, time.Duration(len(m.routes.reached))*500*time.Millisecond)
	}
}

func (m *Mesh) strangers() []*socket {
	sv := &m.server
	if sv.sifted != m.routes.generation {
		sv.sifted = m.routes.generation
		sv.strangers = slices.DeleteFunc(append(sv.strangers[:0], sv.order...), func(s *socket) bool { return m.routes.sockets[s.id] })
	}
	return sv.strangers
}

// tendSockets offers links to strangers.
func (m *Mesh) tendSockets(now time.Duration) {
	if m.Charter() == nil || m.adverts.leaving || m.cfg.Topology == Star && m.Acting() != m.self.id {
		return
	}
	var newcomer, lost *socket
	for _, s := range m.strangers() {
		turn := max(s.idleSince, m.seating.firstAt)
		if m.cfg.Topology != Star {
			turn += time.Duration(max(0, m.rank(s)+1-firstOfferers)) * stepIn
		}
		if now < turn || !s.ready(now) || slices.ContainsFunc(m.links, func(c *conn) bool { return c.socket == s.id }) {
			continue
		}
		// Of those that are due, try the least tried, in an order of this peer's own.
		best := &lost
		if !s.lost && s.failures == 0 {
			best = &newcomer
		}
		if b := *best; b == nil || s.failures < b.failures ||
			s.failures == b.failures && mix(s.hash^uint64(m.self.id)) < mix(b.hash^uint64(m.self.id)) {
			*best = s
		}
	}
	// Offers across a cut only time out, so they have their own allowance and never hold up a newcomer.
	fresh := m.countLinks(func(c *conn) bool { return c.offered && c.socket != "" && !c.up() && now-c.began < stalledAfter })
	trying := m.countLinks(func(c *conn) bool { return c.offered && c.socket != "" && !c.up() })
	working := m.countLinks(func(c *conn) bool { return c.up() && c.role.backbone })
	switch {
	case newcomer != nil && (fresh < maxWelcoming || m.cfg.Topology != Partial) && m.makeRoom(now, forStranger):
		m.offer(now, newcomer.id, nil, true)
	case lost != nil && trying < max(2, min(m.cfg.Degree, 8)+2-working) && m.makeRoom(now, forStranger):
		m.offer(now, lost.id, nil, true)
	}
}
