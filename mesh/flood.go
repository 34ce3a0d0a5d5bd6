package mesh

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	// advertPatience lets adverts that come together leave together.
	advertPatience = 5 * time.Millisecond
	// newsPatience lets news ride in a packet that is leaving anyway, or be made needless by the neighbour's own.
	newsPatience = 60 * time.Millisecond
	// askPatience is how long after news of an advert the tree has to bring it.
	askPatience = 50 * time.Millisecond

	// Adverts join a link's queue only while it is shorter than maxAdvertQueue, or than a
	// little of the uplink's time; but they wait for that no longer than maxAdvertWait.
	maxAdvertQueue = 16 * link.MTU
	maxAdvertWait  = 200 * time.Millisecond
)

var control = Delivery{Lane: Normal, Reliable: true}

// owedAdverts is what a neighbour has yet to be sent. It names peers and
// not adverts, so that on a slow link a newer advert replaces an older.
type owedAdverts struct {
	// whole are sent their advert, and news only its number.
	whole, news []*member
	due, sentAt time.Duration
}

func (o *owedAdverts) settle(p *member) {
	o.whole = slices.DeleteFunc(o.whole, func(other *member) bool { return other == p })
	o.news = slices.DeleteFunc(o.news, func(other *member) bool { return other == p })
}

// missingAdvert is one that neighbours have told of.
type missingAdvert struct {
	author ID
	seq    uint64
	// have are those neighbours, less the ones already asked. The next is asked at askAt.
	have  []*conn
	askAt time.Duration
}

// flood spreads adverts, in the manner of Plumtree. An advert goes whole down
// its author's tree, and the other backbone links carry news of it, a twentieth
// of the size. Adverts matter most when the trees are broken, and then a peer
// that has had only the news asks for the rest.
type flood struct {
	keys   *keyring
	roster *roster
	routes *router
	links  *linkSet
	// changed is told of each new advert, this peer's own too.
	changed func(now time.Duration, p *member)

	missing []missingAdvert
	askAt   time.Duration
}

// publish signs and spreads this peer's advert, and reports false if it says nothing new.
func (f *flood) publish(now time.Duration, a advert) bool {
	self := f.roster.self
	a.seq = self.advert.seq
	if bytes.Equal(a.encode(&self.identity), Unsigned(self.signed)) {
		return false
	}
	a.seq++
	f.accept(now, self, a, f.keys.sign(a.encode(&self.identity)), nil)
	return true
}

func (f *flood) onAdvert(now time.Duration, via *conn, msg []byte) error {
	_, r := wire.Open(Unsigned(msg))
	identity, a := readIdentity(&r), advert{seq: r.Uvarint()}
	if err := r.Err(); err != nil {
		return err
	}
	if p := f.roster.byID[identity.ID()]; p != nil && (a.seq <= p.advert.seq || p == f.roster.self) {
		if a.seq == p.advert.seq {
			via.owed.settle(p)
		}
		return nil
	}
	if a.decode(&r) != nil || !f.keys.verify(&identity, msg) {
		return wire.ErrMalformed
	}
	if p := f.roster.add(now, identity); p != nil {
		f.accept(now, p, a, bytes.Clone(msg), via)
	}
	return nil
}

// accept stores a peer's newest advert and passes it on.
func (f *flood) accept(now time.Duration, p *member, a advert, signed []byte, via *conn) {
	if p.advert.WantsSeat == 0 {
		p.askedSeatAt = now
	}
	if !p.advert.thin {
		p.thinAt = now
	}
	p.advert, p.signed = a, signed
	var have []*conn
	if i := f.findMissing(p.id); i >= 0 && f.missing[i].seq <= a.seq {
		if f.missing[i].seq == a.seq {
			have = f.missing[i].have
		}
		f.missing = slices.Delete(f.missing, i, i+1)
	}
	for _, c := range f.links.all {
		switch {
		case !c.relays() || c.peer == p:
		case c == via || slices.Contains(have, c):
			c.owed.settle(p)
		case p == f.roster.self:
			f.oweWhole(now, c, p)
		case a.lists(c.peer.id) && !a.left:
			// The author's own neighbours get it from the author. On a new link they may be about to.
			if now-c.changedAt < time.Second {
				f.oweNews(now, c, p)
			}
		case a.WantsSeat != 0 && c == f.roster.byID[a.Host].nextHop():
			f.oweWhole(now, c, p) // A join is waiting on it, and joins come when the trees are changing.
		case !p.reachable || !c.peer.reachable || f.routes.feeds(c.peer, p):
			// A peer that the routes do not reach yet is in no tree.
			f.oweWhole(now, c, p)
		default:
			f.oweNews(now, c, p)
		}
	}
	f.changed(now, p)
}

func (f *flood) oweWhole(now time.Duration, c *conn, p *member) {
	c.owed.settle(p)
	c.owed.whole = append(c.owed.whole, p)
	c.owed.due = min(c.owed.due, now+advertPatience)
	f.links.schedule(c)
}

