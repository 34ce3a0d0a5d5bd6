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
	// Every positionsInterval, or round trip if that is longer, positionsFanout neighbours in turn are told which logs have moved.
	positionsInterval = 200 * time.Millisecond
	positionsFanout   = 2
	askInterval       = 300 * time.Millisecond
	// stuckInterval is how often a stuck claim is asked for again, and the host is told of a log.
	stuckInterval = 2 * time.Second
	// maxUnderWay bounds how long a neighbour can put off an ask by sending something large.
	maxUnderWay = 2 * maxPatience
	// maxAsked bounds one answer. For a peer that is further behind than farBehind, a snapshot is cheaper.
	maxAsked  = 512
	farBehind = 2048
)

// gapFiller compares log positions with neighbours, and fetches what the trees have missed.
type gapFiller struct {
	*replica
	neighbours []*neighbour
	claims     claims
	patience   patience

	positionsAt time.Duration
	// acknowledged is the most of this peer's own log that a neighbour has ever reported.
	acknowledged uint64
}

type neighbour struct {
	id mesh.ID
	// told is the count of changes up to which it has heard this peer's positions, at toldAt.
	told   uint64
	toldAt time.Duration
	// ahead counts the transactions that it has, and that are overdue here.
	ahead   int
	neglect neglect
	inflow  inflow
}

func (f *gapFiller) linked(now time.Duration, peer mesh.ID, up bool) {
	f.neighbours = slices.DeleteFunc(f.neighbours, func(n *neighbour) bool { return n.id == peer })
	if up {
		f.neighbours = append(f.neighbours, &neighbour{id: peer, toldAt: now - time.Hour})
	}
}

func (f *gapFiller) neighbour(id mesh.ID) *neighbour {
	for _, n := range f.neighbours {
		if n.id == id {
			return n
		}
	}
	return nil
}

// behind reports whether a neighbour has transactions that are overdue here.
func (f *gapFiller) behind(id mesh.ID) bool {
	n := f.neighbour(id)
	return n == nil || n.ahead > 0
}

// noteRelay judges the neighbour that should have brought a new transaction, which came via another or itself.
func (f *gapFiller) noteRelay(now time.Duration, author, via mesh.ID) {
	n := f.neighbour(f.mesh.Upstream(author))
	if n != nil && n.id != author && n.neglect.note(now, n.id == via) {
		f.mesh.Shun(now, n.id)
	}
}

// noteDuplicate records that a transaction came twice. Only one that was asked for says anything
// about patience, and only once: anyone can replay the rest.
func (f *gapFiller) noteDuplicate(now time.Duration, first *entry) {
	if first.fetched && now-first.at < maxPatience {
		first.fetched = false
		f.patience.tooEager(now)
	}
}

// want notes that a peer has an author's log up to a stamp.
func (f *gapFiller) want(now time.Duration, from mesh.ID, has lww.Stamp) {
	if !f.logs.applied(has) && has.Author != f.own.author {
		f.claims.add(now, from, has, f.logs.applied)
	}
}

// needsSnapshot reports whether only a snapshot will meet a claim, or will do so at less cost.
func (f *gapFiller) needsSnapshot(c *claim) bool {
	if f.logs.applied(c.has) {
		return false
	}
	n := f.neighbour(c.by)
	return c.stuck() && c.first > f.logs.position(c.has.Author) || n != nil && n.ahead > farBehind && !f.presiding()
}

// expects reports whether some peer may yet serve the next of an author's transactions.
func (f *gapFiller) expects(author mesh.ID) bool {
	return slices.ContainsFunc(f.claims.list, func(c claim) bool { return c.has.Author == author && !c.stuck() })
}

// stuck returns the claims that need a snapshot.
func (f *gapFiller) stuck() (stuck []claim) {
	for i := range f.claims.list {
		if c := &f.claims.list[i]; f.needsSnapshot(c) {
			stuck = append(stuck, *c)
		}
	}
	return stuck
}

// askOverdue asks for what others have claimed and has still not come.
func (f *gapFiller) askOverdue(now time.Duration) {
	f.claims.drop(func(c claim) bool { return f.logs.applied(c.has) || !f.mesh.Linked(c.by) && !f.mesh.Reachable(c.by) })
	for _, n := range f.neighbours {
		n.ahead = 0
		n.inflow.note(now, f.mesh.Receiving(n.id))
	}
	list, patience := f.claims.list, f.patience.at(now)
	// Starting elsewhere each time spreads the asks, so a neighbour that never answers is passed over.
	for i := range list {
		c := &list[(i+int(uint64(now/upkeepInterval)%uint64(len(list))))%len(list)]
		l := f.logs.of(c.has.Author)
		awaitsSeat := f.seat(c.has.Author) == nil && f.mesh.Reachable(c.has.Author)
		if c.asks == 0 && now-c.since < patience || awaitsSeat || l != nil && l.quota.debt(now) > deafSpan {
			continue
		}
		if n := f.neighbour(c.by); n != nil && !c.stuck() {
			n.ahead += int(min(c.has.Seq-f.logs.position(c.has.Author), farBehind+1))
		}
		if (f.founded || l != nil && l.promised > 0) && !f.underWay(now, c, l, patience) {
			f.ask(now, c, l, patience)
		}
	}
}

