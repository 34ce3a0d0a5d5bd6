package observe

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// rememberedCommits is the least number of an author's commits whose times are
// kept. One that arrives after more counts as no younger than the oldest kept.
const rememberedCommits = 1 << 13

// authorLog is one subject's transactions, and its progress through others'.
type authorLog struct {
	id      mesh.ID
	last    uint64
	times   []time.Duration // of the commits up to last
	applied []uint64        // by the author's index
}

func (l *authorLog) committedAt(seq uint64) time.Duration {
	back := min(l.last-min(seq, l.last), uint64(len(l.times)-1))
	return l.times[len(l.times)-1-int(back)]
}

type logs struct {
	latency        report.Histogram
	copies, needed int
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

// behind returns the member that is least far through an author's log, and by how much.
func (o *Observer) behind(author *Subject) (last *Subject, missing uint64) {
	for _, s := range o.members {
		if short := author.log.last - min(s.position(author), author.log.last); short > missing {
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

func (o *Observer) countLost() {
	for _, author := range o.members {
		if last, missing := o.behind(author); missing > 0 {
			o.report.Transactions.Lost += int(missing)
			o.Fail("transactions.lost", last.number, "lacks the last %d of peer %d's %d transactions", missing, author.number, author.log.last)
		}
	}
}
