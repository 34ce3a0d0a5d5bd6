package mesh

import (
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// handshakeTimeout bounds the time from an offer to a proven link.
	handshakeTimeout = 6 * time.Second
	minUplink        = 32_000
	// A link that has been quiet for this share of the timeout is asked to answer at once.
	quietShare = 3
)

// conn is a link at any stage: being signalled, open and greeting, or up.
type conn struct {
	// Conn is nil until the other end has proven who it is.
	*link.Conn
	id LinkID
	// token is the offerer's name for the link, which both ends know.
	token   uint64
	offered bool
	// A link is signalled either through the server to socket, or through the mesh to peer.
	socket string
	peer   *member

	// began is when the handshake did, and raisedAt when it ended.
	began, raisedAt time.Duration
	// binding is set once the channel opens.
	binding, hello []byte
	helloAt        time.Duration
	// confirmed is set once the other end has shown that it has this end's hello.
	confirmed bool
	// closeAt, if set, is when to drop a link that has been told why.
	closeAt time.Duration

	role   role
	heard  time.Duration
	pulse  pulsing
	due    time.Duration
	closed bool

	// latency is what this end advertises, and latencyAt when that last changed.
	latency, latencyAt time.Duration
	// shunnedAt, if set, is when the other end was last found not to relay.
	shunnedAt time.Duration
	// untold has the peers whose newest advert the other end may lack. It was last sent one at toldAt.
	untold []*member
	toldAt time.Duration
	// firstHops is the other end's routing table, computed for routes of that generation.
	firstHops  []int16
	generation uint64
}

func (c *conn) up() bool { return c.Conn != nil }

func (c *conn) source() clock.Source { return clock.Source(c.id) }

func (m *Mesh) newConn(now time.Duration, token uint64, backbone bool) *conn {
	m.lastLink++
	c := &conn{id: m.lastLink, token: token, began: now, due: link.Never, role: role{backbone: backbone, wantedAt: now}}
	m.links, m.linkByID[c.id] = append(m.links, c), c
	return c
}

// drop ends a link at any stage.
func (m *Mesh) drop(now time.Duration, c *conn) {
	if c.closed {
		return
	}
	c.closed = true
	if c.binding != nil {
		m.transmit(c, wire.Start(wire.Bye))
	}
	m.net.Close(c.id)
	delete(m.linkByID, c.id)
	// Callers may be ranging over the links, so the old slice is left as it is.
	m.links = slices.DeleteFunc(slices.Clone(m.links), func(other *conn) bool { return other == c })

	if !c.up() {
		m.handshakeFailed(now, c)
		return
	}
	m.clock.Drop(c.source())
	c.peer.link = nil
	if c.role.backbone {
		m.readvertise(now, true)
	}
	m.handler.Linked(now, c.peer.id, false)
}

// LinkClosed reports that a link failed, or that the other end closed it.
func (m *Mesh) LinkClosed(now time.Duration, id LinkID) {
	if c := m.linkByID[id]; c != nil {
		m.drop(now, c)
	}
}

func (m *Mesh) tendLinks(now time.Duration) {
	for _, c := range m.links {
		switch {
		case c.closeAt != 0 && now >= c.closeAt,
			!c.up() && now-c.began >= handshakeTimeout,
			c.up() && now-c.heard >= m.cfg.LinkTimeout:
			m.drop(now, c)
			continue
		case c.binding != nil && !c.confirmed && now-c.helloAt >= helloInterval:
			m.greet(now, c)
		}
		if c.up() && now-c.heard >= m.cfg.LinkTimeout/quietShare {
			c.pulse.asking = true
			m.pulseNow(now, c)
		}
	}
	if now >= m.reviewAt {
		m.reviewAt = now + link.ReviewInterval
		m.reviewCongestion(now)
		m.reviewUplink(now)
	}
}

func (m *Mesh) reviewCongestion(now time.Duration) {
	links, congested, rerouted := 0, 0, false
	for _, c := range m.links {
		if c.up() {
			// A link that opened behind a queue takes that for its own length, so it has no say.
			if c.Review(now) {
				links, congested = links+1, congested+1
			} else if c.BaseRoundTrip() > 0 && (m.congestedAt == 0 || c.raisedAt < m.congestedAt-link.ReviewInterval) {
				links++
			}
			rerouted = rerouted || c.Rerouted()
			m.reviewLatency(now, c)
		}
	}
	// Queues on most links at once are one queue: this peer's own uplink. But a queue
	// there would have drained on a link that has proved to be only longer.
	atUplink := congested*2 > links && !rerouted
	for _, c := range m.links {
		if c.up() {
			if c.Pace(now, atUplink); rerouted {
				c.Rebase(now) // Quiet links have too few samples to find that out for themselves.
			}
		}
	}
	if !atUplink {
		m.congestedAt = 0
	} else if m.congestedAt == 0 {
		m.congestedAt = now | 1
	}
	if rerouted {
		m.uplink.Restore()
	}
	m.uplink.Review(now, atUplink)
}

