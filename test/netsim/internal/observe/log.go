package observe

import (
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// rememberedCommits is the least number of an author's commits whose times are
// kept. One that arrives after more counts as no younger than the oldest kept.
const rememberedCommits = 1 << 13

// logsSpread is how long after its author has gone a log is still passed on.
const logsSpread = 4 * time.Minute

// authorLog is one subject's transactions, and its progress through others'.
type authorLog struct {
	id    mesh.ID
	last  uint64
	times []time.Duration // of the commits up to last
	// owed is how long the log was when its author began to leave, and disowned is set if that is a cheater.
	owed     uint64
	disowned bool
	applied  []uint64 // by the author's index
}

func (l *authorLog) committedAt(seq uint64) time.Duration {
	back := min(l.last-min(seq, l.last), uint64(len(l.times)-1))
	return l.times[len(l.times)-1-int(back)]
}

type logs struct {
	latency        report.Histogram
	copies, needed int
	// ended has the authors that have lately gone.
	ended []*Subject
}

func (o *Observer) committed(n *note) {
	log := &n.subject.log
	if log.id != n.part.Author || len(log.times) == 0 {
		delete(o.authors, log.id)
		log.id, log.last, log.times = n.part.Author, n.part.Seq-1, nil
		o.authors[log.id] = n.subject
	}
	if len(log.times) >= 2*rememberedCommits {
		log.times = append(log.times[:0], log.times[rememberedCommits:]...)
	}
	for ; log.last < n.part.Seq; log.last++ {
		log.times = append(log.times, n.at)
		o.report.Transactions.Sent++
	}
}

func (o *Observer) applied(n *note) {
	s, author := n.subject, o.authors[n.part.Author]
	if author == nil {
		return
	}
	s.log.applied = grown(s.log.applied, author.index)
	from := s.log.applied[author.index] + 1
	s.log.applied[author.index] = n.part.Seq
	for seq := from; seq <= n.part.Seq && s.ready; seq++ {
		at := author.log.committedAt(seq)
		if from == n.part.Seq && o.measuring(at) { // several at once came in a snapshot, and needed no copy
			o.logs.needed++
		}
		if !s.connected(author, at) {
			continue
		}
		if o.history.latency(n.at - at); o.measuring(at) {
			o.logs.latency.Add(n.at - at)
		}
	}
}

func (o *Observer) copyReceived(part node.Part) {
	if part.Seq == 0 {
		return
	}
	if author := o.authors[part.Author]; author != nil && o.measuring(author.log.committedAt(part.Seq)) {
		o.logs.copies++
	}
}

// position is how far the subject has got in an author's log.
func (s *Subject) position(author *Subject) uint64 {
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.Position(author.log.id)
}

// seats reports whether the subject's room has given an author a seat. It takes no transactions from one that it has not.
func (s *Subject) seats(author *Subject) bool {
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.Mesh.Charter().Seat(author.log.id) != nil
}

// healing reports whether the subject has yet to undo what a split has voided.
func (s *Subject) healing() bool {
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.Leases.Healing()
}

// behind returns the member that is furthest short of a position in an author's log, and by how much.
func (o *Observer) behind(author *Subject, position uint64) (last *Subject, missing uint64) {
	for _, s := range o.members {
		if short := position - min(s.position(author), position); short > missing {
			last, missing = s, short
		}
	}
	return last, missing
}

func (o *Observer) reportLogs() {
	t := &o.report.Transactions
	t.LatencyMS = o.logs.latency.Distribution()
	t.Redundancy = report.Ratio(float64(max(o.logs.copies-o.logs.needed, 0)), float64(o.logs.needed), 4)
}

// Leaving notes that the subject has begun a polite leave.
func (s *Subject) Leaving() {
	s.o.Drain()
	s.o.Aim(s.number)
	s.log.owed = s.log.last
	delete(s.o.seats, s.number)
}

// retireLog notes that an author has gone. If it left and reported no error, a member that it knew of must have its log.
func (o *Observer) retireLog(s *Subject) {
	// Members stop taking the log of one that is thrown out, each at its own point.
	if s.log.disowned || s.banned || s.log.last == 0 || errors.Is(s.peer.Err(), peer.ErrKicked) {
		return
	}
	o.logs.ended = append(slices.DeleteFunc(o.logs.ended, func(e *Subject) bool { return s.endedAt-e.endedAt > logsSpread }), s)
	if s.crashed || s.log.owed == 0 || s.peer.Err() != nil || o.report.Cheats.Attempted > 0 {
		return
	}
	company := slices.ContainsFunc(o.members, func(m *Subject) bool {
		return m != s && m.clock.room == s.clock.room && m.connected(s, s.endedAt-newsTime)
	})
	taken := slices.ContainsFunc(o.subjects, func(m *Subject) bool { return m != s && m.position(s) >= s.log.owed })
	takerGone := slices.ContainsFunc(o.gone, func(m *Subject) bool { return s.endedAt-m.endedAt < newsTime })
	if company && !taken && !takerGone {
		o.WriteLost(s.number, "left with no error, and no member has all of its %d transactions", s.log.owed)
	}
}

// shortLog returns a member that lacks some of a log that is owed to all: a live
// author's whole log, and as much of a dead one's as any member that outlived it has.
func (o *Observer) shortLog() (member, author *Subject, missing uint64) {
	for _, author := range o.members {
		if member, missing := o.behind(author, author.log.last); missing > 0 {
			return member, author, missing
		}
	}
	for _, author := range o.logs.ended {
		var furthest uint64
		for _, s := range o.members {
			if s.readyAt < author.endedAt {
				furthest = max(furthest, s.position(author))
			}
		}
		if member, missing := o.behind(author, furthest); missing > 0 && o.Now()-author.endedAt < logsSpread && member.seats(author) {
			return member, author, missing
		}
	}
	return nil, nil, 0
}

// WriteLost counts a write that is gone, though no documented loss covers it.
func (o *Observer) WriteLost(peer int, format string, args ...any) {
	o.report.Transactions.Lost++
	o.Fail("transactions.lost", peer, format, args...)
}

// WrongValue fails the run for a value that the peers agree on, and that should not be there.
func (o *Observer) WrongValue(format string, args ...any) {
	o.Fail("values", report.NoPeer, format, args...)
}
