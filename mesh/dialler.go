package mesh

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// A newcomer takes up this many offers, and finds its other links through the mesh.
	waysIn = 2
	// handshakeBytes is about what ICE, DTLS and SCTP send from each end, unseen by the uplink's budget.
	handshakeBytes = 2000
	// A quiet link has this long to return before another is tried in its place.
	quietGrace = 2 * time.Second
)

// purpose ranks the claims on a free link.
type purpose uint8

const (
	forSpare purpose = iota
	// forVitalSpare is a link to the authority, or one for proof.
	forVitalSpare
	forBackbone
	forStranger
)

// dialler signals links: it makes offers, and answers those for which there is room.
type dialler struct {
	cfg      *Config
	rand     *rand.Rand
	standing *standing
	routes   *router
	links    *linkSet
	courier  *courier
	server   *server
	shape    shape
}

// offer starts a link, to a socket or else to a member.
func (d *dialler) offer(now time.Duration, socket string, to *member, backbone bool) *conn {
	c := d.start(now, handshake{token: d.rand.Uint64(), offered: true, socket: socket, early: d.standing.charter == nil}, to, backbone)
	d.links.net.Offer(c.id)
	return c
}

func (d *dialler) start(now time.Duration, h handshake, with *member, backbone bool) *conn {
	pace := d.server.roundTrip
	if with != nil {
		pace = with.roundTrip()
	}
	h.pace = min(max(h.pace, pace), maxPace)
	d.links.uplink.Charge(now, handshakeBytes)
	return d.links.add(now, h, with, backbone)
}

// signal sends a local description or candidate to the other end.
func (d *dialler) signal(now time.Duration, id LinkID, s Signal) {
	if c := d.links.byID[id]; c != nil && !c.greeting.begun() {
		c.ours.note(s.Text)
		d.send(now, c.socket, c.peer, step{Kind: s.Kind, Token: c.token, Text: s.Text, Pace: uint16(c.pace.Milliseconds()), Spare: !c.role.backbone})
	}
}

func (d *dialler) send(now time.Duration, socket string, to *member, s step) {
	if socket == "" {
		d.courier.post(now, to, s.letter(), Normal)
		return
	}
	s.Waiting = d.standing.charter == nil
	if !s.Waiting {
		s.Room = uint16(len(d.routes.reached))
	}
	d.links.uplink.Charge(now, len(s.Text))
	d.server.tell(socket, s)
}

// onStep takes in a step from a socket, or else from a member.
func (d *dialler) onStep(now time.Duration, socket string, from *member, s step) {
	c := d.handshakeWith(socket, from)
	switch {
	case s.Kind == Offer:
		d.onOffer(now, socket, from, s, c)
	case c == nil || c.token != s.Token:
	case s.Kind == decline:
		d.links.close(now, c)
	case s.Kind == Answer && c.offered:
		// The answer has taken a round trip, by the way that the candidates will.
		c.pace = min(max(c.pace, s.pace(), (now-c.began)/2), maxPace)
		d.apply(c, s)
	case s.Kind == Candidate:
		d.apply(c, s)
	}
}

func (d *dialler) apply(c *conn, s step) {
	c.described = c.described || s.Kind != Candidate
	c.theirs.note(s.Text)
	d.links.net.Apply(c.id, Signal{Kind: s.Kind, Text: s.Text})
}

// handshakeWith returns the link being set up with a socket or a member. There is at most one.
func (d *dialler) handshakeWith(socket string, p *member) *conn {
	for _, c := range d.links.all {
		if c.opening() && c.socket == socket && c.peer == p {
			return c
		}
	}
	return nil
}

func (d *dialler) onOffer(now time.Duration, socket string, from *member, s step, rival *conn) {
	if rival != nil {
		// Both ends offered at once. SDP cannot roll back, so the lower token
		// wins and the loser answers on a fresh connection.
		if rival.token == s.Token || rival.offered && rival.token < s.Token {
			return
		}
		d.links.close(now, rival)
	}
	if !d.accepts(now, socket, from, s) {
		d.send(now, socket, from, step{Kind: decline, Token: s.Token})
		return
	}
	c := d.start(now, handshake{token: s.Token, socket: socket, early: s.Waiting, pace: s.pace()}, from, !s.Spare)
	d.links.net.Answer(c.id)
	d.apply(c, s)
}

// accepts decides on an offer, and makes room for it.
func (d *dialler) accepts(now time.Duration, socket string, from *member, offer step) bool {
	switch {
	case d.standing.leaving:
		return false
	case offer.Spare && from.advert.Authority:
		return d.makeRoom(now, forVitalSpare)
	case offer.Spare:
		return d.makeRoom(now, forSpare)
	case socket == "":
		return d.shape.held() < d.shape.limit(d.links.roster.self) && d.makeRoom(now, forBackbone)
	case d.routes.sockets[socket]:
		return false // It is already in the mesh, and has not yet heard that this peer is.
	case !d.standing.seated:
		// A newcomer needs few ways in. Offers that stall do not count, so others can step in.
		// Those of other newcomers are counted apart, since they may lead nowhere.
		ways := d.links.count(func(c *conn) bool {
			return !c.offered && (c.early == offer.Waiting || d.standing.charter != nil) && (c.up() || c.opening() && !c.stalled(now))
		})
		return ways < waysIn && d.makeRoom(now, forStranger)
	}
	return d.makeRoom(now, forStranger)
}

// dialable reports whether to offer p a link through the mesh, if one is wanted.
func (d *dialler) dialable(now time.Duration, p *member) bool {
	if p.quiet != nil && now-max(p.quiet.changedAt, p.changedAt) < quietGrace {
		return false
	}
	return p != d.links.roster.self && p.reachable && p.link == nil && p.dialling.ready(now) && d.handshakeWith("", p) == nil
}

// busy reports whether to put off making offers. A thin uplink can carry one handshake at a time.
func (d *dialler) busy(now time.Duration) bool {
	return d.links.strained() && slices.ContainsFunc(d.links.all, func(c *conn) bool {
		return c.opening() && now-c.began < 2*c.patience()
	})
}

func (d *dialler) retryLater(now time.Duration, p *member) {
	p.dialling.fail(now, d.rand, 2*time.Second, time.Minute)
}

// makeRoom frees a link for something that matters more, if all are in use. One
// player's spare never displaces another's, which would soon be opened again.
func (d *dialler) makeRoom(now time.Duration, p purpose) bool {
	if len(d.links.all) < d.cfg.MaxLinks {
		return true
	}
	expendable := []func(c *conn) bool{
		func(c *conn) bool { return c.up() && !c.role.backbone && now-c.role.wantedAt > spareGrace },
		func(c *conn) bool { return c.stage == quiet && now-c.changedAt > mendAfter },
		func(c *conn) bool { return p >= forBackbone && c.opening() && now-c.began > 2*c.patience() },
		func(c *conn) bool { return p >= forVitalSpare && c.idle() && !c.role.wanted },
		func(c *conn) bool { return p >= forVitalSpare && c.idle() },
		func(c *conn) bool { return p >= forVitalSpare && c.stage == quiet && now-c.changedAt > quietGrace },
		func(c *conn) bool { return p >= forBackbone && !c.role.backbone },
		func(c *conn) bool { return p >= forBackbone && c.stage == quiet },
		func(c *conn) bool {
			return p == forStranger && d.shape.dispensable(now, c, d.cfg.Degree, d.cfg.Degree-1)
		},
	}
	for _, test := range expendable {
		if i := slices.IndexFunc(d.links.all, test); i >= 0 {
			d.links.close(now, d.links.all[i])
			return true
		}
	}
	return false
}