// Packet takes in a datagram. A malformed one is counted and dropped.
func (m *Mesh) Packet(now time.Duration, id LinkID, packet []byte) {
	c := m.linkByID[id]
	if c == nil || c.binding == nil {
		return
	}
	m.carry(now)
	m.stats.PacketsReceived++
	m.stats.BytesReceived += uint64(len(packet))
	if m.cfg.Trace != nil {
		m.cfg.Trace(c.peerID(), false, packet)
	}
	switch t, _ := wire.Open(packet); {
	case t == wire.Hello:
		m.count(m.onHello(now, c, packet))
	case t == wire.Bye && len(packet) == 1:
		m.drop(now, c)
	case t != wire.Data:
		m.count(wire.ErrMalformed)
	case c.up():
		m.onData(now, c, packet)
	}
}

func (m *Mesh) onData(now time.Duration, c *conn, packet []byte) {
	err := c.Receive(now, packet, func(msg []byte) {
		if !c.closed {
			m.count(m.onMessage(now, c, msg))
		}
	})
	m.count(err)
	switch {
	case err == nil:
		c.heard, c.confirmed, c.pulse.asking = now, true, false
		m.schedule(c)
	case errors.Is(err, link.ErrOverrun):
		m.drop(now, c)
	}
}

func (m *Mesh) onMessage(now time.Duration, c *conn, msg []byte) error {
	switch t, r := wire.Open(msg); t {
	case wire.Pulse:
		return m.onPulse(now, c, r)
	case wire.Advert:
		return m.onAdvert(now, c, msg)
	case wire.AdvertList:
		return m.onAdvertList(now, c, r)
	case wire.Charter:
		return m.onCharter(now, c, msg)
	case wire.CharterNews, wire.CharterAsk:
		return m.onCharterNews(now, c, t, r)
	case wire.Routed:
		return m.onRouted(now, c, msg)
	default:
		return m.deliver(now, c.peer.id, c.peer.id, msg)
	}
}

func (m *Mesh) count(err error) {
	if err != nil {
		m.stats.Malformed++
	}
}

func (c *conn) peerID() ID {
	if c.peer == nil {
		return 0
	}
	return c.peer.id
}

func (m *Mesh) queue(now time.Duration, c *conn, msg []byte, d Delivery) bool {
	ok := c.Queue(now, msg, link.Delivery(d))
	m.schedule(c)
	return ok
}

func (m *Mesh) schedule(c *conn) {
	c.due = min(c.Deadline(), c.pulse.due, c.pulse.advertsDue)
	m.flushAt = min(m.flushAt, c.due)
}

// Flush sends the advert and the packets that are due.
func (m *Mesh) Flush(now time.Duration) {
	m.carry(now)
	if m.adverts.due <= now {
		m.publish(now)
	}
	if m.flushAt > now {
		return
	}
	m.flushAt = link.Never
	// Starting at a different link each time shares a tight uplink fairly.
	first := int(m.stats.PacketsSent % uint64(max(len(m.links), 1)))
	for i := range m.links {
		c := m.links[(first+i)%len(m.links)]
		if c.due <= now {
			m.flush(now, c)
		}
		m.flushAt = min(m.flushAt, c.due)
	}
}

// Hurry sends what is waiting for a packet to share, without waiting.
func (m *Mesh) Hurry(now time.Duration) {
	for _, c := range m.links {
		if c.up() {
			c.Wake(now)
			m.flush(now, c)
		}
	}
}

func (m *Mesh) flush(now time.Duration, c *conn) {
	m.tellAdverts(now, c)
	if c.pulse.due <= now {
		c.Wake(now)
	}
	rider := func() []byte { return m.nextPulse(now, c) }
	for packet := c.Flush(now, m.packet, rider); packet != nil; packet = c.Flush(now, m.packet, rider) {
		m.transmit(c, packet)
	}
	m.schedule(c)
}

func (m *Mesh) transmit(c *conn, packet []byte) {
	if !m.net.Send(c.id, packet) {
		return
	}
	m.stats.PacketsSent++
	m.stats.BytesSent += uint64(len(packet))
	if m.cfg.Trace != nil {
		m.cfg.Trace(c.peerID(), true, packet)
	}
}
