package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
)

const (
	// assumedLatency stands in for a link's latency until it has been measured.
	assumedLatency = 40 * time.Millisecond
	// A link's latency is advertised afresh at most this often.
	latencyHold = 5 * time.Second
	// A link to a peer that does not relay is advertised as shunCost longer, for shunFor.
	shunCost = time.Second
	shunFor  = time.Minute
)

// advertiser decides what this peer's own advert says of its links, and when the next one leaves.
type advertiser struct {
	links  *linkSet
	routes *router

	due, sentAt time.Duration
	thinness    thinness
}

// schedule asks for a new advert. Every peer pays for each one, so those that
// change nobody's reachability wait longer, and all do in a larger room.
func (a *advertiser) schedule(now time.Duration, urgent bool) {
	pause := 30*time.Millisecond + time.Duration(len(a.routes.reached))*time.Millisecond/2
	soonest := now
	if !urgent {
		pause, soonest = 8*pause, now+2*pause
	}
	a.due = min(a.due, max(soonest, a.sentAt+pause))
}

// pending reports whether the last advert is out of date.
func (a *advertiser) pending() bool { return a.due != link.Never }

// list returns the links to advertise now.
func (a *advertiser) list(now time.Duration) (links []advertLink) {
	for _, c := range a.links.all {
		if !c.relays() || c.closeAt != 0 {
			continue
		}
		if c.latencyAt == 0 && c.BaseRoundTrip() > 0 {
			c.latency, c.latencyAt = oneWay(c), now|1
		}
		c.latency = cmp.Or(c.latency, assumedLatency)
		latency := c.latency
		if c.shunnedAt != 0 {
			latency = min(latency+shunCost, maxLatency)
		}
		links = append(links, advertLink{c.peer.id, latency})
	}
	slices.SortFunc(links, func(a, b advertLink) int { return cmp.Compare(a.peer, b.peer) })
	return links
}

func oneWay(c *conn) time.Duration {
	return min(max((c.BaseRoundTrip()/2).Truncate(time.Millisecond), time.Millisecond), maxLatency)
}

func (a *advertiser) shun(now time.Duration, c *conn) {
	if c.shunnedAt == 0 {
		c.shunnedAt = now | 1
		a.schedule(now, true)
	}
}

// review asks for an advert if the uplink or a link's latency has changed enough.
// Small or frequent changes are left out, so that routes do not churn.
func (a *advertiser) review(now time.Duration) {
	if a.thinness.review(now, a.links.uplink.Rate(), a.links.measure) {
		a.schedule(now, a.thinness.thin)
	}
	for _, c := range a.links.all {
		if c.shunnedAt != 0 && now-c.shunnedAt > shunFor {
			c.shunnedAt = 0
			a.schedule(now, false)
		}
		if !c.relays() || c.BaseRoundTrip() == 0 || c.latencyAt != 0 && now-c.latencyAt < latencyHold {
			continue
		}
		if change := (oneWay(c) - c.latency).Abs(); c.latency == 0 || change > 15*time.Millisecond && change > c.latency/2 {
			c.latencyAt = 0
			a.schedule(now, false)
		}
	}
}
