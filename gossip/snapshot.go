package gossip

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// MaxSnapshot bounds a snapshot once it is inflated.
	MaxSnapshot = 64 << 20
	// A neighbour is asked again after snapshotRetry, and served at most every snapshotPause.
	snapshotRetry = 250 * time.Millisecond
	snapshotPause = 200 * time.Millisecond
	// A source is given up once it has sent nothing of its snapshot for this long.
	snapshotSilence = 2 * time.Second
)

// syncing is the state of fetching a snapshot.
type syncing struct {
	// needed means that the store cannot be relied on until a snapshot has been
	// merged, and had that it once could be.
	needed, had bool
	// source is the neighbour that is sending one. It had sent received bytes at progressAt.
	source     mesh.ID
	received   int
	progressAt time.Duration
}

// Synced reports whether the store can be relied on.
func (g *Gossip) Synced() bool { return !g.sync.needed }

// Trust takes the store as it is: this peer founded the room, or nobody is left who knows better.
func (g *Gossip) Trust() { g.sync.needed, g.sync.had = false, true }

// Doubt fetches a snapshot, and believes it over the store about which entities
// are dead. A peer whose side lost a partition has forgotten things on the
// strength of terms that turned out void.
func (g *Gossip) Doubt() { g.sync.needed, g.sync.source = true, 0 }

func (g *Gossip) resync(now time.Duration) {
	s := &g.sync
	if s.source != 0 {
		if received := g.mesh.Receiving(s.source); received != s.received {
			s.received, s.progressAt = received, now
		} else if now-s.progressAt > snapshotSilence {
			g.giveUp(now, s.source)
		}
	}
	if s.needed && s.source == 0 {
		if n := g.longestWaiting(func(n *neighbour) time.Duration { return n.askedAt }); n != nil {
			g.askSnapshot(now, n)
		}
	}
}

// giveUp drops the claims that a neighbour's snapshot was meant to meet. If some are
// unmet, it is asked to repeat them, since it tells of a log only when that moves.
func (g *Gossip) giveUp(now time.Duration, source mesh.ID) {
	g.sync.source = 0
	spent := func(c claim) bool { return c.by == source && c.asks >= maxAsks }
	if slices.ContainsFunc(g.claims, func(c claim) bool { return spent(c) && !g.applied(c.has) }) {
		g.mesh.Send(now, source, wire.Start(wire.Positions), reliably)
	}
	g.claims = slices.DeleteFunc(g.claims, spent)
}

func (g *Gossip) askSnapshot(now time.Duration, n *neighbour) bool {
	charter := g.mesh.Charter()
	if charter == nil || now-n.askedAt < snapshotRetry || g.crowded() && !g.sync.needed {
		return false
	}
	n.askedAt, g.sync.source, g.sync.progressAt = now, n.id, now
	return g.mesh.Send(now, n.id, writeTerm(wire.Start(wire.SnapshotAsk), charter.Term()), reliably)
}

func writeTerm(w wire.Writer, t lww.Term) wire.Writer {
	return w.Uint32(t.Number).Uint64(uint64(t.Host))
}

func readTerm(r *wire.Reader) lww.Term {
	return lww.Term{Number: r.Uint32(), Host: mesh.ID(r.Uint64())}
}

// onSnapshotAsk serves only a peer that follows the term on which this store
// stands: what the store has forgotten is dead under that term, and maybe under no other.
func (g *Gossip) onSnapshotAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, n := readTerm(&r), g.neighbour(from)
	if r.End() != nil || n == nil {
		return r.Err()
	}
	w := wire.Start(wire.Snapshot)
	if g.sync.needed || term != g.store.Lineage().Head() || now-n.servedAt < snapshotPause || g.mesh.Queued(from, mesh.Bulk) > MaxTransaction {
		g.mesh.Send(now, from, w, reliably) // An empty one means "not now".
		return nil
	}
	n.servedAt = now
	body := wire.Writer{}.Count(len(g.order))
	for _, l := range g.order {
		body = body.Raw(l.identity[:]).Uvarint(l.position).Uint64(l.chain).Raw(l.seal[:]).Count(int(min(now-l.activeAt, retireAfter) / time.Second))
	}
	g.mesh.Send(now, from, deflate(writeTerm(w, term), body.Raw(g.store.Encode())), mesh.Delivery{Lane: mesh.Bulk, Reliable: true})
	return nil
}

