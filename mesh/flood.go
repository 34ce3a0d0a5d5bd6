package mesh

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// Adverts are flooded, not sent down trees, because they matter most when the trees are broken.

const (
	// floodPatience lets a neighbour's own copy of an advert arrive, which saves sending it.
	floodPatience  = 12 * time.Millisecond
	maxAdvertQueue = 16 * link.MTU
	maxAdvertWait  = 200 * time.Millisecond
)

func (m *Mesh) onAdvert(now time.Duration, via *conn, msg []byte) error {
	_, r := wire.Open(Unsigned(msg))
	identity, a := readIdentity(&r), advert{seq: r.Uvarint()}
	if err := r.Err(); err != nil {
		return err
	}
	if p := m.members[identity.ID()]; p != nil && (a.seq <= p.advert.seq || p == m.self) {
		if a.seq == p.advert.seq {
			via.untold = slices.DeleteFunc(via.untold, func(other *member) bool { return other == p })
		}
		return nil
	}
	if a.decode(&r) != nil || !m.Verify(&identity, msg) {
		return wire.ErrMalformed
	}
	if p := m.member(identity); p != nil {
		m.accept(now, p, a, bytes.Clone(msg), via)
	}
	return nil
}

// accept stores a peer's newest advert and passes it on.
func (m *Mesh) accept(now time.Duration, p *member, a advert, signed []byte, via *conn) {
	p.advert, p.signed = a, signed
	m.observe(now, p)
	m.reroute(now)
	for _, c := range m.links {
		// The author's own neighbours get it from the author.
		if c.up() && c.role.backbone && c != via && c.peer != p && (p == m.self || a.left || !a.lists(c.peer.id) || c.began > now-time.Second) {
			m.tellAdvert(now, c, p)
		}
	}
}

func (m *Mesh) tellAdvert(now time.Duration, c *conn, p *member) {
	if !slices.Contains(c.untold, p) {
		c.untold = append(c.untold, p)
	}
	c.pulse.advertsDue = min(c.pulse.advertsDue, now+floodPatience)
	m.schedule(c)
}

// tellAdverts queues the adverts owed on a link. While the link is backed up
// they wait here, where a newer one replaces an older. On a slow uplink that starts
// sooner, but they never wait long for a queue that is only short.
func (m *Mesh) tellAdverts(now time.Duration, c *conn) {
	c.pulse.advertsDue = link.Never
	sent, room := 0, min(m.uplink.Rate()/200, maxAdvertQueue)
	if now-c.toldAt > maxAdvertWait {
		room = min(c.Queued(Normal)+link.MTU, maxAdvertQueue)
	}
	for ; sent < len(c.untold) && c.Queued(Normal) < room; sent++ {
		c.Queue(now, c.untold[sent].signed, link.Delivery(control))
	}
	if sent > 0 || len(c.untold) == 0 {
		c.toldAt = now
	}
	if c.untold = slices.Delete(c.untold, 0, sent); len(c.untold) > 0 {
		c.pulse.advertsDue = now + floodPatience
	}
}

// listAdverts tells a neighbour which adverts this peer has, so that it sends the rest.
func (m *Mesh) listAdverts(now time.Duration, c *conn) {
	w := wire.Start(wire.AdvertList)
	for _, p := range m.routes.reached {
		w = w.Uint64(uint64(p.id)).Uvarint(p.advert.seq)
	}
	m.queue(now, c, w, control)
}

func (m *Mesh) onAdvertList(now time.Duration, c *conn, r wire.Reader) error {
	has := map[ID]uint64{}
	for r.More() && len(has) < maxKnown {
		has[ID(r.Uint64())] = r.Uvarint()
	}
	if err := r.End(); err != nil {
		return err
	}
	for _, p := range m.roster {
		// An advert that has only just come may be part of a route that is not yet complete.
		seq, listed := has[p.id]
		if (p.reachable || listed || now-p.lostAt < time.Second) && p.advert.seq > seq {
			m.tellAdvert(now, c, p)
		}
	}
	return nil
}