func (f *flood) oweNews(now time.Duration, c *conn, p *member) {
	if !slices.Contains(c.owed.whole, p) && !slices.Contains(c.owed.news, p) {
		c.owed.news = append(c.owed.news, p)
	}
	c.owed.due = min(c.owed.due, now+newsPatience)
	f.links.schedule(c)
}

// pay queues what is owed on a link that is about to be flushed.
func (f *flood) pay(now time.Duration, c *conn) {
	o := &c.owed
	o.due = link.Never
	if len(o.news) > 0 {
		c.Queue(now, listAdverts(wire.AdvertNews, o.news), link.Delivery(control))
		o.news = o.news[:0]
	}
	sent, room := 0, min(f.links.uplink.Rate()/200, maxAdvertQueue)
	if now-o.sentAt > maxAdvertWait {
		room = min(c.Queued(Normal)+link.MTU, maxAdvertQueue)
	}
	for ; sent < len(o.whole) && c.Queued(Normal) < room; sent++ {
		c.Queue(now, o.whole[sent].signed, link.Delivery(control))
	}
	if sent > 0 || len(o.whole) == 0 {
		o.sentAt = now
	}
	o.whole = slices.Delete(o.whole, 0, sent)
	if len(o.whole) > 0 {
		o.due = now + 2*advertPatience
	}
}

func listAdverts(t wire.Type, of []*member) wire.Writer {
	w := wire.Start(t)
	for _, p := range of {
		w = w.Uint64(uint64(p.id)).Uvarint(p.advert.seq)
	}
	return w
}

func (f *flood) findMissing(author ID) int {
	return slices.IndexFunc(f.missing, func(m missingAdvert) bool { return m.author == author })
}

func (f *flood) onNews(now time.Duration, via *conn, r wire.Reader) error {
	for n := 0; r.More() && n < maxKnown; n++ {
		author, seq := ID(r.Uint64()), r.Uvarint()
		p, i := f.roster.byID[author], f.findMissing(author)
		switch {
		case r.Err() != nil:
		case p != nil && seq == p.advert.seq:
			via.owed.settle(p)
		case p != nil && (seq < p.advert.seq || p == f.roster.self):
		case i < 0 && len(f.missing) < maxKnown:
			f.missing = append(f.missing, missingAdvert{author, seq, []*conn{via}, now + askPatience})
			f.askAt = min(f.askAt, now+askPatience)
		case i >= 0 && !slices.Contains(f.missing[i].have, via):
			f.missing[i].seq = max(f.missing[i].seq, seq)
			f.missing[i].have = append(f.missing[i].have, via)
		}
	}
	return r.End()
}

// ask requests the adverts that the trees have failed to bring, from each neighbour that has them in turn.
func (f *flood) ask(now time.Duration) {
	f.askAt = link.Never
	asks := map[*conn]wire.Writer{}
	for i := range f.missing {
		m := &f.missing[i]
		for m.askAt <= now && len(m.have) > 0 {
			if c := m.have[0]; c.up() {
				if asks[c] == nil {
					asks[c] = wire.Start(wire.AdvertAsk)
				}
				asks[c], m.askAt = asks[c].Uint64(uint64(m.author)), now+c.Timeout()
			}
			m.have = m.have[1:]
		}
		if m.askAt > now {
			f.askAt = min(f.askAt, m.askAt)
		}
	}
	f.missing = slices.DeleteFunc(f.missing, func(m missingAdvert) bool { return m.askAt <= now })
	for _, c := range f.links.all {
		if asks[c] != nil {
			f.links.queue(now, c, asks[c], control)
		}
	}
}

func (f *flood) onAsk(now time.Duration, via *conn, r wire.Reader) error {
	for n := 0; r.More() && n < maxKnown; n++ {
		if p := f.roster.byID[ID(r.Uint64())]; p != nil && p.signed != nil && via.relays() {
			f.oweWhole(now, via, p)
		}
	}
	return r.End()
}

// compare tells a neighbour which adverts this peer has, so that it sends the rest.
func (f *flood) compare(now time.Duration, c *conn) {
	f.links.queue(now, c, listAdverts(wire.AdvertList, f.routes.reached), control)
}

func (f *flood) onList(now time.Duration, via *conn, r wire.Reader) error {
	has := map[ID]uint64{}
	for r.More() && len(has) < maxKnown {
		has[ID(r.Uint64())] = r.Uvarint()
	}
	if err := r.End(); err != nil {
		return err
	}
	for _, p := range f.roster.all {
		// An advert that has only just come may be part of a route that is not yet complete.
		seq, listed := has[p.id]
		switch {
		case p.advert.seq <= seq || !p.reachable && !listed && now-p.changedAt >= time.Second:
		case len(has) == 1 || p == f.roster.self:
			f.oweWhole(now, via, p)
		default:
			// A peer that knows others has other links, which may be bringing it the same.
			f.oweNews(now, via, p)
		}
	}
	return nil
}
