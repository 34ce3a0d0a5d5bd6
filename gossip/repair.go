package gossip

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// Every positionsInterval, positionsFanout neighbours in turn are told which logs have moved.
	positionsInterval = 200 * time.Millisecond
	positionsFanout   = 2
	// A gap is left this long, because the tree's own copy is usually on its way.
	gapPatience = 200 * time.Millisecond
	askInterval = 300 * time.Millisecond
	// A claim that this many asks have not met calls for a snapshot.
	maxAsks = 8
	// maxAsked bounds one answer. A neighbour that is further ahead than farBehind is cheaper to copy.
	maxAsked  = 512
	farBehind = 2048
	// maxClaims bounds the gaps remembered for one neighbour.
	maxClaims = 2048
)

var reliably = mesh.Delivery{Lane: mesh.Normal, Reliable: true}

// neighbour is gossip's state for one link.
type neighbour struct {
	id mesh.ID
	// told is the count of changes up to which it has heard this peer's positions, at toldAt.
	told   uint64
	toldAt time.Duration
	// has is how much of this peer's own log it has reported.
	has     uint64
	claims  int
	neglect neglect

	// servedAt and askedAt are the last snapshots in each direction.
	servedAt, askedAt time.Duration

	// auditedAt is when it was last asked for a digest, which is awaited; listing has the buckets asked of it.
	auditedAt time.Duration
	awaited   bool
	listing   uint32
	// auditDebt is a leaky bucket for the digests that it asks for, kept as the time at which it is empty.
	auditDebt time.Duration
}

// claim is a peer's word that it has more of a log than this one.
type claim struct {
	by    mesh.ID
	has   lww.Stamp
	since time.Duration
	// from is the position at the last ask, and asks counts those since it last moved.
	from uint64
	asks int
}

// Linked reports that a link came up or went down.
func (g *Gossip) Linked(now time.Duration, peer mesh.ID, up bool) {
	g.neighbours = slices.DeleteFunc(g.neighbours, func(n *neighbour) bool { return n.id == peer })
	if up {
		longAgo := now - time.Hour
		g.neighbours = append(g.neighbours, &neighbour{id: peer, toldAt: longAgo, servedAt: longAgo, askedAt: longAgo, auditedAt: longAgo, auditDebt: now})
	} else if g.sync.source == peer {
		g.sync.source = 0
	}
}

func (g *Gossip) neighbour(id mesh.ID) *neighbour {
	for _, n := range g.neighbours {
		if n.id == id {
			return n
		}
	}
	return nil
}

// longestWaiting returns the backbone neighbour for which since is earliest, or nil.
func (g *Gossip) longestWaiting(since func(*neighbour) time.Duration) (best *neighbour) {
	for _, n := range g.neighbours {
		if (best == nil || since(n) < since(best)) && g.mesh.Backbone(n.id) {
			best = n
		}
	}
	return best
}

// Delivered reports whether some neighbour has all that this peer has committed, or there is none to ask.
func (g *Gossip) Delivered() bool {
	return len(g.neighbours) == 0 || slices.ContainsFunc(g.neighbours, func(n *neighbour) bool { return n.has >= g.own.position })
}

// fingerprint shortens a chain. It differs for each pair of peers, so an author
// cannot search for two versions that look alike everywhere.
func (g *Gossip) fingerprint(chain uint64, other mesh.ID) uint16 {
	return uint16((chain ^ uint64(other+g.own.author)) * 0x9e3779b97f4a7c15 >> 48)
}

func (g *Gossip) tellPositions(now time.Duration) {
	if now < g.positionsAt || !g.sync.had {
		return
	}
	g.positionsAt = now + positionsInterval
	for range positionsFanout {
		n := g.longestWaiting(func(n *neighbour) time.Duration { return n.toldAt })
		if n == nil || n.toldAt == now {
			return
		}
		w := wire.Start(wire.Positions)
		for _, l := range g.order {
			if l.change > n.told && now-l.activeAt < hushAfter {
				w = w.Uint64(uint64(l.author)).Uvarint(l.position).Uint16(g.fingerprint(l.chain, n.id))
			}
		}
		n.toldAt = now
		if len(w) == 1 || g.mesh.Send(now, n.id, w, mesh.Delivery{Lane: mesh.Normal, Reliable: true, Patience: 100 * time.Millisecond}) {
			n.told = g.changes
		}
	}
}

func (g *Gossip) onPositions(now time.Duration, from mesh.ID, r wire.Reader) error {
	n := g.neighbour(from)
	if n != nil && !r.More() { // An empty list asks for the whole of this peer's.
		n.told = 0
	}
	for n != nil && r.More() {
		has, fingerprint := lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()}, r.Uint16()
		switch l := g.logs[has.Author]; {
		case r.Err() != nil:
		case l == g.own:
			n.has = max(n.has, has.Seq)
			g.acknowledged = max(g.acknowledged, min(has.Seq, l.position))
		case !g.applied(has):
			g.Want(now, from, has)
		case l != nil && !l.exposed && now-l.askedAt > askInterval:
			if e := l.find(has.Seq); e != nil && g.fingerprint(e.chain, from) != fingerprint {
				// The two have different versions of this log. Showing it ours lets it find where.
				l.askedAt = now
				g.serve(now, from, l, max(l.position+1-uint64(len(l.recent)), has.Seq-min(has.Seq, maxAsked-1)), has.Seq)
			}
		}
	}
	return r.Err()
}

