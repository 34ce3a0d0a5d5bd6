// Package gossip keeps a store in step over a mesh.
//
// Each author's transactions form a signed log. A transaction is pushed down its
// author's tree, and neighbours compare log positions to fill what that misses.
// A peer that is new or far behind merges a snapshot that the host has signed, and
// digests catch whatever is still amiss. docs/replication.md says whose word counts for what.
package gossip

import (
	"maps"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	upkeepInterval = 50 * time.Millisecond
	// maxPrompt is how much of an answer may go ahead of bulk.
	maxPrompt = 8 * link.MTU
)

var (
	reliably = mesh.Delivery{Lane: mesh.Normal, Reliable: true}
	bulk     = mesh.Delivery{Lane: mesh.Bulk, Reliable: true}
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
	*replica
	depended dependencies
	budget   budget

	intake   intake
	gaps     gapFiller
	server   server
	catchUp  catchUp
	recovery recovery
	auditor  auditor
	mender   mender

	upkeepAt, stepAt, pruneAt time.Duration
}

// New returns a Gossip that waits for a snapshot, unless [Gossip.Trust] is called. As host it serves
// others only while the store has the charter's lineage, which package ownership or the caller sets.
func New(now time.Duration, m *mesh.Mesh, store *lww.Store, hooks Hooks) *Gossip {
	r := &replica{mesh: m, store: store, hooks: hooks.filled(), logs: newLogs(), doubted: true}
	identity, _ := m.Identity(m.ID())
	r.own = r.logs.open(now, identity)
	g := &Gossip{replica: r, depended: dependencies{}, budget: budget{renewAt: now}, upkeepAt: now, pruneAt: now}
	g.intake = intake{replica: r, gaps: &g.gaps}
	g.gaps = gapFiller{replica: r, positionsAt: now}
	g.server = server{replica: r, publisher: publisher{replica: r}, cache: newChunkCache(), answered: map[mesh.ID]time.Duration{}}
	g.catchUp = catchUp{replica: r, gaps: &g.gaps}
	g.recovery = recovery{replica: r, gaps: &g.gaps, pauses: map[mesh.ID]*backoff{}}
	g.mender = mender{replica: r}
	g.auditor = auditor{replica: r, gaps: &g.gaps, mender: &g.mender, due: now}
	g.budget.renew(now, lww.Usage{}, lww.Usage{}, 1)
	return g
}

// Position returns how many of an author's transactions have been applied.
func (g *Gossip) Position(author mesh.ID) uint64 { return g.logs.position(author) }

// Notes returns how many notes an author's log holds, up to its position.
func (g *Gossip) Notes(author mesh.ID) uint64 {
	if l := g.logs.of(author); l != nil {
		return l.notes
	}
	return 0
}

// MovedSince returns the positions of the logs that have moved since a mark, and the next mark.
func (g *Gossip) MovedSince(now time.Duration, mark uint64) (moved []lww.Stamp, next uint64) {
	for _, l := range g.logs.movedSince(now, mark) {
		moved = append(moved, lww.Stamp{Author: l.author, Seq: l.position})
	}
	return moved, g.logs.changes
}

// Want notes that a peer has an author's log up to a stamp. What has not come by itself shortly is asked for.
func (g *Gossip) Want(now time.Duration, from mesh.ID, has lww.Stamp) { g.gaps.want(now, from, has) }

// Acknowledged returns the most of this peer's own log that a neighbour has ever reported.
func (g *Gossip) Acknowledged() uint64 { return g.gaps.acknowledged }

// Synced reports whether the store can be relied on.
func (g *Gossip) Synced() bool { return !g.doubted }

// Trust takes the store as it is: this peer founded the room, or nobody is left who knows better.
func (g *Gossip) Trust() { g.doubted, g.founded = false, true }

// Doubt fetches the host's snapshot, and believes it over the store about which entities are
// dead. A peer whose side lost a partition has forgotten things on the strength of terms that turned out void.
func (g *Gossip) Doubt() { g.catchUp.doubt() }

// Progress reports on the download of the world.
func (g *Gossip) Progress() Progress { return g.catchUp.progress() }

// Busy reports whether this peer has used up its quota of transactions for now. What
// the protocol itself must commit is still allowed, so only a game need hold back.
func (g *Gossip) Busy(now time.Duration) bool { return g.own.quota.debt(now) > quotaSpan }

// Spare returns how much more this peer may add to the world for now, by its own quota and its share of the room's.
func (g *Gossip) Spare() lww.Usage {
	return g.budget.spare(g.store.Usage(g.own.author), g.store.Total())
}

// Stats returns the counters.
func (g *Gossip) Stats() Stats { return g.stats }

// Linked reports that a link came up or went down.
func (g *Gossip) Linked(now time.Duration, peer mesh.ID, up bool) {
	g.gaps.linked(now, peer, up)
	g.auditor.linked(now, peer, up)
}

// Deadline returns when Advance must next be called.
func (g *Gossip) Deadline() time.Duration {
	if g.server.busy() || g.catchUp.busy() || g.recovery.busy() {
		return min(g.upkeepAt, g.stepAt)
	}
	return g.upkeepAt
}

// Advance does what is due.
func (g *Gossip) Advance(now time.Duration) {
	if now < g.Deadline() {
		return
	}
	if now >= g.upkeepAt {
		g.upkeepAt = now + upkeepInterval
		g.intake.admitSeated(now)
		g.drain(now)
		g.gaps.tellPositions(now)
		g.gaps.askOverdue(now)
		g.tendAudit(now)
	}
	g.stepAt = now + exportInterval
	g.server.advance(now)
	g.catchUp.advance(now)
	g.recovery.advance(now)
	if now >= g.pruneAt {
		g.pruneAt = now + time.Second
		g.prune(now)
	}
}

func (g *Gossip) tendAudit(now time.Duration) {
	g.mender.advance(now)
	g.auditor.advance(now)
}

func (g *Gossip) prune(now time.Duration) {
	g.server.expire(now)
	g.logs.pruneHistory(now)
	if g.catchUp.fetch == nil && g.recovery.witness == nil {
		g.logs.prunePending(now)
	}
	here := func(id mesh.ID) bool { return id == g.own.author || g.seat(id) != nil && !g.seat(id).Standing.Gone() }
	g.logs.retire(now, here, g.store.Cited)
	maps.DeleteFunc(g.depended, func(author mesh.ID, _ uint64) bool { return g.logs.of(author) == nil })

	members := 0
	if c := g.mesh.Charter(); c != nil {
		for _, s := range c.Seats {
			if s.Standing <= charter.Absent {
				members++
			}
		}
	}
	g.budget.renew(now, g.store.Usage(g.own.author), g.store.Total(), max(members, 1))
}
