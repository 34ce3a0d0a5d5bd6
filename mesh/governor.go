package mesh

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// A charter this small is flooded. A larger one goes down its host's tree, and the other links get news of it.
const smallCharter = 600

// excuseAfter outlasts the rush of joins in which a thin room finds out that it is.
const excuseAfter = 8 * time.Second

// governor runs the charter machine on the mesh. It tells the machine of the
// peers, carries its charters and letters, and moves the clock and the routes as it decides.
type governor struct {
	room     *charter.Machine
	standing *standing
	keys     *keyring
	roster   *roster
	routes   *router
	links    *linkSet
	courier  *courier
	adverts  *advertiser
	clock    *clock.Sync
	time     *timekeeper

	// came is the link that brought the charter in hand, which need not be sent it back.
	came *conn
}

// observe tells the machine what is now known of a peer.
func (g *governor) observe(now time.Duration, p *member) {
	g.room.Observe(now, charter.Peer{
		ID: p.id, Player: p.player, Stance: p.advert.Stance, Thin: p.excused, Left: p.advert.left,
		Reachable: p.reachable, Proved: p.proof.proved, Subject: p.proof.subject,
	})
}

// excuse tells the machine which peers are too thin to host. A change of host stalls joins and
// seizures, so a host gives up only once it has been thin for a while, and in a room where few others
// are. Others count as thin at once, or one that heard of it later would hand the room straight back.
func (g *governor) excuse(now time.Duration) {
	s := g.standing
	s.present, s.thin = 0, 0
	for _, p := range g.routes.reached {
		if s.arriving(p) {
			continue
		}
		s.present++
		if p.advert.thin {
			s.thin++
		}
	}
	for _, p := range g.routes.reached {
		settled := p != g.roster.self || now-p.thinAt >= excuseAfter
		if excused := !s.mostlyThin() && p.advert.thin && settled; excused != p.excused {
			p.excused = excused
			g.observe(now, p)
		}
	}
}

func (g *governor) advance(now time.Duration) {
	g.room.AwaitTime(!g.clock.Ready())
	g.room.Advance(now, g.clock.Now(now))
	g.carry(now)
	if g.standing.charter != nil {
		g.time.tend(now)
	}
}

// behind reports whether the machine has decided something that carry has yet to act on.
func (g *governor) behind() bool {
	return g.room.HasOutbox() || !g.adverts.pending() && g.stanceOutdated()
}

func (g *governor) stanceOutdated() bool {
	return g.room.Stance().Outdates(g.roster.self.advert.Stance)
}

// carry acts on what the machine has decided since the last call.
func (g *governor) carry(now time.Duration) {
	out := g.room.TakeOutbox()
	for _, c := range out.Charters {
		if c.Signed == nil {
			c.Signed = g.keys.sign(c.Append(c.Edition().Append(wire.Start(wire.Charter).Raw(g.keys.identity[:]))))
		}
		g.passOn(now, c)
	}
	for _, l := range out.Letters {
		g.courier.post(now, g.roster.byID[l.To], l.Body, Urgent)
	}
	g.standing.acting, g.standing.seated = g.room.Acting(), g.room.Stance().Returning
	if c := g.room.Charter(); c != g.standing.charter {
		g.follow(now, c)
	}
	if g.stanceOutdated() {
		g.adverts.schedule(now, true)
	}
}

// follow moves the clock, the routes and the links on to a charter.
func (g *governor) follow(now time.Duration, c *charter.Charter) {
	old, hosting := g.standing.charter, c.Host == g.roster.self.id
	g.standing.charter = c
	if old == nil {
		g.standing.since = now
	}
	switch {
	case hosting && old != nil && old.Room != c.Room:
		g.clock.Found(now, c.Room, g.clock.Now(now)) // It has gone back to the room that it came from.
	case hosting && !g.clock.Ready():
		g.clock.Found(now, c.Room, 0) // Nobody who had the room's time is left.
	case !hosting && (old == nil || old.Room != c.Room):
		g.clock.Join(c.Room)
		g.room.AwaitTime(true)
	}
	if old == nil || slices.ContainsFunc(g.routes.reached, g.standing.expelled) {
		g.routes.invalidate(now)
	}
	for _, l := range g.links.all {
		if l.up() && l.closeAt == 0 && g.standing.expelled(l.peer) {
			g.dismiss(now, l)
		}
	}
}

func (g *governor) onCharter(now time.Duration, via *conn, msg []byte) error {
	_, r := wire.Open(Unsigned(msg))
	host, e := readIdentity(&r), charter.ReadEdition(&r)
	if r.Err() != nil || !g.room.Wants(host.ID(), e) {
		return r.Err()
	}
	c, err := charter.Read(&r, host.ID(), e)
	if err != nil || !g.keys.verify(&host, msg) {
		return wire.ErrMalformed
	}
	c.Signed = bytes.Clone(msg)
	g.carry(now)
	g.room.Learn(now, c)
	g.came = via
	g.advance(now)
	g.came = nil
	return nil
}

// passOn tells the neighbours of a charter.
func (g *governor) passOn(now time.Duration, c *charter.Charter) {
	host := g.roster.byID[c.Host]
	flood := len(c.Signed) <= smallCharter && g.links.cfg.Topology == Partial
	for _, l := range g.links.all {
		if l.relays() && l != g.came && l.peer != host {
			g.tell(now, l, c, flood || l.peer.advert.WantsSeat != 0 && g.standing.arriving(l.peer) || host != nil && g.routes.feeds(l.peer, host))
		}
	}
}

// introduce shows the charter to a new backbone neighbour.
func (g *governor) introduce(now time.Duration, to *conn) {
	if c := g.standing.charter; c != nil {
		g.tell(now, to, c, len(c.Signed) <= smallCharter || !to.peer.reachable)
	}
}

func (g *governor) tell(now time.Duration, to *conn, c *charter.Charter, whole bool) {
	if whole {
		g.links.queue(now, to, c.Signed, control)
		return
	}
	news := c.Edition().Append(wire.Start(wire.CharterNews).Uint64(uint64(c.Host)))
	g.links.queue(now, to, news, Delivery{Lane: Background, Reliable: true, Patience: 200 * time.Millisecond})
}

func (g *governor) onNews(now time.Duration, via *conn, t wire.Type, r wire.Reader) error {
	host, e := ID(r.Uint64()), charter.ReadEdition(&r)
	switch c := g.room.Known(host); {
	case r.End() != nil:
	case t == wire.CharterAsk && c != nil && via.Queued(Normal) < maxAdvertQueue:
		g.tell(now, via, c, true)
	case t == wire.CharterNews && g.room.Wants(host, e):
		g.links.queue(now, via, e.Append(wire.Start(wire.CharterAsk).Uint64(uint64(host))), control)
	}
	return r.Err()
}

// dismiss shows an expelled peer the charter, and then closes its link.
func (g *governor) dismiss(now time.Duration, c *conn) {
	g.tell(now, c, g.standing.charter, true)
	c.closeAt = now + 2*refusalTime
	g.adverts.schedule(now, false)
}
