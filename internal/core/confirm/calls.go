package confirm

import (
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// The limits on one peer's calls that have no outcome yet.
const (
	MaxPending      = 256
	maxPendingBytes = 2 << 20
)

const (
	// A call that has not been sent waits this long for a quorum, which rides out a blip.
	quorumWait = 3 * time.Second
	// It waits this long if its side is about to go on alone, and at the most for a leader.
	aloneWait  = pairWait + 2*time.Second
	leaderWait = minorityWait + 15*time.Second
	// One that has been sent goes again after this long, and to each new leader at once.
	resendInterval = 500 * time.Millisecond
)

// LimitError is why [Replica.Call] refuses a transaction.
type LimitError struct {
	Limit string
	// Passing means that it may be taken later.
	Passing bool
}

func (e LimitError) Error() string { return e.Limit }

// Result is the outcome of a call. A rollback may bring a second one for the same call.
type Result struct {
	Seq     uint64
	Outcome ledger.Outcome
	// Reason is set if another member withheld its consent.
	Reason string
}

// call is a transaction of this peer's that has no outcome yet.
type call struct {
	seq    uint64
	madeAt time.Duration
	submission
	// asking has the holders that have yet to consent.
	asking []mesh.ID
	// reachedAt is when all of those could last be reached.
	reachedAt time.Duration
	// sentTo is zero until it has been sent. From then on only the log can end it.
	sentTo   leadership
	resendAt time.Duration
	resends  int
}

// calls has this peer's calls, from when they are made until their outcomes are final.
type calls struct {
	last    uint64
	pending []*call
	// told has the latest outcomes that came from a log. unfounded has those of them that the present log lacks.
	told, unfounded []Result
	results         []Result
}

func (c *calls) waiting() bool {
	return slices.ContainsFunc(c.pending, func(p *call) bool { return len(p.asking) == 0 })
}

func (c *calls) full() bool {
	bytes := 0
	for _, p := range c.pending {
		bytes += len(p.Tx)
	}
	return len(c.pending) >= MaxPending || bytes >= maxPendingBytes || len(c.pending) > 0 && c.last+1-c.pending[0].seq >= ledger.Window
}

func (c *calls) find(seq uint64) *call {
	if i := slices.IndexFunc(c.pending, func(p *call) bool { return p.seq == seq }); i >= 0 {
		return c.pending[i]
	}
	return nil
}

// fail ends a call that has not been sent.
func (c *calls) fail(p *call, outcome ledger.Outcome, reason string) {
	c.pending = slices.DeleteFunc(c.pending, func(other *call) bool { return other == p })
	c.results = append(c.results, Result{p.seq, outcome, reason})
}

// learn ends the calls that a ledger has decided.
func (c *calls) learn(l *ledger.Ledger, self mesh.ID) {
	c.pending = slices.DeleteFunc(c.pending, func(p *call) bool {
		outcome := l.Outcome(self, p.seq)
		if outcome != ledger.Undecided {
			c.tell(Result{Seq: p.seq, Outcome: outcome})
		}
		return outcome != ledger.Undecided
	})
	// A copy of a call that was rolled back may still be on its way to the leader that stands.
	c.unfounded = slices.DeleteFunc(c.unfounded, func(was Result) bool {
		outcome := l.Outcome(self, was.Seq)
		if outcome != ledger.Undecided {
			c.retell(was, outcome)
		}
		return outcome != ledger.Undecided || was.Seq+ledger.Window <= c.last
	})
}

func (c *calls) tell(r Result) {
	c.told = append(c.told[max(0, len(c.told)+1-ledger.Window):], r)
	c.results = append(c.results, r)
}

// retell corrects an outcome, if it has changed between yes and no.
func (c *calls) retell(was Result, outcome ledger.Outcome) {
	if (was.Outcome == ledger.Confirmed) == (outcome == ledger.Confirmed) {
		c.told = append(c.told, was)
	} else {
		c.tell(Result{Seq: was.Seq, Outcome: outcome})
	}
}

// revise checks what the game has been told against another ledger.
func (c *calls) revise(l *ledger.Ledger, self mesh.ID) {
	told := c.told
	c.told = nil
	for _, was := range told {
		switch outcome := l.Outcome(self, was.Seq); {
		case l.Forgotten(self, was.Seq):
			c.told = append(c.told, was)
		case outcome == ledger.Undecided && was.Outcome == ledger.Confirmed:
			undone := Result{Seq: was.Seq, Outcome: ledger.RolledBack}
			c.unfounded, c.results = append(c.unfounded, undone), append(c.results, undone)
		case outcome == ledger.Undecided:
			c.unfounded = append(c.unfounded, was)
		case outcome != ledger.Confirmed && was.Outcome == ledger.Confirmed:
			c.retell(was, ledger.RolledBack)
		default:
			c.retell(was, outcome)
		}
	}
}

func (c *calls) wake(asleep time.Duration) {
	for _, p := range c.pending {
		p.madeAt += asleep
		p.reachedAt += asleep
	}
}

// Call numbers a transaction and sends it on its way, first to those whose consent it needs.
func (r *Replica) Call(now time.Duration, tx ledger.Tx) (seq uint64, err error) {
	c := &r.calls
	tx.Seq = c.last + 1
	p := &call{seq: tx.Seq, madeAt: now, reachedAt: now, submission: submission{Tx: marshal(tx)}}
	for i := range tx.Writes {
		holder, _ := r.holder(r.self, &tx.Writes[i])
		if holder != 0 && holder != r.self && !slices.Contains(p.asking, holder) {
			p.asking = append(p.asking, holder)
		}
	}
	switch {
	case len(p.Tx) > ledger.MaxTx:
		return 0, LimitError{Limit: fmt.Sprintf("%d bytes, and a confirmed transaction is at most %d KiB", len(p.Tx), ledger.MaxTx>>10)}
	case len(p.asking) > maxConsents:
		return 0, LimitError{Limit: fmt.Sprintf("a confirmed transaction may write the entities of %d other members", maxConsents)}
	case c.full():
		return 0, LimitError{Limit: fmt.Sprintf("at most %d calls and %d MiB may wait to be confirmed", MaxPending, maxPendingBytes>>20), Passing: true}
	}
	c.last = p.seq
	c.pending = append(c.pending, p)
	r.ask(now, p)
	r.report(now)
	r.settle(now)
	return p.seq, nil
}

// Pending counts this peer's calls that have no outcome yet.
func (r *Replica) Pending() int { return len(r.calls.pending) }

// TakeResults returns the outcomes that have become known since the last call.
func (r *Replica) TakeResults() []Result {
	results := r.calls.results
	r.calls.results = nil
	return results
}

func (r *Replica) sendCalls(now time.Duration) {
	if len(r.calls.pending) == 0 || r.log.next != nil {
		return
	}
	to, ok := r.leader(now)
	last, flying := uint64(0), 0
	for _, p := range r.calls.pending {
		if !ok || len(p.asking) > 0 {
			continue
		}
		p.After, last = last, p.seq
		flying += len(p.Tx)
		if p.sentTo == to && now < p.resendAt {
			continue
		}
		p.resends++
		if p.sentTo != to {
			p.sentTo, p.resends = to, 0
		}
		p.resendAt = now + (resendInterval+transferTime(flying))<<min(p.resends, maxBackoff)
		r.send(now, to.leader, encode(wire.Submit, p.submission))
	}
}

// tendCalls fails the calls that have waited too long to be sent.
func (r *Replica) tendCalls(now time.Duration) {
	for _, p := range slices.Clone(r.calls.pending) {
		waited := now - p.madeAt
		stranded := !r.HasQuorum() && now-r.quorum.heldAt >= quorumWait && r.aloneAt(now) > p.madeAt+aloneWait
		switch {
		case p.sentTo != leadership{}:
		case stranded || len(p.asking) == 0 && waited >= leaderWait:
			r.calls.fail(p, ledger.NoQuorum, "")
		case len(p.asking) > 0:
			r.tendAsking(now, p)
		}
	}
}
