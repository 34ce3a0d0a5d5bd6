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

	// The limits on transactions that have arrived and cannot be applied yet.
	maxAhead        = 8192
	maxPendingBytes = 8 * MaxTransaction
	maxWaitingBytes = 4 * maxPendingBytes
)

// logs keeps every author's log: how far each has been applied, what waits, and what can still be served.
type logs struct {
	byAuthor map[mesh.ID]*log
	// order has the logs as they were first seen, and waiting those with pending transactions.
	order, waiting []*log
	waitingBytes   int
	// history has the recent transactions as they were applied.
	history      []*entry
	historyBytes int
	// changes counts the moves of any log's position.
	changes uint64
}

func newLogs() *logs { return &logs{byAuthor: map[mesh.ID]*log{}} }

func (ls *logs) of(author mesh.ID) *log { return ls.byAuthor[author] }

// open returns an author's log, starting it if there is room.
func (ls *logs) open(now time.Duration, identity mesh.Identity) *log {
	id := identity.ID()
	if l := ls.byAuthor[id]; l != nil || len(ls.order) >= maxLogs {
		return l
	}
	longAgo := now - time.Hour
	l := &log{
		head: head{identity: identity}, author: id, player: identity.Player(),
		activeAt: now, askedAt: longAgo, reportedAt: longAgo, quota: quota{now - Retention, now - Retention},
	}
	ls.byAuthor[id] = l
	ls.order = append(ls.order, l)
	return l
}

func (ls *logs) position(author mesh.ID) uint64 {
	if l := ls.byAuthor[author]; l != nil {
		return l.position
	}
	return 0
}

func (ls *logs) applied(s lww.Stamp) bool { return ls.position(s.Author) >= s.Seq }

// movedSince returns the logs that have moved since a count of changes, and are not hushed.
func (ls *logs) movedSince(now time.Duration, mark uint64) (moved []*log) {
	for _, l := range ls.order {
		if l.change > mark && now-l.activeAt < hushAfter {
			moved = append(moved, l)
		}
	}
	return moved
}

// append records that a log's next transaction, which has so many notes, has been applied.
func (ls *logs) append(now time.Duration, l *log, e *entry, notes int) {
	e.at = now
	e.chain = hash(l.chain, e.signed[len(mesh.Unsigned(e.signed)):])
	l.recent = append(l.recent, e)
	ls.history = append(ls.history, e)
	ls.historyBytes += e.size
	ls.move(now, l, head{l.identity, e.tx.Stamp.Seq, e.chain, l.notes + uint64(notes), e.proof})
}

// skip takes a log to a later head, past transactions that a snapshot stood in for.
func (ls *logs) skip(activeAt time.Duration, l *log, to head) {
	l.recent = nil
	ls.discard(l, func(e *entry) bool { return e.tx.Stamp.Seq <= to.position })
	ls.move(activeAt, l, to)
}

func (ls *logs) move(activeAt time.Duration, l *log, to head) {
	ls.changes++
	l.head, l.change, l.activeAt = to, ls.changes, activeAt
}

// hasRoom reports whether a transaction may wait. The next in its log always may, so that the log can move.
func (ls *logs) hasRoom(l *log, seq uint64) bool {
	reached := max(l.position, l.promised)
	return seq == l.position+1 || l.pendingBytes <= maxPendingBytes && ls.waitingBytes <= maxWaitingBytes && seq <= reached+maxAhead
}

// hold keeps a transaction until its turn.
func (ls *logs) hold(l *log, e *entry) {
	if len(l.pending) == 0 {
		l.pending = map[uint64]*entry{}
		if !slices.Contains(ls.waiting, l) {
			ls.waiting = append(ls.waiting, l)
		}
	}
	l.pending[e.tx.Stamp.Seq] = e
	l.pendingBytes += e.size
	ls.waitingBytes += e.size
}

// drain calls apply with each waiting transaction that is next in its log and ready, until none is.
func (ls *logs) drain(ready func(*entry) bool, apply func(*log, *entry)) {
	for progress := len(ls.waiting) > 0; progress; {
		progress = false
		for _, l := range ls.waiting {
			for e := l.pending[l.position+1]; e != nil && ready(e); e = l.pending[l.position+1] {
				ls.release(l, e)
				apply(l, e)
				progress = true
			}
		}
		ls.waiting = slices.DeleteFunc(ls.waiting, func(l *log) bool { return len(l.pending) == 0 })
	}
}

func (ls *logs) release(l *log, e *entry) {
	delete(l.pending, e.tx.Stamp.Seq)
	l.pendingBytes -= e.size
	ls.waitingBytes -= e.size
}

func (ls *logs) discard(l *log, unwanted func(*entry) bool) {
	for _, e := range l.pending {
		if unwanted(e) {
			ls.release(l, e)
		}
	}
}

// replay applies again, to some entities, the recent transactions that a copy of them did not include.
func (ls *logs) replay(store *lww.Store, included func(lww.Stamp) bool, want func(lww.ID) bool) {
	for _, e := range ls.history {
		if !included(e.tx.Stamp) {
			store.ApplyTo(&e.tx, want)
		}
	}
}

// pruneHistory forgets the applied transactions that are past their time, or over the limit.
func (ls *logs) pruneHistory(now time.Duration) {
	old := 0
	for ; old < len(ls.history) && (now-ls.history[old].at > Retention || ls.historyBytes > maxHistoryBytes); old++ {
		e := ls.history[old]
		ls.historyBytes -= e.size
		if l := ls.byAuthor[e.tx.Stamp.Author]; l != nil && len(l.recent) > 0 && l.recent[0] == e {
			l.recent[0] = nil
			l.recent = l.recent[1:]
		}
	}
	ls.history = slices.Delete(ls.history, 0, old)
}

// prunePending drops the transactions that have waited too long.
func (ls *logs) prunePending(now time.Duration) {
	for _, l := range ls.waiting {
		ls.discard(l, func(e *entry) bool { return now-e.at > Retention })
	}
}

// retire forgets the idle logs of authors who have gone, unless a lease cites them.
func (ls *logs) retire(now time.Duration, here func(mesh.ID) bool, findCited func() map[mesh.ID]bool) {
	var cited map[mesh.ID]bool
	ls.forget(func(l *log) bool {
		if here(l.author) {
			l.activeAt = now
		}
		if now-l.activeAt < retireAfter {
			return false
		}
		if cited == nil {
			cited = findCited()
		}
		if cited[l.author] {
			// It is kept for a full hush after its last lease has gone, for peers that still have that lease.
			l.activeAt = now - hushAfter
			return false
		}
		return true
	})
}

// forget drops logs, and reports whether anything had been applied from them.
func (ls *logs) forget(unwanted func(*log) bool) (applied bool) {
	ls.order = slices.DeleteFunc(ls.order, func(l *log) bool {
		if !unwanted(l) {
			return false
		}
		applied = applied || l.position > 0
		ls.discard(l, func(*entry) bool { return true })
		delete(ls.byAuthor, l.author)
		return true
	})
	return applied
}