// underWay reports whether a large message is coming in from where a claim's transactions should: down the
// author's tree, or from the peer that was last asked. If it is one of them, to ask would bring a second copy.
func (f *gapFiller) underWay(now time.Duration, c *claim, l *log, patience time.Duration) bool {
	brings := func(id mesh.ID) bool {
		n := f.neighbour(id)
		return n != nil && n.neglect.count == 0 && n.inflow.movedSince(now-patience-2*f.mesh.RoundTrip(id))
	}
	return now-c.since < maxUnderWay && (brings(f.mesh.Upstream(c.has.Author)) || l != nil && brings(l.askedOf))
}

func (f *gapFiller) ask(now time.Duration, c *claim, l *log, patience time.Duration) {
	first, last := uint64(1), min(c.has.Seq, maxAsked)
	if l != nil {
		first, last = l.missing(c.has.Seq)
	}
	interval := max(askInterval, patience) + f.mesh.RoundTrip(c.by)
	if c.stuck() && c.first == first {
		interval += stuckInterval
	}
	if first > last || c.asks > 0 && now-c.since < interval {
		return
	}
	// One peer is asked at a time. But asking one that does not relay, or has failed to answer, must not put off asking another.
	if n := f.neighbour(c.by); l != nil && !c.stuck() && (n == nil || n.neglect.count == 0) {
		if now-l.askedAt < interval && !f.starved(now, c, l) {
			return
		}
		l.askedAt = now
	}
	if l != nil {
		l.askedOf, l.askedTo = c.by, last
	}
	c.asked(now, first)
	f.mesh.Send(now, c.by, wire.Start(wire.Ask).Uint64(uint64(c.has.Author)).Uvarint(first).Uvarint(last), reliably)
}

// starved reports whether an author has long gone unasked for its own log, because a nearer peer that never answers takes every turn.
func (f *gapFiller) starved(now time.Duration, c *claim, l *log) bool {
	return c.by == l.author && c.asks == 0 && now-c.since > 2*stuckInterval
}

func (f *gapFiller) onAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	l, first, last := f.logs.of(mesh.ID(r.Uint64())), r.Uvarint(), r.Uvarint()
	switch {
	case r.End() != nil || l == nil:
	case first < l.oldest() || f.seat(l.author) == nil && !f.mesh.Reachable(l.author):
		f.mesh.Send(now, from, wire.Start(wire.Pruned).Uint64(uint64(l.author)), reliably)
		// The asker will go to the host for a snapshot, and the host may be as far behind.
		if host := f.host(); from != host && now-l.reportedAt >= stuckInterval {
			l.reportedAt = now
			f.mesh.Send(now, host, wire.Start(wire.Ahead).Uint64(uint64(l.author)).Uvarint(l.position), reliably)
		}
	case f.mesh.Queued(from, mesh.Normal) < maxPrompt && f.mesh.Queued(from, mesh.Bulk) < 64*link.MTU:
		// Else what it wants is likely in one of those queues, and a second copy would lengthen it.
		f.serve(now, from, l, first, last)
	}
	return r.Err()
}

func (f *gapFiller) serve(now time.Duration, to mesh.ID, l *log, first, last uint64) {
	d, size := reliably, 0
	for seq := first; seq <= min(last, first+maxAsked-1) && size < MaxTransaction; seq++ {
		e := l.find(seq)
		if e == nil {
			continue
		}
		size += len(e.signed)
		if size > maxPrompt {
			d = bulk
		}
		f.mesh.Send(now, to, e.signed, d)
	}
}

func (f *gapFiller) onPruned(from mesh.ID, r wire.Reader) error {
	f.claims.refused(from, mesh.ID(r.Uint64()))
	return r.End()
}

func (f *gapFiller) onAhead(now time.Duration, from mesh.ID, r wire.Reader) error {
	has := lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()}
	if r.End() == nil && f.presiding() && f.member(from) {
		f.want(now, from, has)
	}
	return r.Err()
}
