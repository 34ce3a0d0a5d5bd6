package mesh

import (
	"iter"
	"slices"
	"time"
)

// Neighbours yields the peers at the ends of this peer's backbone links.
func (m *Mesh) Neighbours() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, c := range m.links.all {
			if c.relays() && c.closeAt == 0 && !yield(c.peer.id) {
				return
			}
		}
	}
}

// Linked reports whether this peer has a working link of any kind to another.
func (m *Mesh) Linked(id ID) bool { return m.roster.linkTo(id) != nil }

// Backbone reports whether this peer has a working backbone link to another.
func (m *Mesh) Backbone(id ID) bool { return m.Linked(id) && m.roster.linkTo(id).role.backbone }

// Edges yields the backbone of the room.
func (m *Mesh) Edges() iter.Seq[Edge] { return m.routes.edges }

// Pivotal reports whether a partial mesh would fall apart without this peer.
func (m *Mesh) Pivotal() bool { return m.routes.pivotal() }

// NextHop returns the backbone link that starts the route to a peer.
func (m *Mesh) NextHop(to ID) (LinkID, bool) {
	if c := m.roster.byID[to].nextHop(); c != nil {
		return c.id, true
	}
	return 0, false
}

// Upstream returns the neighbour from which an origin's messages should come, or zero.
func (m *Mesh) Upstream(origin ID) ID {
	if c := m.roster.byID[origin].nextHop(); c != nil {
		return c.peer.id
	}
	return 0
}

// RoundTrip returns the round trip to a peer, over its link or its route, or zero if there is neither.
func (m *Mesh) RoundTrip(to ID) time.Duration { return m.roster.byID[to].roundTrip() }

// Shun steers the room's routes off the link to a neighbour, for a while. The
// slower claim about a link counts, so this takes nobody's word or consent.
func (m *Mesh) Shun(now time.Duration, id ID) {
	if c := m.roster.linkTo(id); c != nil {
		m.adverts.shun(now, c)
	}
}

// Receiving returns the bytes of unfinished messages from a neighbour, which grow as a large one comes in.
func (m *Mesh) Receiving(id ID) int {
	if c := m.roster.linkTo(id); c != nil {
		return c.Receiving()
	}
	return 0
}

// Queued returns the bytes waiting in one lane of the link to a neighbour.
func (m *Mesh) Queued(id ID, lane Lane) int {
	if c := m.roster.linkTo(id); c != nil {
		return c.Queued(lane)
	}
	return 0
}

// Headroom returns the bytes a second that this peer may add of its own choice. That
// is half of its uplink, and less while what it must send or relay is queueing.
func (m *Mesh) Headroom() int {
	const drainsInASecond = 4
	backlog, rate := 0, m.links.uplink.Rate()
	for _, c := range m.links.all {
		if c.up() {
			backlog += c.Waiting()
		}
	}
	own := max(rate/2-drainsInASecond*backlog, rate/16)
	if m.standing.mostlyThin() {
		// No route can avoid thin peers, and each of them relays what all the others add.
		return min(own, min(m.links.uplink.Capacity(), thinUplink)/(2*max(m.standing.present-1, 1)))
	}
	return own
}

// Backlog returns the bytes of reliable messages and of mail that have yet to be acknowledged.
func (m *Mesh) Backlog() (bytes int) {
	for _, c := range m.links.all {
		if c.up() {
			bytes += c.Unacknowledged()
		}
	}
	for _, p := range m.courier.mailing {
		bytes += p.mail.out.bytes
	}
	return bytes
}

// MailWaiting reports whether a letter to a reachable peer has yet to be acknowledged.
func (m *Mesh) MailWaiting() bool {
	return slices.ContainsFunc(m.courier.mailing, func(p *member) bool { return p.reachable && len(p.mail.out.letters) > 0 })
}

// Settled reports whether the neighbours have acknowledged all that was sent reliably.
func (m *Mesh) Settled() bool {
	return !slices.ContainsFunc(m.links.all, func(c *conn) bool { return c.up() && (!c.Settled() || len(c.owed.whole) > 0) })
}
