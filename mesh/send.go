package mesh

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
)

// Delivery says how to send a message.
type Delivery struct {
	Lane     Lane
	Reliable bool
	// Patience is how long the message may wait for others to share its packet.
	Patience time.Duration
}

// Lane is a class of traffic.
type Lane = link.Lane

// Urgent always goes first. The others share what is left, each with less than the one before, and none starves.
const (
	Urgent     Lane = link.Urgent
	Normal     Lane = link.Normal
	Fresh      Lane = link.Fresh
	Background Lane = link.Background
	Bulk       Lane = link.Bulk
)

// Send sends a message to one peer, directly if they are linked and else along
// the route. Reliable covers each hop, so a route that breaks can still lose
// it; [Mesh.Post] covers the whole way. It reports false if it could not be queued.
func (m *Mesh) Send(now time.Duration, to ID, msg []byte, d Delivery) bool {
	return m.courier.send(now, m.roster.byID[to], msg, d)
}

// Post sends mail: it arrives once and in order, whatever the routes do, unless
// the peer stays unreachable. It reports false if too much is waiting.
func (m *Mesh) Post(now time.Duration, to ID, msg []byte, lane Lane) bool {
	return m.courier.post(now, m.roster.byID[to], msg, lane)
}

// Spread passes a message to this peer's children in origin's tree, but not back
// to via. When all do so, it reaches each peer once. The caller checks for duplicates.
func (m *Mesh) Spread(now time.Duration, origin, via ID, msg []byte, d Delivery) {
	root, self := m.roster.byID[origin], m.roster.self
	if root == nil || root != self && m.routes.linkedToAll(root) {
		return
	}
	for _, c := range m.links.all {
		// A link that has just been demoted is in the trees until the next advert.
		if !c.up() || c.peer.id == via || !c.role.backbone && !self.advert.lists(c.peer.id) || !m.routes.feeds(c.peer, root) {
			continue
		}
		// While a link is bringing a newcomer the world, streams would only hold that up.
		if d.Reliable || c.Queued(Bulk) == 0 || !m.standing.arriving(c.peer) {
			m.links.queue(now, c, msg, d)
		}
	}
}

// OnRoute reports whether a message that origin has spread should come from via.
// An origin that a message names is only a claim. Unless the message is signed, ask
// this before believing or relaying it, or any neighbour could speak for anyone.
func (m *Mesh) OnRoute(now time.Duration, origin, via ID) bool {
	root, neighbour := m.roster.byID[origin], m.roster.byID[via]
	return root != nil && neighbour != nil && m.routes.brings(now, neighbour, root)
}
