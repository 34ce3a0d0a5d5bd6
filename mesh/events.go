package mesh

import (
	"cmp"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// LinkSignal takes a local description or candidate, and sends it to the other end.
func (m *Mesh) LinkSignal(now time.Duration, id LinkID, s Signal) { m.dialler.signal(now, id, s) }

// LinkOpened reports that a link can carry packets. Both ends must get the same binding, made from their DTLS fingerprints.
// overhead is the bytes that the link's carrier adds to each packet.
func (m *Mesh) LinkOpened(now time.Duration, id LinkID, binding []byte, overhead int) {
	m.links.opened(now, id, binding, overhead)
}

// LinkClosed reports that a link failed, or that the other end closed it.
func (m *Mesh) LinkClosed(now time.Duration, id LinkID) {
	if c := m.links.byID[id]; c != nil {
		m.links.close(now, c)
	}
}

// Packet takes in a datagram. A malformed one is counted and dropped.
func (m *Mesh) Packet(now time.Duration, id LinkID, packet []byte) { m.links.receive(now, id, packet) }

// events hands what happens on the links to the parts that it concerns.
type events struct{ m *Mesh }

func (e events) linkUp(now time.Duration, c *conn) {
	m, p := e.m, c.peer
	p.dialling = backoff{}
	m.room.Relinked(now, p.id)
	if rival := m.dialler.handshakeWith("", p); rival != nil && !rival.greeting.begun() {
		m.links.close(now, rival)
	}
	m.strangers.linked(now, c)
	m.prover.linked(now, p, m.strangers.sockets[c.socket])
	switch {
	case m.standing.expelled(p):
		m.governor.dismiss(now, c)
	case c.role.backbone && p.reachable && c.latency == 0:
		e.introduce(now, c) // It is advertised once it has been measured.
	case c.role.backbone:
		m.adverts.schedule(now, !p.reachable)
		e.introduce(now, c)
	}
	m.handler.Linked(now, p.id, true)
}

// introduce starts the exchange of adverts and charters on a new backbone link.
func (e events) introduce(now time.Duration, c *conn) {
	e.m.flood.compare(now, c)
	e.m.governor.introduce(now, c)
}

func (e events) linkDown(now time.Duration, c *conn) {
	c.owed = owedAdverts{due: c.owed.due}
	if c.role.backbone {
		e.m.adverts.schedule(now, true)
	}
	e.m.courier.linkDown(now, c)
	e.m.handler.Linked(now, c.peer.id, false)
}

func (e events) roleChanged(now time.Duration, c *conn) {
	e.m.adverts.schedule(now, !c.peer.reachable)
	e.m.backbone.checkPromotion(now, c)
	if c.role.backbone {
		e.introduce(now, c)
	}
}

func (e events) handshakeFailed(now time.Duration, c *conn) {
	if c.peer != nil && c.offered {
		e.m.dialler.retryLater(now, c.peer)
	}
	if s := e.m.strangers.sockets[c.socket]; s != nil && s.precedes() && c.described && now-c.began >= c.patience() {
		e.m.join.failed = &c.handshake
	}
	e.m.strangers.failed(now, c)
}

func (e events) mismatched(now time.Duration, c *conn, why error) {
	if c.early {
		return // Neither end speaks for the room.
	}
	if s := e.m.strangers.sockets[c.socket]; s != nil {
		s.foreign = true
	}
	e.m.join.mismatched(now, why)
}

func (e events) flushing(now time.Duration, c *conn)      { e.m.flood.pay(now, c) }
func (e events) advertHash() uint32                       { return e.m.routes.hash }
func (e events) advertsDiffer(now time.Duration, c *conn) { e.m.flood.compare(now, c) }

func (e events) advertChanged(now time.Duration, p *member) {
	e.m.routes.invalidate(now)
	e.m.governor.observe(now, p)
}

func (e events) message(now time.Duration, via *conn, msg []byte) error {
	switch t, r := wire.Open(msg); t {
	case wire.Advert:
		return e.m.flood.onAdvert(now, via, msg)
	case wire.AdvertList:
		return e.m.flood.onList(now, via, r)
	case wire.AdvertNews:
		return e.m.flood.onNews(now, via, r)
	case wire.AdvertAsk:
		return e.m.flood.onAsk(now, via, r)
	case wire.Onward:
		return e.m.shortcuts.onOnward(now, via, r)
	case wire.Charter:
		return e.m.governor.onCharter(now, via, msg)
	case wire.CharterNews, wire.CharterAsk:
		return e.m.governor.onNews(now, via, t, r)
	case wire.Routed:
		author, body, err := e.m.courier.onRouted(now, msg)
		if author == nil {
			return err
		}
		return e.deliver(now, author, via.peer, body)
	default:
		return e.deliver(now, via.peer, via.peer, msg)
	}
}

// deliver takes a message that is for this peer, and whose author is proved.
func (e events) deliver(now time.Duration, from, via *member, msg []byte) error {
	switch t, r := wire.Open(msg); t {
	case wire.Mail:
		var opened error
		err := e.m.courier.onMail(now, from, r, func(body []byte) { opened = cmp.Or(opened, e.openMail(now, from, body)) })
		return cmp.Or(err, opened)
	case wire.MailAck:
		return e.m.courier.onMailAck(now, from, r)
	case wire.Time:
		return e.m.governor.time.onTime(now, from, r)
	case wire.ClaimAsk:
		return e.m.prover.onAsk(now, from, r)
	default:
		return e.m.handler.Message(now, Signed{from.id}, Linked{via.id}, msg)
	}
}

func (e events) openMail(now time.Duration, from *member, body []byte) error {
	switch t, r := wire.Open(body); {
	case t == wire.Signal:
		s, err := readStep(r)
		if err == nil {
			e.m.dialler.onStep(now, "", from, s)
		}
		return err
	case charter.IsLetter(body):
		return e.m.room.Receive(now, from.id, body)
	default:
		return e.m.handler.Mail(now, Signed{from.id}, body)
	}
}
