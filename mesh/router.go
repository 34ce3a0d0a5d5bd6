package mesh

import (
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

// formerHopLife is how long an origin's messages are still taken from the
// neighbour that used to bring them, while the others learn the new routes.
const formerHopLife = time.Second

// place is a member's place in the routes last computed.
type place struct {
	index     int
	reachable bool
	// changedAt is when it last became reachable or unreachable, or else was first heard of.
	changedAt time.Duration
	distance  time.Duration
	hops      int
	// firstHop starts the route to it. formerHop did until reroutedAt.
	firstHop, formerHop *member
	reroutedAt          time.Duration
	// itsHops is a neighbour's own table of first hops, as of the routes of that generation.
	itsHops    []int16
	generation uint64
}

// router turns the adverts into routes. Every peer that has the same adverts computes the same ones.
type router struct {
	roster   *roster
	topology Topology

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

// reachChange is a peer that has come into reach or gone out of it, having been the other way for so long.
type reachChange struct {
	peer  *member
	after time.Duration
}

func newRouter(r *roster, t Topology) *router {
	return &router{roster: r, topology: t, due: link.Never, sockets: map[string]bool{}}
}

// invalidate schedules new routes. Adverts come in bursts, so a larger room waits longer.
func (r *router) invalidate(now time.Duration) {
	pause := 10*time.Millisecond + time.Duration(len(r.roster.all))*time.Millisecond/3
	r.due = min(r.due, max(now+time.Millisecond, r.at+pause))
}

// compute finds the routes, which avoid peers that have left or are barred.
func (r *router) compute(now time.Duration, barred func(*member) bool) (changes []reachChange) {
	self := r.roster.self
	r.due, r.at = link.Never, now
	r.generation++
	r.buildGraph(barred)
	self.distance, self.hops = 0, 0
	r.firstHops = r.graph.search(self.index, r.firstHops, func(from int, a arc) {
		r.nodes[a.to].distance, r.nodes[a.to].hops = r.nodes[from].distance+a.latency, r.nodes[from].hops+1
	})

	clear(r.sockets)
	r.reached, r.hash = make([]*member, 0, len(r.nodes)), 0
	for i, p := range r.nodes {
		var hop *member
		if r.firstHops[i] >= 0 {
			hop = r.nodes[r.firstHops[i]]
		}
		if hop != p.firstHop {
			p.firstHop, p.formerHop, p.reroutedAt = hop, p.firstHop, now
		}
		if reachable := hop != nil; reachable != p.reachable {
			changes = append(changes, reachChange{p, now - p.changedAt})
			p.reachable, p.changedAt = reachable, now
		}
		if p == self {
			r.selfRank = len(r.reached)
		}
		if p.reachable {
			r.sockets[p.advert.socket] = true
			r.reached = append(r.reached, p)
			r.hash += uint32(mix(uint64(p.id) + p.advert.seq))
		}
	}
	return changes
}

func (r *router) buildGraph(barred func(*member) bool) {
	r.nodes = append(r.nodes[:0], r.roster.all...)
	usable := make([]bool, len(r.nodes))
	for i, p := range r.nodes {
		p.index, usable[i] = i, p == r.roster.self || !p.advert.left && !barred(p)
	}
	g := &r.graph
	g.starts, g.arcs = g.starts[:0], g.arcs[:0]
	for i, p := range r.nodes {
		g.starts = append(g.starts, int32(len(g.arcs)))
		for _, l := range p.advert.links {
			q := r.roster.byID[l.peer]
			if q == nil || q == p || !usable[i] || !usable[q.index] {
				continue
			}
			if back, ok := q.advert.find(p.id); ok {
				g.arcs = append(g.arcs, r.arc(p, q, l.latency, q.advert.links[back].latency))
			}
		}
	}
	g.starts = append(g.starts, int32(len(g.arcs)))
}

// arc prices the link from p to q. It costs the same both ways.
func (r *router) arc(p, q *member, ours, theirs time.Duration) arc {
	// The slower claim counts, so one end cannot draw traffic by lying.
	cost := max(ours, theirs) + hopCost
	if p.advert.thin {
		cost += thinCost
	}
	if q.advert.thin {
		cost += thinCost
	}
	if r.topology == Full {
		cost += directCost
	}
	tie := int32(mix(uint64(p.id^q.id)) >> (64 - tieBits + 3))
	return arc{int32(q.index), int32(cost/time.Millisecond)<<tieBits | tie, (ours + theirs) / 2}
}

// bypassed reports whether a neighbour is reachable without this peer's own link to it.
func (r *router) bypassed(p *member) bool {
	if p.index < 0 {
		return false
	}
	self := r.roster.self.index
	reached := r.graph.reachWithout(p.index, self)
	return slices.ContainsFunc(r.graph.from(self), func(a arc) bool { return int(a.to) != p.index && reached[a.to] })
}

// pivotal reports whether a partial mesh would fall apart without this peer.
func (r *router) pivotal() bool {
	self := r.roster.self.index
	arcs := r.graph.from(self)
	if len(arcs) == 0 || r.topology == Star {
		return false
	}
	reached := r.graph.reachWithout(int(arcs[0].to), self)
	return slices.ContainsFunc(arcs, func(a arc) bool { return !reached[a.to] })
}

// feeds reports whether a neighbour is this peer's child in origin's tree. It is
// if its own route to origin starts here. Costs are the same both ways, so one
// search for each neighbour gives this peer's part of every tree.
func (r *router) feeds(neighbour, origin *member) bool {
	self := r.roster.self
	if neighbour == origin || neighbour.index < 0 || origin.index < 0 {
		return false
	}
	if r.topology != Partial && origin.advert.lists(neighbour.id) && neighbour.advert.lists(origin.id) {
		return origin == self
	}
	if neighbour.generation != r.generation {
		neighbour.itsHops, neighbour.generation = r.graph.search(neighbour.index, neighbour.itsHops, nil), r.generation
	}
	return int(neighbour.itsHops[origin.index]) == self.index
}

// brings reports whether origin's messages to all may come from this neighbour.
func (r *router) brings(now time.Duration, neighbour, origin *member) bool {
	return neighbour == origin || neighbour == origin.firstHop || neighbour == origin.formerHop && now-origin.reroutedAt < formerHopLife
}

// linkedToAll reports whether a member of a full mesh needs no relays, which spares a look at every link.
func (r *router) linkedToAll(p *member) bool {
	return r.topology == Full && p.reachable && len(r.graph.from(p.index)) == len(r.reached)-1
}

// Edge is a backbone link between two peers.
type Edge struct {
	A, B    ID
	Latency time.Duration
}

func (r *router) edges(yield func(Edge) bool) {
	for _, p := range r.reached {
		for _, a := range r.graph.from(p.index) {
			if int(a.to) > p.index && !yield(Edge{p.id, r.nodes[a.to].id, a.latency}) {
				return
			}
		}
	}
}

// nextHop returns the backbone link that starts the route to p, or nil. p may be nil.
func (p *member) nextHop() *conn {
	if p == nil || p.firstHop == nil {
		return nil
	}
	return p.firstHop.link
}

// way returns the link on which a message to p leaves, or nil. That is its own,
// even if it is a spare that no route knows of, or else the next hop. p may be nil.
func (p *member) way() *conn {
	if p != nil && p.link != nil {
		return p.link
	}
	return p.nextHop()
}

// roundTrip is over p's link or its route, or zero if there is neither. Of a
// route's queues, only the first hop's are known. p may be nil.
func (p *member) roundTrip() time.Duration {
	switch hop := p.nextHop(); {
	case p == nil:
		return 0
	case p.link != nil && p.link.RoundTrip() > 0:
		return p.link.RoundTrip()
	case hop != nil:
		return 2*p.distance + max(hop.RoundTrip()-hop.BaseRoundTrip(), 0)
	case p.reachable:
		return 2 * p.distance
	}
	return 0
}
