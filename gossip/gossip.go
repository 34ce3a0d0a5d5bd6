// Package gossip keeps a store in step over a mesh.
//
// Each author's transactions form a signed log. A transaction is pushed down its
// author's tree, and neighbours compare log positions to fill what that misses.
// A peer that is new or far behind merges a snapshot. Components that change
// every frame travel as [Streams], and digests catch whatever is still amiss.
package gossip

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const upkeepInterval = 50 * time.Millisecond

// Hooks tell the layer above what happened. Any of them may be nil.
type Hooks struct {
	// Valid judges a component's value, by nothing but its name and bytes, so that all peers agree.
	// A transaction with an invalid value is void as a whole.
	Valid func(name string, value []byte) bool
	// Applied is called after each transaction, this peer's own too.
	Applied func(now time.Duration, tx *lww.Tx)
	// Advanced is called when a log's position moves, by a transaction or a snapshot.
	Advanced func(author mesh.ID, seq uint64)
	// Misbehaved is called when an author has signed something that no honest peer would.
	Misbehaved func(now time.Duration, author mesh.ID, how Offence)
}

func (h Hooks) filled() Hooks {
	if h.Valid == nil {
		h.Valid = func(string, []byte) bool { return true }
	}
	if h.Applied == nil {
		h.Applied = func(time.Duration, *lww.Tx) {}
	}
	if h.Advanced == nil {
		h.Advanced = func(mesh.ID, uint64) {}
	}
	if h.Misbehaved == nil {
		h.Misbehaved = func(time.Duration, mesh.ID, Offence) {}
	}
	return h
}

// Offence is a way in which an author provably broke the rules.
type Offence string

// The offences.
const (
	Equivocated Offence = "signed two transactions under one sequence number"
	Flooded     Offence = "exceeded its quota of transactions or bytes"
	Hoarded     Offence = "exceeded its quota of entities or of stored bytes"
	Garbled     Offence = "signed a malformed transaction"
	Cheated     Offence = "wrote a value that the game does not allow"
)

// Stats counts the repairs that gossip has had to make.
type Stats struct {
	// Snapshots counts those merged.
	Snapshots uint64
	// Mismatches counts the entities that digests found to differ from a neighbour's.
	Mismatches uint64
}

// Gossip replicates one peer's store.
type Gossip struct {
	mesh  *mesh.Mesh
	store *lww.Store
	hooks Hooks

	own  *log
	logs map[mesh.ID]*log
	// order has the logs as they were first seen, and waiting those with transactions not yet applied.
	order, waiting []*log
	waitingBytes   int
	// history has the recent transactions as they were applied.
	history      []*entry
	historyBytes int
	// depended has what this peer's transactions have already named in After.
	depended map[mesh.ID]uint64
	// strangers is the quota of all the authors that have no seat.
	strangers quota
	// changes counts the moves of any log's position.
	changes, acknowledged uint64

	neighbours []*neighbour
	claims     []claim
	sync       syncing
	audit      auditing
	inflater   inflater

	upkeepAt, positionsAt, pruneAt time.Duration
	stats                          Stats
}

// New returns a Gossip that waits for a snapshot, unless [Gossip.Trust] is called. It serves
// others only while the store has the charter's lineage, which package ownership or the caller sets.
func New(now time.Duration, m *mesh.Mesh, store *lww.Store, hooks Hooks) *Gossip {
	g := &Gossip{
		mesh: m, store: store, hooks: hooks.filled(), upkeepAt: now, pruneAt: now,
		logs: map[mesh.ID]*log{}, depended: map[mesh.ID]uint64{}, sync: syncing{needed: true}, strangers: quota{now, now},
	}
	identity, _ := m.Identity(m.ID())
	g.own = g.log(now, identity)
	return g
}

// Position returns how many of an author's transactions have been applied.
func (g *Gossip) Position(author mesh.ID) uint64 {
	if l := g.logs[author]; l != nil {
		return l.position
	}
	return 0
}

func (g *Gossip) applied(s lww.Stamp) bool { return g.Position(s.Author) >= s.Seq }

// Stats returns the counters.
func (g *Gossip) Stats() Stats { return g.stats }

// IsStream reports whether a message is for [Streams.Message].
func IsStream(msg []byte) bool {
	t, _ := wire.Open(msg)
	return t == wire.Stream || t == wire.StreamAll
}

// IsMail reports whether a letter is for [Gossip.Mail].
func IsMail(msg []byte) bool {
	t, _ := wire.Open(msg)
	return t == wire.RepairAsk || t == wire.Repair
}

// Message takes one of gossip's messages, other than a stream.
func (g *Gossip) Message(now time.Duration, from, via mesh.ID, msg []byte) error {
	switch t, r := wire.Open(msg); {
	case t == wire.Transaction:
		return g.onTransaction(now, from, via, msg)
	case t == wire.Ask:
		return g.onAsk(now, from, r)
	case from != via:
		return wire.ErrMalformed // The rest pass only between neighbours.
	case t == wire.Positions:
		return g.onPositions(now, from, r)
	case t == wire.Pruned:
		return g.onPruned(now, from, r)
	case t == wire.SnapshotAsk:
		return g.onSnapshotAsk(now, from, r)
	case t == wire.Snapshot:
		return g.onSnapshot(now, from, r)
	case t == wire.Digest:
		return g.onDigest(now, from, r)
	case t == wire.DigestList:
		return g.onDigestList(now, from, r)
	case t == wire.Mismatch:
		return g.onMismatch(now, from, r)
	}
	return wire.ErrMalformed
}

// Mail takes one of gossip's signed letters.
func (g *Gossip) Mail(now time.Duration, from mesh.ID, msg []byte) error {
	switch t, r := wire.Open(msg); t {
	case wire.RepairAsk:
		return g.onRepairAsk(now, from, r)
	case wire.Repair:
		return g.onRepair(now, from, r)
	default:
		return wire.ErrMalformed
	}
}

// Deadline returns when Advance must next be called.
func (g *Gossip) Deadline() time.Duration { return g.upkeepAt }

// Advance does what is due.
func (g *Gossip) Advance(now time.Duration) {
	if now < g.upkeepAt {
		return
	}
	g.upkeepAt = now + upkeepInterval
	g.drain(now)
	g.tellPositions(now)
	g.repair(now)
	g.resync(now)
	g.tendAudit(now)
	if now >= g.pruneAt {
		g.pruneAt = now + time.Second
		g.prune(now)
	}
}

// MovedSince returns the positions of the logs that have moved since a mark, and the next mark.
func (g *Gossip) MovedSince(now time.Duration, mark uint64) (moved []lww.Stamp, next uint64) {
	for _, l := range g.order {
		if l.change > mark && now-l.activeAt < hushAfter {
			moved = append(moved, lww.Stamp{Author: l.author, Seq: l.position})
		}
	}
	return moved, g.changes
}

// Notes returns how many notes an author's log holds, up to its position.
func (g *Gossip) Notes(author mesh.ID) uint64 {
	if l := g.logs[author]; l != nil {
		return l.notes
	}
	return 0
}

// Acknowledged returns the most of this peer's own log that a neighbour has ever reported.
func (g *Gossip) Acknowledged() uint64 { return g.acknowledged }
