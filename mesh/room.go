package mesh

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// A charter this small is flooded. A larger one goes down its host's tree, and the other links get news of it.
const smallCharter = 600

var control = Delivery{Lane: Normal, Reliable: true}

// seating is how far the mesh has acted on the charter machine's decisions.
type seating struct {
	// charter is the one that the routes and the clock go by. firstAt is when there first was one.
	charter *charter.Charter
	firstAt time.Duration
	// came is the link that brought the last charter, which need not be sent it back.
	came *conn
}

// Room returns the machine that governs the room. The mesh feeds it, and carries what it sends.
func (m *Mesh) Room() *charter.Machine { return m.room }

// Charter returns the charter that this peer follows, or nil before it has found a room.
func (m *Mesh) Charter() *charter.Charter { return m.room.Charter() }

// Acting returns the peer that should be host now.
func (m *Mesh) Acting() ID { return m.room.Acting() }

// Found starts a new room, with this peer as its host.
func (m *Mesh) Found(now time.Duration) { m.FoundFrom(now, charter.Origin{}) }

// FoundFrom is Found for a saved world.
func (m *Mesh) FoundFrom(now time.Duration, from charter.Origin) {
	room := m.rand.Uint64() | 1
	m.clock.Found(now, room)
	m.room.Found(now, room, from)
	m.carry(now)
}

// observe tells the machine what is now known of a peer.
func (m *Mesh) observe(now time.Duration, p *member) {
	m.room.Observe(now, charter.Peer{
		ID: p.id, Player: p.player, Stance: p.advert.Stance, Thin: p.advert.thin, Left: p.advert.left,
		Reachable: p.reachable, Proved: true,
	})
}

func (m *Mesh) govern(now time.Duration) {
	m.room.Advance(now, m.clock.Now(now))
	m.carry(now)
	if m.Charter() != nil {
		m.setClockMode()
	}
}

// carry acts on what the machine has decided since the last call.
func (m *Mesh) carry(now time.Duration) {
	out := m.room.TakeOutbox()
	for _, c := range out.Charters {
		if c.Signed == nil {
			c.Signed = m.Sign(c.Append(c.Edition().Append(wire.Start(wire.Charter).Raw(m.self.identity[:]))))
		}
		m.passOn(now, c)
	}
	for _, l := range out.Letters {
		m.Post(now, l.To, l.Body, Urgent)
	}
	if c := m.Charter(); c != m.seating.charter {
		m.follow(now, c)
	}
	if m.stanceOutdated() {
		m.readvertise(now, true)
	}
	if err := m.room.Err(); err != nil {
		m.fail(err)
	}
}

func (m *Mesh) stanceOutdated() bool { return m.room.Stance().Outdates(m.self.advert.Stance) }

// follow moves the clock and the routes on to a charter.
func (m *Mesh) follow(now time.Duration, c *charter.Charter) {
	old := m.seating.charter
	m.seating.charter = c
	if old == nil {
		m.seating.firstAt = now
	}
	switch {
	case c.Host == m.self.id && !m.clock.Ready():
		m.clock.Found(now, c.Room) // Nobody who had the room's time is left.
	case c.Host != m.self.id && (old == nil || old.Room != c.Room):
		m.clock.Join(c.Room)
	}
	if old == nil || slices.ContainsFunc(m.routes.reached, m.expelled) {
		m.reroute(now)
	}
}

func (m *Mesh) onCharter(now time.Duration, via *conn, msg []byte) error {
	_, r := wire.Open(Unsigned(msg))
	host, e := readIdentity(&r), charter.ReadEdition(&r)
	if r.Err() != nil || !m.room.Wants(host.ID(), e) {
		return r.Err()
	}
	c, err := charter.Read(&r, host.ID(), e)
	if err != nil || !m.Verify(&host, msg) {
		return wire.ErrMalformed
	}
	c.Signed = bytes.Clone(msg)
	m.carry(now)
	m.room.Learn(now, c)
	m.seating.came = via
	m.govern(now)
	m.seating.came = nil
	return nil
}

// passOn tells the neighbours of a charter.
func (m *Mesh) passOn(now time.Duration, c *charter.Charter) {
	host := m.members[c.Host]
	flood := len(c.Signed) <= smallCharter && m.cfg.Topology == Partial
	for _, l := range m.links {
		if l.up() && l.role.backbone && l != m.seating.came && l.peer != host {
			m.tellCharter(now, l, c, flood || host != nil && m.feeds(l, host))
		}
	}
}

func (m *Mesh) tellCharter(now time.Duration, to *conn, c *charter.Charter, whole bool) {
	if whole {
		m.queue(now, to, c.Signed, control)
		return
	}
	news := c.Edition().Append(wire.Start(wire.CharterNews).Uint64(uint64(c.Host)))
	m.queue(now, to, news, Delivery{Lane: Background, Reliable: true, Patience: 200 * time.Millisecond})
}

func (m *Mesh) onCharterNews(now time.Duration, via *conn, t wire.Type, r wire.Reader) error {
	host, e := ID(r.Uint64()), charter.ReadEdition(&r)
	switch c := m.room.Known(host); {
	case r.End() != nil:
	case t == wire.CharterAsk && c != nil && via.Queued(Normal) < len(c.Signed):
		m.tellCharter(now, via, c, true)
	case t == wire.CharterNews && m.room.Wants(host, e):
		m.queue(now, via, e.Append(wire.Start(wire.CharterAsk).Uint64(uint64(host))), control)
	}
	return r.Err()
}

// expelled reports whether the host has put a peer out.
func (m *Mesh) expelled(p *member) bool {
	c := m.Charter()
	return c != nil && c.Expelled(p.id, p.player)
}

// dismiss shows an expelled peer the charter, and then drops its link.
func (m *Mesh) dismiss(now time.Duration, c *conn) {
	m.tellCharter(now, c, m.Charter(), true)
	c.closeAt = now + 2*refusalTime
	m.readvertise(now, false)
}

// setClockMode has the room follow its authority if it has one, and else average.
func (m *Mesh) setClockMode() {
	towardsHost, _ := m.NextHop(m.Acting())
	m.clock.Anchor(clock.Source(towardsHost))
	authority := m.Charter().Owner(lww.AuthorityDomain)
	switch {
	case authority == nil:
		m.clock.Average()
	case authority.ID == m.self.id:
		m.clock.Lead()
	default:
		if c := m.towards(m.members[authority.ID], true); c != nil {
			m.clock.Follow(c.source())
		} else {
			m.clock.Average()
		}
	}
}
