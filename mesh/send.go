package mesh

import (
	"bytes"
	"cmp"
	"iter"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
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

const (
	// MaxHops ends a message that loops while peers disagree on the routes.
	MaxHops = 24
	// RoutedOverhead is what a message gains when it has to be relayed.
	RoutedOverhead = 1 + 1 + 1 + 8 + 8
	// relayPatience lets a relayed message share a packet.
	relayPatience = 4 * time.Millisecond
	// streamPatience is longer, for a link on which this peer's own stream will soon leave.
	streamPatience = 25 * time.Millisecond
)

// Send sends a message to one peer, directly if they are linked and else along
// the route. Reliable covers each hop, so a route that breaks can still lose
// it; [Mesh.Post] covers the whole way. It reports false if it could not be queued.
func (m *Mesh) Send(now time.Duration, to ID, msg []byte, d Delivery) bool {
	return m.send(now, to, msg, d, !d.Reliable)
}

// send is Send. With hopeful it may take a shortcut, which no advert vouches for.
func (m *Mesh) send(now time.Duration, to ID, msg []byte, d Delivery, hopeful bool) bool {
	p := m.members[to]
	c := m.towards(p, true)
	if c == nil {
		return false
	}
	if hopeful {
		c = cmp.Or(m.shortcut(p), c)
	}
	if c.peer.id == to {
		return m.queue(now, c, msg, d)
	}
	var w wire.Writer
	if !d.Reliable {
		w = m.scratch[:0]
	}
	w = w.Byte(byte(wire.Routed)).Byte(MaxHops).Byte(packDelivery(d)).Uint64(uint64(m.self.id)).Uint64(uint64(to)).Raw(msg)
	if !d.Reliable {
		m.scratch = w
	}
	return m.queue(now, c, w, d)
}

func packDelivery(d Delivery) byte {
	if d.Reliable {
		return byte(d.Lane)<<1 | 1
	}
	return byte(d.Lane) << 1
}

func (m *Mesh) onRouted(now time.Duration, via *conn, msg []byte) error {
	_, r := wire.Open(msg)
	hops, how, from, to := r.Byte(), r.Byte(), ID(r.Uint64()), ID(r.Uint64())
	d := Delivery{Lane: Lane(how >> 1), Reliable: how&1 != 0}
	if !r.More() || d.Lane > Bulk || hops > MaxHops || from == m.self.id && to == from {
		return wire.ErrMalformed
	}
	if to == m.self.id {
		return m.deliver(now, from, via.peer.id, r.Rest())
	}
	c := m.towards(m.members[to], true)
	if c == nil || hops == 0 {
		return nil
	}
	if d.Reliable {
		msg = bytes.Clone(msg)
	} else {
		m.scratch = append(m.scratch[:0], msg...)
		msg = m.scratch
	}
	if msg[1]--; d.Lane == Fresh && c.role.needed {
		d.Patience = streamPatience
	} else if d.Lane != Urgent {
		d.Patience = relayPatience
	}
	m.queue(now, c, msg, d)
	return nil
}

func (m *Mesh) deliver(now time.Duration, from, via ID, msg []byte) error {
	switch t, r := wire.Open(msg); t {
	case wire.Mail:
		return m.onMail(now, from, msg)
	case wire.MailAck:
		return m.onMailAck(now, from, r)
	default:
		return m.handler.Message(now, from, via, msg)
	}
}

// Spread passes a message to this peer's children in origin's tree, but not back
// to via. When all do so, it reaches each peer once. The caller checks for duplicates.
func (m *Mesh) Spread(now time.Duration, origin, via ID, msg []byte, d Delivery) {
	root := m.members[origin]
	if root == nil || root != m.self && m.linkedToAll(root) {
		return
	}
	for _, c := range m.links {
		if m.feeds(c, root) && c.peer.id != via && (d.Reliable || !m.arriving(c)) {
			m.queue(now, c, msg, d)
		}
	}
}

// arriving reports whether a link is bringing a newcomer the world. Until that is
// done it has no use for streams, which would only hold it up.
func (m *Mesh) arriving(c *conn) bool {
	return c.Queued(Bulk) > 0 && m.Charter() != nil && !m.Charter().Present(c.peer.id)
}

// Neighbours yields the peers at the ends of this peer's backbone links.
func (m *Mesh) Neighbours() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, c := range m.links {
			if c.up() && c.role.backbone && c.closeAt == 0 && !yield(c.peer.id) {
				return
			}
		}
	}
}

// Linked reports whether this peer has a link of any kind to another.
func (m *Mesh) Linked(id ID) bool {
	p := m.members[id]
	return p != nil && p.link != nil
}

// Backbone reports whether this peer has a backbone link to another.
func (m *Mesh) Backbone(id ID) bool { return m.Linked(id) && m.members[id].link.role.backbone }

// Receiving returns the bytes of unfinished messages from a neighbour, which grow as a large one comes in.
func (m *Mesh) Receiving(id ID) int {
	if m.Linked(id) {
		return m.members[id].link.Receiving()
	}
	return 0
}

// Queued returns the bytes waiting in one lane of the link to a neighbour.
func (m *Mesh) Queued(id ID, lane Lane) int {
	if p := m.members[id]; p != nil && p.link != nil {
		return p.link.Queued(lane)
	}
	return 0
}

// Headroom returns the bytes a second that this peer may add of its own choice. That
// is half of its uplink, and less while what it must send or relay is queueing.
func (m *Mesh) Headroom() int {
	const drainsInASecond = 4
	backlog := 0
	for _, c := range m.links {
		if c.up() {
			backlog += c.Waiting()
		}
	}
	return max(m.uplink.Rate()/2-drainsInASecond*backlog, m.uplink.Rate()/16)
}
