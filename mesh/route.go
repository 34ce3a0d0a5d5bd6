package mesh

import (
	"iter"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
)

// What a route pays beyond its links' latency.
const (
	// hopCost stands for a relay's batching, jitter and bytes.
	hopCost = 10 * time.Millisecond
	// thinCost keeps routes away from a peer on a thin uplink, unless there is no other way.
	thinCost = 500 * time.Millisecond
	// directCost makes a full mesh relay only between peers that cannot link.
	directCost = 2 * maxLatency
)

// routes is what follows from the adverts.
type routes struct {
	due, at    time.Duration
	generation uint64
	graph      graph
	nodes      []*member
	firstHops  []int16

	// reached has the reachable peers in id order, and this peer is reached[selfRank].
	reached  []*member
	selfRank int
	// sockets has their sockets, and hash sums their adverts.
	sockets map[string]bool
	hash    uint32
}

// reroute schedules new routes. Adverts come in bursts, so a larger room waits longer.
func (m *Mesh) reroute(now time.Duration) {
	pause := 10*time.Millisecond + time.Duration(len(m.roster))*time.Millisecond/3
	m.routes.due = min(m.routes.due, max(now+time.Millisecond, m.routes.at+pause))
}

func (m *Mesh) route(now time.Duration) {
	r := &m.routes
	r.due, r.at = link.Never, now
	r.generation++
	m.buildGraph()
	m.self.distance = 0
	r.firstHops = r.graph.search(m.self.index, r.firstHops, func(from int, a arc) {
		r.nodes[a.to].distance = r.nodes[from].distance + a.latency
	})

	if r.sockets == nil {
		r.sockets = map[string]bool{}
	}
	clear(r.sockets)
	r.reached, r.hash = make([]*member, 0, len(r.nodes)), 0
	for i, p := range r.nodes {
		reachable := r.firstHops[i] >= 0
		if reachable != p.reachable {
			if reachable && p.advert.Returning && m.room.Stance().Returning {
				m.clock.Heal(now, now-p.lostAt)
			}
			p.reachable, p.lostAt = reachable, now
			m.observe(now, p)
			if !reachable {
				m.seek(now, p)
			}
		}
		oldHop := p.firstHop
		if p.firstHop = nil; !reachable {
			continue
		}
		if oldHop != r.nodes[r.firstHops[i]] && p.link == nil {
			p.mail.resendAt, p.mail.resends = min(p.mail.resendAt, now+2*p.distance), 0 // The old route may have swallowed it.
		}
		if p == m.self {
			r.selfRank = len(r.reached)
		}
		p.firstHop, r.sockets[p.advert.socket] = r.nodes[r.firstHops[i]], true
		r.reached, r.hash = append(r.reached, p), r.hash+uint32(mix(uint64(p.id)+p.advert.seq))
	}
	m.govern(now)
}

func (m *Mesh) buildGraph() {
	r := &m.routes
	r.nodes = append(r.nodes[:0], m.roster...)
	usable := make([]bool, len(r.nodes))
	for i, p := range r.nodes {
		p.index, usable[i] = i, p == m.self || !p.advert.left && !m.expelled(p)
	}
	g := &r.graph
	g.starts, g.arcs = g.starts[:0], g.arcs[:0]
	for i, p := range r.nodes {
		g.starts = append(g.starts, int32(len(g.arcs)))
		for _, l := range p.advert.links {
			q := m.members[l.peer]
			if q == nil || q == p || !usable[i] || !usable[q.index] {
				continue
			}
			back, ok := q.advert.find(p.id)
			if !ok {
				continue
			}
			// The slower claim counts, so one end cannot draw traffic by lying.
			theirs := q.advert.links[back].latency
			cost := max(l.latency, theirs) + hopCost
			if p.advert.thin || q.advert.thin {
				cost += thinCost
			}
			if m.cfg.Topology == Full {
				cost += directCost
			}
			tie := int32(mix(uint64(p.id^q.id)) >> (64 - tieBits + 3))
			g.arcs = append(g.arcs, arc{int32(q.index), int32(cost/time.Millisecond)<<tieBits | tie, (l.latency + theirs) / 2})
		}
	}
	g.starts = append(g.starts, int32(len(g.arcs)))
}

