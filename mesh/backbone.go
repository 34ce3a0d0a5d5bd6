package mesh

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// A link is not pruned until both ends' adverts have had time to show it.
	pruneAfter = time.Second
	// A link to a peer that follows this host, and has caught up but is given no seat, is closed after this long.
	// So is one to a peer that never catches up, after downloadLimit.
	unseatedAfter = 30 * time.Second
	downloadLimit = 10 * time.Minute
	// thinDegree is the most links that a thin peer seeks. A relay sends a message
	// once for each child, so fewer links bound its load, and fill their packets better.
	thinDegree = 3
	// While a peer has safeDegree working links, it waits mendAfter for quiet ones to return.
	safeDegree = 3
	mendAfter  = 8 * time.Second
	// settleFor is how long after its seat a newcomer has to begin its first spares.
	settleFor = 2 * time.Second
)

// shape says how many backbone links a peer should have.
type shape struct {
	cfg    *Config
	links  *linkSet
	routes *router
}

func (s shape) thin(p *member) bool { return p.advert.thin && s.cfg.Topology == Partial }

// degree is how many p seeks.
func (s shape) degree(p *member) int {
	if s.thin(p) {
		return min(s.cfg.Degree, thinDegree)
	}
	return s.cfg.Degree
}

// limit is the number at which p turns down members' offers.
func (s shape) limit(p *member) int {
	if s.thin(p) {
		return min(s.degree(p)+1, s.cfg.MaxLinks)
	}
	return min(s.degree(p)+3, s.cfg.MaxLinks)
}

// held is how many this peer has, or is opening. Offers to strangers mostly
// fail, and must not keep it from mending its backbone, so they do not count.
func (s shape) held() int {
	return s.links.count(func(c *conn) bool { return c.role.backbone && (c.up() || c.opening() && c.socket == "") })
}

// dispensable reports whether c is a backbone link whose ends have more than these many, and which the room can do without.
func (s shape) dispensable(now time.Duration, c *conn, mine, theirs int) bool {
	return c.relays() && now-c.changedAt > pruneAfter &&
		len(c.peer.advert.links) > theirs && len(s.links.roster.self.advert.links) > mine && s.routes.bypassed(c.peer)
}

// backbone chooses the links that relay.
type backbone struct {
	shape
	rand     *rand.Rand
	standing *standing
	dialler  *dialler
	adverts  *advertiser

	// arrivingAt is when this peer last had no seat.
	arrivingAt time.Duration
}

// tune moves the backbone one step towards its shape.
func (b *backbone) tune(now time.Duration) {
	if !b.standing.seated {
		b.arrivingAt = now
	}
	for _, c := range b.links.all {
		switch {
		case !c.up() || c.closeAt != 0:
		case b.overstayed(now, c):
			b.links.close(now, c)
		case !c.role.backbone && !c.peer.reachable && !c.peer.advert.left && now-c.liveness.heardAt < b.cfg.LinkTimeout/2:
			b.links.changeRole(now, c, true) // It is the only way there.
		case c.role.backbone && !c.peer.reachable && !b.links.roster.self.advert.lists(c.peer.id):
			b.adverts.schedule(now, true) // It took another's place, and cannot wait until it has been measured.
		}
	}
	switch b.cfg.Topology {
	case Partial:
		b.grow(now)
		b.prune(now)
	case Full:
		for _, p := range b.routes.reached {
			if p.id > b.links.roster.self.id && b.dialler.dialable(now, p) {
				b.dialler.offer(now, "", p, true)
			}
		}
	case Star:
		b.tuneStar(now)
	}
}

// overstayed reports whether c leads to a newcomer that has had long enough to get a seat.
func (b *backbone) overstayed(now time.Duration, c *conn) bool {
	room, a := b.standing.charter, &c.peer.advert
	if a.Host != room.Host || room.Seat(c.peer.id) != nil {
		return false
	}
	return a.WantsSeat != 0 && now-c.peer.askedSeatAt > unseatedAfter || now-c.began > downloadLimit
}

// grow adds backbone links: at random until there are half enough, which keeps
// routes short and the room in one piece, and then to the nearest. The second half
// is in no hurry, since spares and others' offers often fill it with no handshake.
func (b *backbone) grow(now time.Duration) {
	have := b.held() - b.links.count(func(c *conn) bool {
		return c.opening() && c.peer != nil && c.role.backbone && now-c.began > 2*c.patience()
	})
	if have >= safeDegree {
		have += b.links.count(func(c *conn) bool { return c.stage == quiet && now-c.changedAt < mendAfter })
	}
	for degree := b.degree(b.links.roster.self); have < degree && !b.dialler.busy(now); have++ {
		short := have < (degree+1)/2
		switch best := b.choose(now, short); {
		case best == nil:
			return
		case best.link != nil:
			b.links.changeRole(now, best.link, true)
			b.dialler.retryLater(now, best)
		case (short || b.settled(now)) && b.dialler.makeRoom(now, forBackbone):
			b.dialler.offer(now, "", best, true)
		default:
			return
		}
	}
}

