package mesh

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// A quiet link is closed after this long.
const quietLife = 30 * time.Second

// linkEvents is what a linkSet tells the rest of the mesh.
type linkEvents interface {
	// linkUp and linkDown may come many times for one link, as it goes quiet and returns.
	linkUp(now time.Duration, c *conn)
	linkDown(now time.Duration, c *conn)
	roleChanged(now time.Duration, c *conn)
	handshakeFailed(now time.Duration, c *conn)
	// mismatched reports a peer that cannot play with this one.
	mismatched(now time.Duration, c *conn, why error)
	// flushing is the last chance to queue a message for the packets about to leave.
	flushing(now time.Duration, c *conn)
	// advertHash is for comparing with a neighbour's, and advertsDiffer says that the two have stayed apart.
	advertHash() uint32
	advertsDiffer(now time.Duration, c *conn)
	// message delivers what came over c. An error means that it was malformed.
	message(now time.Duration, c *conn, msg []byte) error
}

// linkSet owns the links. It takes each from its hello to its close, and moves its packets.
type linkSet struct {
	cfg    *Config
	net    Network
	keys   *keyring
	roster *roster
	clock  *clock.Sync
	events linkEvents

	// all is replaced and never changed when a link closes, so it is safe to close links while ranging over it.
	all    []*conn
	byID   map[LinkID]*conn
	lastID LinkID
	uplink *link.Uplink

	flushAt, reviewAt time.Duration
	stats             Stats

	// These are scratch.
	packet, rider []byte
	due           []*conn
	paths         []*link.Conn
}

func (s *linkSet) add(now time.Duration, h handshake, peer *member, backbone bool) *conn {
	s.lastID++
	c := &conn{
		id: s.lastID, handshake: h, peer: peer, began: now, changedAt: now, due: link.Never,
		role: role{backbone: backbone, wantedAt: now}, owed: owedAdverts{due: link.Never},
	}
	s.all, s.byID[c.id] = append(s.all, c), c
	return c
}

func (s *linkSet) count(counts func(*conn) bool) (n int) {
	for _, c := range s.all {
		if counts(c) {
			n++
		}
	}
	return n
}

// strained reports whether the uplink is too thin just now to take on more than it must.
func (s *linkSet) strained() bool { return s.uplink.Rate() < thinUplink }

// raise puts a link to use: one whose other end has just proved to be p, or a quiet one that has returned.
func (s *linkSet) raise(now time.Duration, c *conn, p *member) {
	for _, old := range []*conn{p.link, p.quiet} {
		if old != nil && old != c {
			s.close(now, old)
		}
	}
	if c.opening() {
		c.Conn = link.New(now, s.uplink, c.overhead)
		c.liveness = liveness{timeout: s.cfg.LinkTimeout, heardAt: now, ackedAt: now + c.pace, sparse: !c.role.backbone}
	}
	c.stage, c.changedAt, c.peer = up, now, p
	c.pulse = pulsing{due: now, sentAt: now - time.Second, checkAt: now + checkInterval}
	c.role.wantedAt = now
	p.link, p.quiet = c, nil
	s.schedule(c)
	s.events.linkUp(now, c)
}

// lower takes a link that is up out of use.
func (s *linkSet) lower(now time.Duration, c *conn, to stage) {
	c.stage, c.changedAt = to, now
	c.peer.link = nil
	if to == quiet {
		c.peer.quiet = c
	}
	s.clock.Drop(c.source())
	s.events.linkDown(now, c)
}

// close ends a link at any stage.
func (s *linkSet) close(now time.Duration, c *conn) {
	was := c.stage
	if was == closed {
		return
	}
	c.stage = closed
	if c.greeting.begun() {
		s.transmit(c, wire.Start(wire.Bye))
	}
	s.net.Close(c.id)
	delete(s.byID, c.id)
	s.all = slices.DeleteFunc(slices.Clone(s.all), func(other *conn) bool { return other == c })
	switch was {
	case opening:
		s.events.handshakeFailed(now, c)
	case up:
		s.lower(now, c, closed)
	default:
		c.peer.quiet = nil
	}
}

// tend times links out, and reviews their budgets. It reports whether it did the review.
func (s *linkSet) tend(now time.Duration) (reviewed bool) {
	for _, c := range s.all {
		silent := c.up() && c.liveness.quiet(now, c.Timeout())
		switch {
		case c.stage == closed:
		case c.closeAt != 0 && now >= c.closeAt,
			c.opening() && now-c.changedAt >= c.timeout(),
			c.stage == quiet && now-c.changedAt >= quietLife,
			silent && !c.role.backbone:
			s.close(now, c)
		case silent:
			s.lower(now, c, quiet)
		case c.greeting.due(now, c.pace):
			s.greet(now, c)
		}
		if c.stage == up || c.stage == quiet {
			s.askIfSilent(now, c)
		}
	}
	if now < s.reviewAt {
		return false
	}
	s.reviewAt = now + link.ReviewInterval
	s.paths = s.paths[:0]
	for _, c := range s.all {
		if c.up() {
			s.paths = append(s.paths, c.Conn)
		}
	}
	s.uplink.Review(now, s.paths)
	if s.strained() || s.roster.self.advert.thin {
		s.uplink.Economise(s.paths)
	} else {
		s.uplink.Economise(nil)
	}
	return true
}

