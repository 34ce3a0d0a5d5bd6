package mesh

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// MaxHops ends a message that loops while peers disagree on the routes.
	MaxHops = 24
	// RoutedOverhead is what a message gains when it has to be relayed: its
	// type, hops left, lane, sender, receiver and tag.
	RoutedOverhead = 1 + 1 + 1 + 8 + 8 + 8
	// relayPatience lets a relayed message share a packet.
	relayPatience = 4 * time.Millisecond
	// streamPatience is longer, for a link on which this peer's own stream will soon leave.
	streamPatience = 25 * time.Millisecond

	// Mail to a peer that stays unreachable this long is given up.
	mailPatience = 3 * time.Second
)

var mailAck = Delivery{Lane: Normal, Reliable: true, Patience: 20 * time.Millisecond}

// courier carries messages and mail to single peers, and relays those of others.
type courier struct {
	keys      *keyring
	roster    *roster
	links     *linkSet
	shortcuts *shortcuts

	// mailing has the members with unacknowledged mail.
	mailing []*member
	bornAt  time.Duration
	scratch []byte
}

func (k *courier) pairKey(p *member) *pairKey {
	if p.pairKey == nil {
		p.pairKey = k.keys.pair(&p.identity)
	}
	return p.pairKey
}

// way returns the link for a message to p, or nil. With hopeful it may be a shortcut, which no advert vouches for.
func (k *courier) way(now time.Duration, p *member, hopeful bool) *conn {
	c := p.way()
	if c != nil && hopeful && p.link == nil {
		c, _ = k.shortcuts.best(now, p)
	}
	return c
}

// send queues a message for p, which may be nil. Only an unreliable one takes a shortcut.
func (k *courier) send(now time.Duration, p *member, msg []byte, d Delivery) bool {
	return k.sendOn(now, k.way(now, p, !d.Reliable), p, msg, d)
}

func (k *courier) sendOn(now time.Duration, c *conn, p *member, msg []byte, d Delivery) bool {
	if c == nil {
		return false
	}
	if c.peer == p {
		return k.links.queue(now, c, msg, d)
	}
	key, self := k.pairKey(p), k.roster.self.id
	if key == nil {
		return false
	}
	var w wire.Writer
	if !d.Reliable {
		w = k.scratch[:0]
	}
	w = w.Byte(byte(wire.Routed)).Byte(MaxHops).Byte(packDelivery(d)).
		Uint64(uint64(self)).Uint64(uint64(p.id)).Uint64(key.tag(self, p.id, msg)).Raw(msg)
	if !d.Reliable {
		k.scratch = w
	}
	return k.links.queue(now, c, w, d)
}

func packDelivery(d Delivery) byte {
	if d.Reliable {
		return byte(d.Lane)<<1 | 1
	}
	return byte(d.Lane) << 1
}

// onRouted relays a message; or, if it is for this peer, returns it with its proved author.
func (k *courier) onRouted(now time.Duration, msg []byte) (author *member, body []byte, err error) {
	_, r := wire.Open(msg)
	hops, how, from, to, tag := r.Byte(), r.Byte(), ID(r.Uint64()), ID(r.Uint64()), r.Uint64()
	d := Delivery{Lane: Lane(how >> 1), Reliable: how&1 != 0}
	if !r.More() || d.Lane > Bulk || hops > MaxHops || to == from {
		return nil, nil, wire.ErrMalformed
	}
	if to != k.roster.self.id {
		if c := k.roster.byID[to].way(); c != nil && hops > 0 {
			k.relay(now, c, msg, d)
		}
		return nil, nil, nil
	}
	author, body = k.roster.byID[from], r.Rest()
	if author == nil {
		return nil, nil, nil // The message has overtaken its author's advert.
	}
	if !k.wrote(author, body, tag) {
		return nil, nil, wire.ErrMalformed
	}
	return author, body, nil
}

func (k *courier) wrote(author *member, body []byte, tag uint64) bool {
	key := k.pairKey(author)
	return key != nil && key.tag(author.id, k.roster.self.id, body) == tag
}

func (k *courier) relay(now time.Duration, c *conn, msg []byte, d Delivery) {
	if d.Reliable {
		msg = bytes.Clone(msg)
	} else {
		k.scratch = append(k.scratch[:0], msg...)
		msg = k.scratch
	}
	msg[1]--
	if d.Lane == Fresh && c.role.needed {
		d.Patience = streamPatience
	} else if d.Lane != Urgent {
		d.Patience = relayPatience
	}
	k.links.queue(now, c, msg, d)
}

// post sends mail to p, which may be nil.
func (k *courier) post(now time.Duration, p *member, body []byte, lane Lane) bool {
	if p == nil || p == k.roster.self {
		return false
	}
	out := &p.mail.out
	if out.acked == 0 && len(out.letters) == 0 {
		// The peer may remember numbers from before this one forgot it. The clock has outrun those.
		out.acked = uint64(now-k.bornAt) / uint64(10*time.Microsecond)
	}
	if !out.add(now, body, lane) {
		return false
	}
	if len(out.letters) == 1 && !slices.Contains(k.mailing, p) {
		k.mailing = append(k.mailing, p)
	}
	k.sendMail(now, p)
	return true
}

func (k *courier) sendMail(now time.Duration, p *member) {
	out := &p.mail.out
	due := out.take(now, p.roundTrip())
	for i := range due {
		l := &due[i]
		l.via, l.mark = k.way(now, p, out.resends == 0), link.Mark{}
		if k.sendOn(now, l.via, p, l.msg, Delivery{Lane: l.lane, Reliable: true}) {
			l.mark = l.via.Mark(l.lane)
		}
	}
}

// rerouted has mail sent again soon if there was no route for it, and now there is one.
func (k *courier) rerouted(now time.Duration) {
	for _, p := range k.mailing {
		if p.reroutedAt == now && p.reachable && (p.formerHop == nil || !p.formerHop.reachable) {
			p.mail.out.resendBy(now + 2*p.distance)
		}
	}
}

// linkDown has mail sent again soon if it left by a link that has gone.
func (k *courier) linkDown(now time.Duration, c *conn) {
	for _, p := range k.mailing {
		if slices.ContainsFunc(p.mail.out.letters[:p.mail.out.sent], func(l letter) bool { return l.via == c }) {
			p.mail.out.resendBy(now + 2*p.distance)
		}
	}
}

func (k *courier) tend(now time.Duration) {
	k.mailing = slices.DeleteFunc(k.mailing, func(p *member) bool {
		if !p.reachable && p.link == nil && now-p.changedAt > mailPatience {
			p.mail.out.abandon()
		} else if now >= p.mail.out.resendAt {
			k.sendMail(now, p)
		}
		return len(p.mail.out.letters) == 0
	})
}

func (k *courier) onMail(now time.Duration, from *member, r wire.Reader, deliver func(body []byte)) error {
	err := from.mail.in.receive(r, deliver)
	if err == nil {
		k.send(now, from, wire.Start(wire.MailAck).Uvarint(from.mail.in.received), mailAck)
	}
	return err
}

func (k *courier) onMailAck(now time.Duration, from *member, r wire.Reader) error {
	if number := r.Uvarint(); r.End() == nil {
		from.mail.out.acknowledge(now, number)
		k.sendMail(now, from)
	}
	return r.Err()
}
