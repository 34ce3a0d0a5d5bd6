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
	"cmp"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/link"
)

const (
	// upkeepInterval is how often timeouts and standing duties are looked at, and tuneInterval the choice of links.
	upkeepInterval = 50 * time.Millisecond
	tuneInterval   = 200 * time.Millisecond
)

// Handler is the layer above the mesh. An error means that the message was malformed.
//
// A message's first byte is its type. Dunlin keeps those below 0x80 for itself,
// so start any of your own with a higher one.
type Handler interface {
	// Message delivers what from sent. It came over the link to via.
	// The bytes are valid only during the call.
	Message(now time.Duration, from Signed, via Linked, msg []byte) error
	// Mail delivers what from posted, in order and once.
	Mail(now time.Duration, from Signed, msg []byte) error
	// Linked reports that a link to a peer came up or went down.
	Linked(now time.Duration, peer ID, up bool)
}

// Mesh is one peer's part in a room. It joins the parts below, each of which
// owns its state, and knows only of those that are listed before it.
type Mesh struct {
	cfg     Config
	handler Handler
	clock   *clock.Sync
	room    *charter.Machine

	standing  *standing
	keys      *keyring
	roster    *roster
	routes    *router
	links     *linkSet
	flood     *flood
	adverts   *advertiser
	shortcuts *shortcuts
	courier   *courier
	server    *server
	dialler   *dialler
	backbone  *backbone
	spares    *spares
	strangers *strangers
	prover    *prover
	governor  *governor
	join      joining

	// ranAt is the last call of Advance, and wokeAt the last after a suspension.
	ranAt, wokeAt    time.Duration
	upkeepAt, tuneAt time.Duration
	err              error
}

// New returns a peer that is in no room. Call [Mesh.Found] or [Mesh.Connect].
func New(now time.Duration, cfg Config, net Network, handler Handler) *Mesh {
	cfg = cfg.withDefaults()
	m := &Mesh{
		cfg: cfg, handler: handler, clock: clock.NewSync(), standing: &standing{},
		join:  joining{timeout: cfg.JoinTimeout},
		ranAt: now, wokeAt: now - time.Hour, upkeepAt: now,
	}
	m.keys = &keyring{identity: newIdentity(cfg.Key, cfg.Rand.Uint32()), key: cfg.Key, check: cfg.Verify}
	m.roster = newRoster(now, m.keys.identity)
	m.room = charter.New(now, charter.Config{
		Self: m.ID(), Player: m.roster.self.player, Limit: cfg.MaxMembers, DropAfter: cfg.DropAfter, Screens: cfg.Screens, Application: cfg.Application,
		Authority: cfg.Authority, AcceptAuthority: cfg.AcceptAuthority, NoClientSpawns: cfg.NoClientSpawns,
	})
	m.assemble(now, net)
	m.adverts.thinness.review(now, m.links.uplink.Rate(), m.links.measure)
	m.publish(now)
	m.route(now)
	return m
}

func (m *Mesh) assemble(now time.Duration, net Network) {
	cfg, random := &m.cfg, m.cfg.Rand
	m.routes = newRouter(m.roster, cfg.Topology)
	m.links = &linkSet{
		cfg: cfg, net: net, keys: m.keys, roster: m.roster, clock: m.clock, events: events{m},
		byID: map[LinkID]*conn{}, uplink: link.NewUplink(now, cfg.Uplink*9/10), flushAt: link.Never, packet: make([]byte, 0, link.MTU),
	}
	m.flood = &flood{keys: m.keys, roster: m.roster, routes: m.routes, links: m.links, changed: events{m}.advertChanged, askAt: link.Never}
	m.adverts = &advertiser{links: m.links, routes: m.routes}
	m.shortcuts = &shortcuts{links: m.links, toldAt: now - time.Hour}
	m.courier = &courier{keys: m.keys, roster: m.roster, links: m.links, shortcuts: m.shortcuts, bornAt: now}
	m.server = &server{net: net, rand: random}
	shape := shape{cfg: cfg, links: m.links, routes: m.routes}
	m.dialler = &dialler{cfg: cfg, rand: random, standing: m.standing, routes: m.routes, links: m.links, courier: m.courier, server: m.server, shape: shape}
	m.backbone = &backbone{shape: shape, rand: random, standing: m.standing, dialler: m.dialler, adverts: m.adverts}
	m.spares = &spares{roster: m.roster, standing: m.standing, links: m.links, shortcuts: m.shortcuts, dialler: m.dialler}
	m.strangers = &strangers{rand: random, standing: m.standing, routes: m.routes, links: m.links, server: m.server, dialler: m.dialler, sockets: map[string]*socket{}}
	keeper := &timekeeper{clock: m.clock, room: m.room, standing: m.standing, roster: m.roster, courier: m.courier}
	m.governor = &governor{
		room: m.room, standing: m.standing, keys: m.keys, roster: m.roster, routes: m.routes, links: m.links, courier: m.courier, adverts: m.adverts, clock: m.clock, time: keeper,
	}
	m.prover = &prover{keys: m.keys, roster: m.roster, standing: m.standing, server: m.server, courier: m.courier, dialler: m.dialler, proved: m.governor.observe}
}