// bypassed reports whether a neighbour is reachable without this peer's own link to it.
func (m *Mesh) bypassed(p *member) bool {
	if p.index < 0 {
		return false
	}
	reached := m.routes.graph.reachWithout(p.index, m.self.index)
	return slices.ContainsFunc(m.routes.graph.from(m.self.index), func(a arc) bool { return int(a.to) != p.index && reached[a.to] })
}

// Pivotal reports whether a partial mesh would fall apart without this peer.
func (m *Mesh) Pivotal() bool {
	arcs := m.routes.graph.from(m.self.index)
	if len(arcs) == 0 || m.cfg.Topology == Star {
		return false
	}
	reached := m.routes.graph.reachWithout(int(arcs[0].to), m.self.index)
	return slices.ContainsFunc(arcs, func(a arc) bool { return !reached[a.to] })
}

// feeds reports whether c's far end is this peer's child in origin's tree. It is
// if its own route to origin starts here. Costs are the same both ways, so one
// search for each neighbour gives this peer's part of every tree.
func (m *Mesh) feeds(c *conn, origin *member) bool {
	r := &m.routes
	if !c.up() || c.peer == origin || c.peer.index < 0 || origin.index < 0 {
		return false
	}
	if m.cfg.Topology != Partial && origin.advert.lists(c.peer.id) && c.peer.advert.lists(origin.id) {
		return origin == m.self
	}
	if !c.role.backbone && !m.self.advert.lists(c.peer.id) {
		return false
	}
	if c.generation != r.generation {
		c.firstHops, c.generation = r.graph.search(c.peer.index, c.firstHops, nil), r.generation
	}
	return int(c.firstHops[origin.index]) == m.self.index
}

// linkedToAll reports whether a member of a full mesh needs no relays, which spares a look at every link.
func (m *Mesh) linkedToAll(p *member) bool {
	return m.cfg.Topology == Full && p.reachable && len(m.routes.graph.from(p.index)) == len(m.routes.reached)-1
}

// towards returns the link on which a message to p leaves, or nil. With direct,
// a link to p itself is taken, even if it is a spare that no route knows of.
func (m *Mesh) towards(p *member, direct bool) *conn {
	switch {
	case p == nil || p == m.self:
		return nil
	case p.link != nil && direct:
		return p.link
	case p.firstHop != nil:
		return p.firstHop.link
	}
	return nil
}

// NextHop returns the backbone link that starts the route to a peer.
func (m *Mesh) NextHop(to ID) (LinkID, bool) {
	if c := m.towards(m.members[to], false); c != nil {
		return c.id, true
	}
	return 0, false
}

// Upstream returns the neighbour from which an origin's messages should come, or zero.
func (m *Mesh) Upstream(origin ID) ID {
	if c := m.towards(m.members[origin], false); c != nil {
		return c.peer.id
	}
	return 0
}

// RoundTrip returns the round trip to a peer, over its link or its route, or zero if there is neither.
func (m *Mesh) RoundTrip(to ID) time.Duration {
	switch p := m.members[to]; {
	case p == nil:
		return 0
	case p.link != nil && p.link.RoundTrip() > 0:
		return p.link.RoundTrip()
	case p.reachable:
		return 2 * p.distance
	}
	return 0
}

// Edge is a backbone link between two peers.
type Edge struct {
	A, B    ID
	Latency time.Duration
}

// Edges yields the backbone of the room.
func (m *Mesh) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, p := range m.routes.reached {
			for _, a := range m.routes.graph.from(p.index) {
				if int(a.to) > p.index && !yield(Edge{p.id, m.routes.nodes[a.to].id, a.latency}) {
					return
				}
			}
		}
	}
}