// measure runs a trial of the uplink, on the links of the last review.
func (s *linkSet) measure(now time.Duration) (rate int, done bool) {
	rate, done = s.uplink.Measure(now, s.paths)
	for _, c := range s.all {
		if c.up() {
			s.schedule(c)
		}
	}
	return rate, done
}

// wake discounts time in which this process did not run.
func (s *linkSet) wake(now, asleep time.Duration) {
	for _, c := range s.all {
		if c.up() {
			c.liveness.discount(now, asleep)
		}
	}
}

// receive takes in a datagram. A malformed one is counted and dropped.
func (s *linkSet) receive(now time.Duration, id LinkID, packet []byte) {
	c := s.byID[id]
	if c == nil || !c.greeting.begun() {
		return
	}
	s.stats.PacketsReceived++
	s.stats.BytesReceived += uint64(len(packet))
	if s.cfg.Trace != nil {
		s.cfg.Trace(c.peerID(), false, packet)
	}
	switch t, _ := wire.Open(packet); {
	case t == wire.Hello:
		s.countMalformed(s.onHello(now, c, packet))
	case t == wire.Bye && len(packet) == 1:
		s.close(now, c)
	case t != wire.Data:
		s.countMalformed(wire.ErrMalformed)
	case !c.opening():
		s.onData(now, c, packet)
	}
}

func (s *linkSet) onData(now time.Duration, c *conn, packet []byte) {
	err := c.Receive(now, packet, func(msg []byte) {
		// A link that has returned must be up before its messages are handled.
		s.heard(now, c)
		switch t, r := wire.Open(msg); {
		case c.stage == closed:
		case t == wire.Pulse:
			s.countMalformed(s.onPulse(now, c, r))
		default:
			s.countMalformed(s.events.message(now, c, msg))
		}
	})
	s.countMalformed(err)
	switch {
	case err == nil:
		s.heard(now, c)
		s.schedule(c)
		if c.stage != closed && c.MustAcknowledge() {
			s.flushOne(now, c)
		}
	case errors.Is(err, link.ErrOverrun):
		s.close(now, c)
	}
}

func (s *linkSet) heard(now time.Duration, c *conn) {
	c.greeting.confirmed = true
	c.liveness.heardAt, c.liveness.ackedAt = now, max(c.liveness.ackedAt, c.AckedAt())
	if c.stage == quiet && c.AckedAt() == now {
		s.raise(now, c, c.peer)
	}
}

func (s *linkSet) countMalformed(err error) {
	if err != nil {
		s.stats.Malformed++
	}
}

func (s *linkSet) queue(now time.Duration, c *conn, msg []byte, d Delivery) bool {
	ok := c.Queue(now, msg, link.Delivery(d))
	s.schedule(c)
	return ok
}

func (s *linkSet) schedule(c *conn) {
	c.due = min(c.Deadline(), c.WakeTime(c.pulse.due), c.owed.due)
	s.flushAt = min(s.flushAt, c.due)
}

// flush sends the packets that are due. The link that has waited longest goes first, in case the uplink cannot serve all.
func (s *linkSet) flush(now time.Duration) {
	if s.flushAt > now {
		return
	}
	s.flushAt, s.due = link.Never, s.due[:0]
	for _, c := range s.all {
		if c.due <= now {
			s.due = append(s.due, c)
		} else {
			s.flushAt = min(s.flushAt, c.due)
		}
	}
	slices.SortStableFunc(s.due, func(a, b *conn) int { return cmp.Compare(a.Due(), b.Due()) })
	for _, c := range s.due {
		s.flushOne(now, c)
	}
}

// hurry sends what is waiting for a packet to share, without waiting.
func (s *linkSet) hurry(now time.Duration) {
	for _, c := range s.all {
		if c.up() {
			c.Hurry(now)
			s.flushOne(now, c)
		}
	}
}

func (s *linkSet) flushOne(now time.Duration, c *conn) {
	s.events.flushing(now, c)
	if c.pulse.due <= now {
		c.Wake(c.pulse.due)
	}
	rider := func() []byte { return s.nextPulse(now, c) }
	for packet := c.Flush(now, s.packet, rider); packet != nil; packet = c.Flush(now, s.packet, rider) {
		s.transmit(c, packet)
	}
	s.schedule(c)
}

func (s *linkSet) transmit(c *conn, packet []byte) {
	if !s.net.Send(c.id, packet) {
		return
	}
	s.stats.PacketsSent++
	s.stats.BytesSent += uint64(len(packet))
	if s.cfg.Trace != nil {
		s.cfg.Trace(c.peerID(), true, packet)
	}
}