// ID returns this peer's id.
func (m *Mesh) ID() ID { return m.roster.self.id }

// Clock returns the room's clock.
func (m *Mesh) Clock() *clock.Sync { return m.clock }

// Tick returns the room's tick at now.
func (m *Mesh) Tick(now time.Duration) clock.Tick {
	return clock.TickAt(m.clock.Now(now), m.cfg.TickRate)
}

// TickRate returns the room's ticks a second.
func (m *Mesh) TickRate() int { return m.cfg.TickRate }

// Err returns why the peer has stopped for good, or nil.
func (m *Mesh) Err() error { return cmp.Or(m.err, m.room.Err()) }

// WokeAt returns when this process last came back from being suspended.
func (m *Mesh) WokeAt() time.Duration { return m.wokeAt }

// Deadline returns when Advance must next be called.
func (m *Mesh) Deadline() time.Duration {
	if m.governor.behind() {
		return m.ranAt
	}
	return min(m.upkeepAt, m.links.flushAt, m.routes.due, m.adverts.due, m.flood.askAt)
}

// Advance does what is due. Call [Mesh.Flush] afterwards, once the layers above
// have queued their own messages.
func (m *Mesh) Advance(now time.Duration) {
	if asleep := now - m.ranAt - upkeepInterval; asleep > m.cfg.LinkTimeout/2 {
		m.wake(now, asleep)
	}
	m.ranAt = now
	m.governor.carry(now)
	if m.routes.due <= now {
		m.route(now)
	}
	if m.flood.askAt <= now {
		m.flood.ask(now)
	}
	if m.upkeepAt <= now {
		m.upkeepAt = now + upkeepInterval
		if m.links.tend(now) {
			m.adverts.review(now)
		}
		m.tendServer(now)
		m.governor.advance(now)
		m.prover.introduce(now)
		m.courier.tend(now)
		if m.tuneAt <= now {
			m.tune(now)
		}
	}
}

// tune reconsiders which links to have.
func (m *Mesh) tune(now time.Duration) {
	m.tuneAt = now + tuneInterval
	if m.standing.active() {
		m.backbone.tune(now)
		m.governor.excuse(now)
		m.prover.demand(now, m.room.Unproved())
	}
	m.spares.tune(now)
	for _, id := range m.roster.expire(now) {
		m.room.Forget(id)
	}
}

// route computes new routes, and tells the other parts what has changed.
func (m *Mesh) route(now time.Duration) {
	for _, change := range m.routes.compute(now, m.standing.expelled) {
		p := change.peer
		if !p.reachable {
			m.strangers.seek(now, p)
		} else if p.advert.Returning && m.standing.seated {
			m.clock.Heal(now, change.after)
		}
		m.governor.observe(now, p)
	}
	m.courier.rerouted(now)
	m.governor.advance(now)
}

// publish sends this peer's advert, if it has changed.
func (m *Mesh) publish(now time.Duration) {
	m.adverts.due = link.Never
	a := advert{
		Stance: m.room.Stance(), thin: m.adverts.thinness.thin, left: m.standing.leaving,
		socket: m.server.id[:min(len(m.server.id), maxSocketID)], links: m.adverts.list(now),
	}
	if m.flood.publish(now, a) {
		m.adverts.sentAt = now
	}
}

// wake discounts time in which this process did not run.
func (m *Mesh) wake(now, asleep time.Duration) {
	m.wokeAt = now
	m.room.Woke(now)
	m.join.discount(asleep)
	m.links.wake(now, asleep)
}

// Flush sends the advert and the packets that are due.
func (m *Mesh) Flush(now time.Duration) {
	m.governor.carry(now)
	if m.adverts.due <= now {
		m.publish(now)
	}
	m.links.flush(now)
}

// Hurry sends what is waiting for a packet to share, without waiting.
func (m *Mesh) Hurry(now time.Duration) {
	m.governor.carry(now)
	m.links.hurry(now)
}

// WantSpares names the direct links that this peer would like, the most wanted first.
func (m *Mesh) WantSpares(spares []Spare) { m.spares.want(spares) }

// Goodbye tells the room that this peer is leaving for good.
func (m *Mesh) Goodbye(now time.Duration) {
	m.standing.leaving = true
	m.room.Resign()
	m.publish(now)
}

// Close ends every link. The mesh takes no more part in the room.
func (m *Mesh) Close(now time.Duration) {
	m.standing.leaving = true
	m.room.Resign()
	for _, c := range m.links.all {
		m.links.close(now, c)
	}
}

func (m *Mesh) fail(err error) { m.err = cmp.Or(m.err, err) }