// Want notes that a peer has an author's log up to a stamp. What has not come by itself shortly is asked for.
func (g *Gossip) Want(now time.Duration, from mesh.ID, has lww.Stamp) {
	if g.applied(has) || has.Author == g.own.author {
		return
	}
	mine := 0
	for i := range g.claims {
		if c := &g.claims[i]; c.by == from {
			if mine++; c.has.Author == has.Author {
				if g.applied(c.has) {
					c.since = now
				}
				c.has.Seq = max(c.has.Seq, has.Seq)
				return
			}
		}
	}
	if mine < maxClaims && len(g.claims) < 8*maxClaims {
		g.claims = append(g.claims, claim{by: from, has: has, since: now})
	}
}

// repair asks for what others have claimed and has still not come.
func (g *Gossip) repair(now time.Duration) {
	for _, n := range g.neighbours {
		n.claims = 0
	}
	g.claims = slices.DeleteFunc(g.claims, func(c claim) bool {
		return g.applied(c.has) || c.asks > maxAsks || !g.mesh.Linked(c.by) && !g.mesh.Reachable(c.by)
	})
	for _, c := range g.claims {
		if n := g.neighbour(c.by); n != nil && now-c.since >= gapPatience && !g.overQuota(now, c.has.Author) {
			n.claims += int(min(c.has.Seq-g.Position(c.has.Author), farBehind+1))
		}
	}
	if g.sync.needed {
		return
	}
	// Starting elsewhere each time spreads the asks, so a neighbour that never answers is passed over.
	for i := range g.claims {
		c := &g.claims[(i+int(uint64(now/upkeepInterval)%uint64(len(g.claims))))%len(g.claims)]
		n := g.neighbour(c.by)
		switch {
		case now-c.since < gapPatience || g.overQuota(now, c.has.Author) || c.by == g.sync.source:
		case n != nil && (n.claims > farBehind || c.asks >= maxAsks):
			// The claim stands until a snapshot has come, since the neighbour will not repeat it.
			if g.sync.source == 0 && g.askSnapshot(now, n) {
				return
			}
		default:
			g.ask(now, c)
		}
	}
}

func (g *Gossip) overQuota(now time.Duration, author mesh.ID) bool {
	l := g.logs[author]
	return l != nil && l.quota.debt(now) > deafSpan
}

func (g *Gossip) ask(now time.Duration, c *claim) {
	l, first := g.logs[c.has.Author], g.Position(c.has.Author)+1
	// Asking a neighbour that does not relay must not put off asking another.
	if n := g.neighbour(c.by); l == nil || n != nil && n.neglect.count > 0 {
		c.since = now + askInterval - gapPatience
	} else if now-l.askedAt < askInterval+g.mesh.RoundTrip(c.by) {
		return
	} else {
		l.askedAt = now
	}
	if c.asks++; c.from != first {
		c.from, c.asks = first, 1
	}
	// Ask only for the first run that is missing. What follows it is already waiting here.
	for l != nil && l.pending[first] != nil {
		first++
	}
	last := first
	for last < min(c.has.Seq, first+maxAsked-1) && (l == nil || l.pending[last+1] == nil) {
		last++
	}
	if first <= c.has.Seq {
		g.mesh.Send(now, c.by, wire.Start(wire.Ask).Uint64(uint64(c.has.Author)).Uvarint(first).Uvarint(last), reliably)
	}
}

func (g *Gossip) onAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	l, first, last := g.logs[mesh.ID(r.Uint64())], r.Uvarint(), r.Uvarint()
	switch {
	case r.End() != nil || l == nil:
	case first <= l.position && l.find(first) == nil:
		if g.mesh.Linked(from) {
			g.mesh.Send(now, from, wire.Start(wire.Pruned).Uint64(uint64(l.author)), reliably)
		}
	case g.mesh.Queued(from, mesh.Normal) < 8*link.MTU && g.mesh.Queued(from, mesh.Bulk) < 64*link.MTU:
		// Else what it wants is likely in one of those queues, and a second copy would lengthen it.
		g.serve(now, from, l, first, last)
	}
	return r.Err()
}

func (g *Gossip) serve(now time.Duration, to mesh.ID, l *log, first, last uint64) {
	d, size := reliably, 0
	for seq := first; seq <= min(last, first+maxAsked-1) && size < MaxTransaction; seq++ {
		if e := l.find(seq); e != nil {
			if size += len(e.signed); size > 8*link.MTU {
				d.Lane = mesh.Bulk
			}
			g.mesh.Send(now, to, e.signed, d)
		}
	}
}

func (g *Gossip) onPruned(now time.Duration, from mesh.ID, r wire.Reader) error {
	author := mesh.ID(r.Uint64())
	for i := range g.claims {
		if c := &g.claims[i]; c.by == from && c.has.Author == author {
			c.asks = maxAsks
		}
	}
	g.repair(now)
	return r.End()
}
