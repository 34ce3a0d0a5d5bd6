package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// A peer lists its links for its neighbours when they change, but no more often than
	// onwardGap; and at least every onwardRefresh, since the list is not resent if it is lost.
	onwardGap     = 400 * time.Millisecond
	onwardRefresh = 2 * time.Second
	// onwardLife is how long a neighbour's list is believed.
	onwardLife = 2*onwardRefresh + time.Second
	// maxOnward bounds the links in a list, and onwardStep is the unit of their costs.
	maxOnward  = 64
	onwardStep = 2 * time.Millisecond
	// idleCost stands for the packet that a message needs to itself, on a link where no stream is flowing.
	idleCost = 20 * time.Millisecond
)

// A list is patient enough to leave with the next pulse, even on a spare.
var onwardDelivery = Delivery{Lane: Background, Patience: time.Second}

// onward is the links that a neighbour last said it has.
type onward struct {
	heardAt time.Duration
	links   []onwardLink
}

// onwardLink names its far end by the low bits of an id. Where two peers share
// those, a message may go to a relay that has no link, and takes the routes from there.
type onwardLink struct {
	peer uint16
	cost byte
}

// shortcuts finds ways of two hops. Spares are not advertised, since every peer would pay
// for each change. So a peer tells only its neighbours, who can then send through it.
type shortcuts struct {
	links *linkSet

	// told is what the last list was of, and toldAt when it left.
	told   uint64
	toldAt time.Duration
}

// cost is that of one hop over c.
func (c *conn) cost() time.Duration {
	cost := assumedLatency + hopCost
	if c.BaseRoundTrip() > 0 {
		cost = oneWay(c) + hopCost
	}
	if !c.role.needed {
		cost += idleCost
	}
	return cost
}

// tell lists this peer's links for its neighbours, if that is due.
func (s *shortcuts) tell(now time.Duration) {
	var sum uint64
	for _, c := range s.links.all {
		if c.up() {
			sum += mix(uint64(c.id))
		}
	}
	if since := now - s.toldAt; since < onwardGap || sum == s.told && since < onwardRefresh {
		return
	}
	s.told, s.toldAt = sum, now
	w, listed := wire.Start(wire.Onward), 0
	for _, c := range s.links.all {
		if c.up() && listed < maxOnward {
			w = w.Uint16(uint16(c.peer.id)).Byte(byte(min(c.cost()/onwardStep, 255)))
			listed++
		}
	}
	for _, c := range s.links.all {
		if c.up() && (c.role.backbone || c.role.wanted) {
			s.links.queue(now, c, w, onwardDelivery)
		}
	}
}

func (s *shortcuts) onOnward(now time.Duration, via *conn, r wire.Reader) error {
	o := &via.onward
	o.heardAt, o.links = now, o.links[:0]
	for r.More() && len(o.links) < maxOnward {
		o.links = append(o.links, onwardLink{r.Uint16(), r.Byte()})
	}
	if r.End() != nil {
		o.links = nil
	}
	return r.Err()
}

// best returns the first link of the cheapest way to a peer that has no link of its own, and that way's cost.
// It is p's route unless two hops are cheaper, and nil if no route reaches p.
func (s *shortcuts) best(now time.Duration, p *member) (way *conn, cost time.Duration) {
	way = p.nextHop()
	if way == nil {
		return nil, 0
	}
	cost = p.distance + time.Duration(p.hops)*(hopCost+idleCost)
	if now-s.toldAt > onwardLife {
		return way, cost // This peer seeks no spares, so it need not take a neighbour's word for any.
	}
	for _, c := range s.links.all {
		if !c.up() || now-c.onward.heardAt > onwardLife || avoided(c) {
			continue
		}
		i := slices.IndexFunc(c.onward.links, func(l onwardLink) bool { return l.peer == uint16(p.id) })
		if i < 0 {
			continue
		}
		if through := c.cost() + time.Duration(c.onward.links[i].cost)*onwardStep; through < cost {
			way, cost = c, through
		}
	}
	return way, cost
}

// avoided reports whether the far end of c should not relay: it is thin, or this peer or all the routes to it shun it.
func avoided(c *conn) bool {
	return c.peer.advert.thin || c.shunnedAt != 0 || c.peer.distance >= shunCost/2
}

// stretch is the cost of the best way to p, as a multiple of the mean of this peer's own links.
func (s *shortcuts) stretch(now time.Duration, p *member) float64 {
	var sum, count time.Duration
	for _, c := range s.links.all {
		if c.up() {
			sum += c.cost()
			count++
		}
	}
	_, cost := s.best(now, p)
	return float64(int64(cost)*int64(count)) / float64(cmp.Or(sum, 1))
}