// settled reports whether this peer has had its seat for a while, and is opening no link that could serve.
func (b *backbone) settled(now time.Duration) bool {
	return now-b.arrivingAt >= settleFor && !slices.ContainsFunc(b.links.all, func(c *conn) bool {
		return c.opening() && c.peer != nil && !c.stalled(now)
	})
}

// premature reports whether either end of a link to p has yet to get its first seat. Its handshake would hold up the
// download of the world. And uplinks are not yet known to be thin, so on those it would only be pruned again.
func (b *backbone) premature(p *member) bool {
	return !b.standing.seated || b.standing.arriving(p) && !p.advert.Returning
}

// choose returns the best peer for one more backbone link, or nil.
func (b *backbone) choose(now time.Duration, atRandom bool) (best *member) {
	var bestScore uint64
	for _, p := range b.routes.reached {
		promotable := p.link != nil && !p.link.role.backbone && p.dialling.ready(now)
		if b.premature(p) || !promotable && !b.dialler.dialable(now, p) || len(p.advert.links) >= b.limit(p) {
			continue
		}
		score := uint64(p.roundTrip() / 2 / time.Millisecond)
		if atRandom {
			score = b.rand.Uint64N(100)
		}
		// Peers with links to spare come first, so that this one displaces none.
		score += uint64(max(0, len(p.advert.links)+1-b.degree(p)))*40 + b.rand.Uint64N(10)
		if p.advert.thin {
			score += 200
		}
		// A spare is already open. But spares join players who stand together, and make a poor random half.
		if !promotable && atRandom {
			score += 40
		} else if !promotable {
			score += 120
		}
		if best == nil || score < bestScore {
			best, bestScore = p, score
		}
	}
	return best
}

// prune demotes surplus links. It keeps the nearest half, and picks among the rest at random.
func (b *backbone) prune(now time.Duration) {
	self := b.links.roster.self
	limit := min(b.degree(self)+1, b.cfg.MaxLinks-1)
	if len(self.advert.links) <= limit || b.adverts.pending() {
		return
	}
	links := slices.DeleteFunc(slices.Clone(b.links.all), func(c *conn) bool { return !c.relays() })
	slices.SortStableFunc(links, func(a, b *conn) int { return cmp.Compare(a.latency, b.latency) })
	far := links[min(b.degree(self)/2, len(links)):]
	b.rand.Shuffle(len(far), func(i, j int) { far[i], far[j] = far[j], far[i] })
	surplus := len(links) - limit
	for _, c := range far {
		theirs := b.degree(c.peer)
		if b.thin(self) && !b.thin(c.peer) {
			theirs = min(theirs, 2) // The other end can find a better neighbour.
		}
		if surplus <= 0 || !b.dispensable(now, c, limit, theirs) {
			continue
		}
		b.links.changeRole(now, c, false)
		surplus--
		if len(b.routes.reached) < 32 {
			return // In a small room, two links may each be the other's only bypass.
		}
	}
}

// checkPromotion takes back a neighbour's promotion of a link, if this peer has too many.
func (b *backbone) checkPromotion(now time.Duration, c *conn) {
	if c.relays() && c.peer.reachable && b.held() > b.limit(b.links.roster.self) {
		b.links.changeRole(now, c, false)
	}
}

func (b *backbone) tuneStar(now time.Duration) {
	self, hub := b.links.roster.self, b.links.roster.byID[b.standing.acting]
	switch {
	case hub == nil || hub == self:
	case b.dialler.dialable(now, hub):
		b.dialler.offer(now, "", hub, true)
	case hub.link != nil && !hub.link.role.backbone:
		b.links.changeRole(now, hub.link, true)
	case hub.link != nil && hub.advert.lists(self.id):
		// A route to the hub counts only once both ends advertise it. Until then these links are the way there.
		for _, c := range b.links.all {
			// A link to another side stays, so that each host can count the other's followers.
			if c.relays() && c != hub.link && c.peer.advert.Host == b.standing.charter.Host &&
				c.peer.advert.lists(hub.id) && hub.advert.lists(c.peer.id) {
				b.links.changeRole(now, c, false)
			}
		}
	}
}
