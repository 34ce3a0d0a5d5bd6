// Package mesh turns sockets and WebRTC links into a room: who is in it, which
// domain each has, who hosts, and how a message gets from any member to any other.
//
// Two kinds of signed record carry all of its shared state. Each peer floods an
// advert of its own links, from which everyone computes the same routes. The
// host signs a [charter.Charter], which seats the members.
//
// A Mesh does no I/O. Time and inputs come in as arguments, and outputs go to a [Network].
// A game needs only package peer.
package mesh

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/link"
)

// Why a peer could not join, or had to stop.
var (
	ErrServerUnreachable = errors.New("server unreachable")
	ErrVersion           = errors.New("protocol versions differ")
	ErrTickRate          = errors.New("tick rates differ")
	ErrBuild             = errors.New("game builds differ")
	ErrJoinTimeout       = errors.New("timed out joining")
)

// upkeepInterval is how often timeouts and standing duties are looked at.
const upkeepInterval = 50 * time.Millisecond

// Handler is the layer above the mesh. An error means that the message was malformed.
//
// A message's first byte is its type. Dunlin keeps those below 0x80 for itself,
// so start any of your own with a higher one.
type Handler interface {
	// Message delivers what from sent. It came over the link to via, which
	// alone is proven. The bytes are valid only during the call.
	Message(now time.Duration, from, via ID, msg []byte) error
	// Mail delivers what from posted, in order, once, and with its signature checked.
	Mail(now time.Duration, from ID, msg []byte) error
	// Linked reports that a link to a peer came up or went down.
	Linked(now time.Duration, peer ID, up bool)
}

// Mesh is one peer's part in a room.
type Mesh struct {
	cfg     Config
	net     Network
	handler Handler
	rand    *rand.Rand
	clock   *clock.Sync

	self    *member
	members map[ID]*member
	// roster has the members in id order.
	roster []*member

	links    []*conn
	linkByID map[LinkID]*conn
	lastLink LinkID
	uplink   link.Budget
	// congestedAt is since when the uplink has had a queue, or zero.
	congestedAt time.Duration
	spares      []Spare

	server  server
	adverts advertising
	routes  routes
	room    *charter.Machine
	seating seating
	// mailing has the members with unacknowledged mail.
	mailing []*member

	bornAt time.Duration
	// ranAt is the last call of Advance, and wokeAt the last after a suspension.
	ranAt, wokeAt               time.Duration
	upkeepAt, reviewAt, tuneAt  time.Duration
	flushAt                     time.Duration
	packet, scratch, riderBytes []byte

	stats Stats
	err   error
}

// New returns a peer that is in no room. Call [Mesh.Found] or [Mesh.Connect].
func New(now time.Duration, cfg Config, net Network, handler Handler) *Mesh {
	cfg = cfg.withDefaults()
	m := &Mesh{
		cfg: cfg, net: net, handler: handler, rand: cfg.Rand, clock: clock.NewSync(),
		members: map[ID]*member{}, linkByID: map[LinkID]*conn{},
		uplink: link.NewBudget(now, cfg.Uplink*9/10, minUplink),
		bornAt: now, ranAt: now, wokeAt: now - time.Hour, upkeepAt: now, flushAt: link.Never,
		packet: make([]byte, 0, link.MTU),
	}
	m.server.sockets = map[string]*socket{}
	m.self = m.member(newIdentity(cfg.Key, cfg.Rand.Uint32()))
	m.room = charter.New(now, charter.Config{
		Self: m.self.id, Player: m.self.player, Limit: cfg.MaxMembers, DropAfter: cfg.DropAfter, Screens: cfg.Screens, Application: cfg.Application,
		Authority: cfg.Authority, AcceptAuthority: cfg.AcceptAuthority, NoClientSpawns: cfg.NoClientSpawns,
	})
	m.adverts.due, m.routes.due = now, link.Never
	m.publish(now)
	m.route(now)
	return m
}

// ID returns this peer's id.
func (m *Mesh) ID() ID { return m.self.id }

// Clock returns the room's clock.
func (m *Mesh) Clock() *clock.Sync { return m.clock }

// Tick returns the room's tick at now.
func (m *Mesh) Tick(now time.Duration) clock.Tick {
	return clock.TickAt(m.clock.Now(now), m.cfg.TickRate)
}

// TickRate returns the room's ticks a second.
func (m *Mesh) TickRate() int { return m.cfg.TickRate }

// Err returns why the peer has stopped for good, or nil.
func (m *Mesh) Err() error { return m.err }

// WokeAt returns when this process last came back from being suspended.
func (m *Mesh) WokeAt() time.Duration { return m.wokeAt }

// Deadline returns when Advance must next be called.
func (m *Mesh) Deadline() time.Duration {
	if m.room.HasOutbox() || !m.adverts.stale && m.stanceOutdated() {
		return m.ranAt
	}
	return min(m.upkeepAt, m.flushAt, m.routes.due, m.adverts.due)
}

// Advance does what is due. Call [Mesh.Flush] afterwards, once the layers above
// have queued their own messages.
func (m *Mesh) Advance(now time.Duration) {
	if asleep := now - m.ranAt - upkeepInterval; asleep > m.cfg.LinkTimeout/2 {
		m.wake(now, asleep)
	}
	m.ranAt = now
	m.carry(now)
	if m.routes.due <= now {
		m.route(now)
	}
	if m.upkeepAt <= now {
		m.upkeepAt = now + upkeepInterval
		m.tendLinks(now)
		m.tendServer(now)
		m.govern(now)
		m.tendMail(now)
		if m.tuneAt <= now {
			m.tuneAt = now + tuneInterval
			m.tuneDegree(now)
			m.tuneSpares(now)
			m.forgetMembers(now)
		}
	}
}

// wake discounts time in which this process did not run: the silence on its links was its own.
func (m *Mesh) wake(now, asleep time.Duration) {
	m.wokeAt = now
	m.room.Woke(now)
	m.server.joinBy += asleep
	m.server.foundAt += asleep
	for _, c := range m.links {
		c.heard = min(c.heard+asleep, now)
	}
}

// Goodbye tells the room that this peer is leaving for good.
func (m *Mesh) Goodbye(now time.Duration) {
	m.adverts.leaving = true
	m.room.Resign()
	m.publish(now)
}

// Settled reports whether the neighbours have acknowledged all that was sent reliably.
func (m *Mesh) Settled() bool {
	for _, c := range m.links {
		if c.up() && (!c.Settled() || len(c.untold) > 0) {
			return false
		}
	}
	return true
}

// Close drops every link. The mesh takes no more part in the room.
func (m *Mesh) Close(now time.Duration) {
	m.adverts.leaving = true
	m.room.Resign()
	for len(m.links) > 0 {
		m.drop(now, m.links[0])
	}
}

func (m *Mesh) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}
