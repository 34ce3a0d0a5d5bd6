package confirm

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// Under load, calls that come within this time of each other share an entry.
	batchInterval = 20 * time.Millisecond
	// A call may overtake the spawn or the grant that it relies on. The leader waits this long for those.
	leaseWait = 2 * time.Second

	// The leader takes this much a second from one member, and a second's worth at once. The rest waits.
	callRate = 200
	byteRate = 512 << 10
)

// callID names a call in the whole room.
type callID struct {
	author mesh.ID
	seq    uint64
}

// request is a call that the leader has yet to propose.
type request struct {
	order ledger.Order
	// consenters are the members whose consent it has.
	consenters []mesh.ID
	size       int
	since      time.Duration
}

// load is what one member has asked of the leader.
type load struct {
	calls, bytes int
	// paidAt is when what has been proposed for it will have been paid for, at the rates.
	paidAt time.Duration
}

// desk is a leader's queue of calls, and its other working state. It lasts for one term.
type desk struct {
	term  uint64
	queue []request
	// taken has the calls that are queued or proposed, so that one sent again is not proposed again.
	taken map[callID]bool
	loads map[mesh.ID]*load
	// missing has since when each member has been unreachable.
	missing map[mesh.ID]time.Duration
	// challenged asks for a successor even with the same members, and closed says that one is proposed.
	challenged, closed bool

	batchAt, yieldAt, sweepAt, deadline time.Duration
}

func newDesk(now time.Duration, term uint64) *desk {
	return &desk{
		term: term, taken: map[callID]bool{}, loads: map[mesh.ID]*load{}, missing: map[mesh.ID]time.Duration{},
		batchAt: now, yieldAt: now + heartbeatInterval, sweepAt: now + sweepInterval, deadline: never,
	}
}

// add queues a call, unless its author has more waiting than an honest one can.
func (d *desk) add(q request) {
	l := d.loads[q.order.Author]
	if l == nil {
		l = &load{}
		d.loads[q.order.Author] = l
	}
	if l.calls >= MaxPending || l.bytes >= maxPendingBytes {
		return
	}
	l.calls++
	l.bytes += q.size
	d.queue = append(d.queue, q)
	d.taken[callID{q.order.Author, q.order.Tx.Seq}] = true
}

// next takes the calls for one batch off the queue, each author's in their order.
// idle means that no batch is in flight. judge says what the leases make of a call.
func (d *desk) next(now time.Duration, idle bool, judge func(*request) (ledger.Outcome, bool)) (orders []ledger.Order) {
	if len(d.queue) == 0 {
		return nil
	}
	if !idle && now < d.batchAt {
		d.deadline = d.batchAt
		return nil
	}
	waiting := map[mesh.ID]bool{}
	size := 0
	d.queue = slices.DeleteFunc(d.queue, func(q request) bool {
		author, l := q.order.Author, d.loads[q.order.Author]
		if waiting[author] || l.paidAt > now+time.Second || size > 0 && size+q.size > maxRun {
			waiting[author] = true
			return false
		}
		if outcome, final := judge(&q); outcome != ledger.Confirmed {
			if !final && now-q.since < leaseWait {
				waiting[author] = true
				return false
			}
			q.order = refuse(q.order, outcome)
		}
		l.calls--
		l.bytes -= q.size
		l.paidAt = max(l.paidAt, now) + max(time.Second/callRate, time.Duration(q.size)*time.Second/byteRate)
		size += q.size
		orders = append(orders, q.order)
		return true
	})
	if len(orders) > 0 {
		d.batchAt = now + batchInterval
	}
	return orders
}

// refuse returns an order that only records a refusal. That goes through the log too, because
// an earlier leader may have put the call there already, and the first outcome is the one that counts.
func refuse(o ledger.Order, why ledger.Outcome) ledger.Order {
	o.Refusal = why
	o.Tx = ledger.Tx{Seq: o.Tx.Seq, Label: o.Tx.Label, Seen: o.Tx.Seen}
	return o
}

// release forgets calls that raft would not take. Their authors send them again.
func (d *desk) release(orders []ledger.Order) {
	for _, o := range orders {
		delete(d.taken, callID{o.Author, o.Tx.Seq})
	}
}

// forgetIdle drops what is no longer needed. A call that is decided is known by the ledger.
func (d *desk) forgetIdle(now time.Duration) {
	maps.DeleteFunc(d.loads, func(_ mesh.ID, l *load) bool { return l.calls == 0 && l.paidAt <= now })
	clear(d.taken)
	for _, q := range d.queue {
		d.taken[callID{q.order.Author, q.order.Tx.Seq}] = true
	}
}

// missingFor returns how long a member has been unreachable.
func (d *desk) missingFor(now time.Duration, id mesh.ID, reachable bool) time.Duration {
	if reachable {
		delete(d.missing, id)
		return 0
	}
	if _, ok := d.missing[id]; !ok {
		d.missing[id] = now
	}
	return now - d.missing[id]
}