// position is a log's line in a snapshot.
type position struct {
	identity   mesh.Identity
	seq, chain uint64
	seal       seal
	idle       time.Duration
}

func (p *position) stamp() lww.Stamp { return lww.Stamp{Author: p.identity.ID(), Seq: p.seq} }

// decodeWorld refuses a write to a shared entity that would leave too few ticks to outbid
// it with. The bound moves, so that what honest peers write over such a one stays within it.
func (g *Gossip) decodeWorld(now time.Duration, b []byte) (*lww.Snapshot, error) {
	const outbidsInATick = 256
	snap, err := lww.DecodeSnapshot(b)
	if err == nil && snap.Latest() > lww.MaxTick/2+outbidsInATick*g.mesh.Tick(now) {
		return nil, wire.ErrMalformed
	}
	return snap, err
}

// decodeSnapshot charges a neighbour for what its snapshot inflates to, even one that
// is refused: it is not asked again until an author could have sent as much.
func (g *Gossip) decodeSnapshot(now time.Duration, from *neighbour, compressed []byte) ([]position, *lww.Snapshot, error) {
	body, err := g.inflater.inflate(compressed, MaxSnapshot)
	from.askedAt = max(from.askedAt, now-snapshotRetry) + time.Duration(len(body))*time.Second/byteRate
	if err != nil {
		return nil, nil, err
	}
	r := wire.NewReader(body)
	positions := make([]position, r.Count(maxLogs))
	for i := range positions {
		p := &positions[i]
		copy(p.identity[:], r.Take(len(p.identity)))
		p.seq, p.chain = r.Uvarint(), r.Uint64()
		copy(p.seal[:], r.Take(len(p.seal)))
		p.idle = time.Duration(r.Count(int(retireAfter/time.Second))) * time.Second
	}
	snap, err := g.decodeWorld(now, r.Rest())
	return positions, snap, err
}

func (g *Gossip) onSnapshot(now time.Duration, from mesh.ID, r wire.Reader) error {
	n := g.neighbour(from)
	if n == nil || from != g.sync.source {
		return nil
	}
	if g.sync.source = 0; !r.More() {
		g.resync(now)
		return nil
	}
	term, charter := readTerm(&r), g.mesh.Charter()
	positions, snap, err := g.decodeSnapshot(now, n, r.Rest())
	news := slices.DeleteFunc(slices.Clone(positions), func(p position) bool { return g.applied(p.stamp()) })
	switch {
	case err != nil:
	case slices.ContainsFunc(news, func(p position) bool { return !g.proves(p.seal, p.stamp(), &p.identity) }):
		err = wire.ErrMalformed
	case charter.Lineage.Stands(term) && (len(news) > 0 || g.sync.needed):
		g.merge(now, positions, snap)
	}
	g.giveUp(now, from)
	return err
}

func (g *Gossip) merge(now time.Duration, positions []position, snap *lww.Snapshot) {
	theirs := make(map[mesh.ID]uint64, len(positions))
	for i := range positions {
		theirs[positions[i].identity.ID()] = positions[i].seq
	}
	included := func(s lww.Stamp) bool { return theirs[s.Author] >= s.Seq }
	deadHere := func(l *lww.Lease) bool { return !g.sync.needed && g.applied(l.Origin) }
	// Nobody else can have ended what this peer has pinned. They have only given it up for lost.
	deadThere := func(l *lww.Lease) bool {
		return included(l.Origin) && (l.Holder != g.own.author || l.Traits.Policy != lww.Pinned)
	}
	if revived := g.store.Merge(snap, deadHere, deadThere, g.applied); len(revived) > 0 {
		g.replay(included, func(id lww.ID) bool { return revived[id] })
	}
	for _, p := range positions {
		if g.applied(p.stamp()) {
			continue
		}
		l := g.log(now, p.identity)
		if l == nil || l == g.own {
			continue
		}
		l.recent = nil
		g.discard(l, func(e *entry) bool { return e.tx.Stamp.Seq <= p.seq })
		g.advance(now, l, p.seq, p.chain, p.seal)
		l.activeAt = now - p.idle
	}
	g.stats.Snapshots++
	g.Trust()
	g.drain(now)
}
