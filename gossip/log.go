package gossip

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// Retention is how long a transaction is kept to fill others' gaps. A
	// tombstone must outlast it, or a replayed spawn would bring an entity back.
	Retention       = 20 * time.Second
	maxHistoryBytes = 64 << 20

	// A log that no lease cites is not mentioned once it has been idle for
	// hushAfter, and is forgotten after retireAfter. The gap keeps neighbours
	// from teaching it to each other again.
	hushAfter   = 5 * time.Minute
	retireAfter = 10 * time.Minute
	maxLogs     = 16384
)

// log is what this peer has of one author's transactions.
type log struct {
	author   mesh.ID
	player   lww.Player
	identity mesh.Identity

	// position counts the transactions applied, and chain hashes them.
	position, chain, notes uint64
	// seal is that of the last of them.
	seal seal
	// recent has the last of them, ending at position.
	recent []*entry
	// pending has those that wait for an earlier one, for another author's, or for their tick.
	pending      map[uint64]*entry
	pendingBytes int

	// change is the Gossip's count of changes when position last moved.
	change   uint64
	activeAt time.Duration
	askedAt  time.Duration
	quota    quota
	// exposed is set once the author has been caught signing two versions.
	exposed bool
}

// entry is a transaction, and the bytes that prove it.
type entry struct {
	tx     lww.Tx
	signed []byte
	// size is what signed would be if it were not compressed. Quotas and limits go by it.
	size  int
	seal  seal
	chain uint64
	at    time.Duration
}

// log returns an author's log, starting it if there is room.
func (g *Gossip) log(now time.Duration, identity mesh.Identity) *log {
	id := identity.ID()
	if l := g.logs[id]; l != nil || len(g.order) >= maxLogs {
		return l
	}
	l := &log{author: id, player: identity.Player(), identity: identity, activeAt: now, askedAt: now - time.Hour, quota: quota{now - Retention, now - Retention}}
	g.logs[id], g.order = l, append(g.order, l)
	return l
}

// find returns a transaction that is kept, applied or not.
func (l *log) find(seq uint64) *entry {
	if seq > l.position {
		return l.pending[seq]
	}
	if back := l.position - seq; back < uint64(len(l.recent)) {
		return l.recent[len(l.recent)-1-int(back)]
	}
	return nil
}

func (g *Gossip) advance(now time.Duration, l *log, position, chain uint64, last seal) {
	g.changes++
	l.position, l.chain, l.seal, l.change, l.activeAt = position, chain, last, g.changes, now
	g.hooks.Advanced(l.author, position)
}

// apply applies the next transaction of a log.
func (g *Gossip) apply(now time.Duration, l *log, e *entry) {
	l.notes += uint64(len(e.tx.Notes))
	if l != g.own && !g.valid(&e.tx) {
		e.tx.Ops, e.tx.Notes = nil, nil
		g.hooks.Misbehaved(now, l.author, Cheated)
	}
	g.store.Apply(&e.tx)
	e.at, e.chain = now, hash(l.chain, e.signed[len(mesh.Unsigned(e.signed)):])
	l.recent, g.history = append(l.recent, e), append(g.history, e)
	g.historyBytes += e.size
	g.advance(now, l, e.tx.Stamp.Seq, e.chain, e.seal)
	g.hooks.Applied(now, &e.tx)
	if used := g.store.Usage(l.author); l != g.own && (used.Entities > 2*MaxEntities || used.Bytes > 2*MaxStored) {
		g.hooks.Misbehaved(now, l.author, Hoarded)
	}
}

func (g *Gossip) valid(tx *lww.Tx) bool {
	for _, op := range tx.Ops {
		for _, c := range op.Components {
			if op.Kind != lww.Remove && !g.hooks.Valid(c.Name, c.Value) {
				return false
			}
		}
	}
	return true
}

// replay applies again, to some entities, the recent transactions that a copy of them did not include.
func (g *Gossip) replay(included func(lww.Stamp) bool, want func(lww.ID) bool) {
	for _, e := range g.history {
		if !included(e.tx.Stamp) {
			g.store.ApplyTo(&e.tx, want)
		}
	}
}

func (g *Gossip) prune(now time.Duration) {
	old := 0
	for ; old < len(g.history) && (now-g.history[old].at > Retention || g.historyBytes > maxHistoryBytes); old++ {
		e := g.history[old]
		g.historyBytes -= e.size
		if l := g.logs[e.tx.Stamp.Author]; l != nil && len(l.recent) > 0 && l.recent[0] == e {
			l.recent[0], l.recent = nil, l.recent[1:]
		}
	}
	g.history = slices.Delete(g.history, 0, old)

	for _, l := range g.waiting {
		g.discard(l, func(e *entry) bool { return now-e.at > Retention })
	}
	charter := g.mesh.Charter()
	var cited map[mesh.ID]bool
	g.order = slices.DeleteFunc(g.order, func(l *log) bool {
		if l == g.own || charter != nil && charter.Seat(l.author) != nil && !charter.Seat(l.author).Standing.Gone() {
			l.activeAt = now
		}
		if now-l.activeAt < retireAfter {
			return false
		}
		if cited == nil {
			cited = g.store.Cited()
		}
		if cited[l.author] {
			// Kept for a full hush after its last lease has gone, for peers that still have that lease.
			l.activeAt = now - hushAfter
			return false
		}
		delete(g.logs, l.author)
		delete(g.depended, l.author)
		return true
	})
}
