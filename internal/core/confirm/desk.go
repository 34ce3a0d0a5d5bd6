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
	batchInterval = 10 * time.Millisecond
	// A call may overtake the spawn or the grant that it relies on. The leader waits this long for those.
	leaseWait = 2 * time.Second
	queueLife = 30 * time.Second

	// The leader takes this much a second from one member, and a second's worth at once. The rest waits.
	callRate = 200
	byteRate = 512 << 10
)

// callID names a call in the whole room.
type callID struct {
	author mesh.ID
	seq    uint64
}

func idOf(o *ledger.Order) callID { return callID{o.Author, o.Tx.Seq} }

// request is a call that the leader has yet to propose.
type request struct {
	order ledger.Order
	// consenters are the members whose consent it has.
	consenters []mesh.ID
	// after is the call of the same author's that must go first, or zero.
	after uint64
	size  int
	since time.Duration
}

// stage is how far a call has got with this leader.
type stage uint8

const (
	unseen stage = iota
	queued
	proposed
)

// judge is what a desk asks about the calls in its queue.
type judge interface {
	decided(id callID) bool
	judge(q *request) (outcome ledger.Outcome, final bool)
}

// load is what one member has asked of the leader.
type load struct {
	calls, bytes int
	// paidAt is when what has been proposed for it will have been paid for, at the rates.
	paidAt time.Duration
}

func (l *load) drop(q request) {
	l.calls--
	l.bytes -= q.size
}

// desk is a leader's queue of calls, and its other working state. It lasts for one term.
type desk struct {
	term  uint64
	queue []request
	// stages keeps a call that is sent again from being proposed again.
	stages map[callID]stage
	// keys has the keyed spawns that are proposed. When a whole room tries one, the rest wait for its outcome.
	keys  map[string]callID
	loads map[mesh.ID]*load
	// missing has since when each member has been unreachable.
	missing map[mesh.ID]time.Duration
	// challenged asks for a successor even with the same members, and closed says that one is proposed.
	challenged, closed bool

	// outdone counts the reviews in a row that have found a quicker committee.
	outdone int

	batchAt, yieldAt, reviewAt, sweepAt, deadline time.Duration
}

func newDesk(now time.Duration, term uint64) *desk {
	return &desk{
		term: term, stages: map[callID]stage{}, keys: map[string]callID{},
		loads: map[mesh.ID]*load{}, missing: map[mesh.ID]time.Duration{},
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
	d.stages[idOf(&q.order)] = queued
}

// next takes the calls for one batch off the queue, each author's in their order.
// idle means that no batch is in flight.
func (d *desk) next(now time.Duration, idle bool, j judge) (orders []ledger.Order) {
	if len(d.queue) == 0 {
		return nil
	}
	if !idle && now < d.batchAt {
		d.deadline = d.batchAt
		return nil
	}
	size := 0
	d.queue = slices.DeleteFunc(d.queue, func(q request) bool {
		before, l := callID{q.order.Author, q.after}, d.loads[q.order.Author]
		inTurn := q.after == 0 || d.stages[before] == proposed || j.decided(before)
		if !inTurn || d.contested(&q.order.Tx, j) || l.paidAt > now+time.Second || size > 0 && size+q.size > maxRun {
			return false
		}
		if outcome, final := j.judge(&q); outcome != ledger.Confirmed {
			if !final && now-q.since < leaseWait {
				return false
			}
			q.order = refuse(q.order, outcome)
		}
		l.drop(q)
		l.paidAt = max(l.paidAt, now) + max(time.Second/callRate, time.Duration(q.size)*time.Second/byteRate)
		size += q.size
		d.stages[idOf(&q.order)] = proposed
		for _, w := range q.order.Tx.Writes {
			if w.Key != "" {
				d.keys[w.Key] = idOf(&q.order)
			}
		}
		orders = append(orders, q.order)
		return true
	})
	if len(orders) > 0 {
		d.batchAt = now + batchInterval
	}
	return orders
}

// contested reports whether another call with one of a transaction's keys is in flight.
func (d *desk) contested(tx *ledger.Tx, j judge) bool {
	return len(d.keys) > 0 && slices.ContainsFunc(tx.Writes, func(w ledger.Write) bool {
		other, ok := d.keys[w.Key]
		return ok && d.stages[other] == proposed && !j.decided(other)
	})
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
	for i := range orders {
		delete(d.stages, idOf(&orders[i]))
	}
}

// tidy forgets the calls that are decided, and those that have waited too long for one that never came.
func (d *desk) tidy(now time.Duration, j judge) {
	maps.DeleteFunc(d.stages, func(id callID, s stage) bool { return s == proposed && j.decided(id) })
	maps.DeleteFunc(d.keys, func(_ string, id callID) bool { return d.stages[id] != proposed })
	d.queue = slices.DeleteFunc(d.queue, func(q request) bool {
		if now-q.since < queueLife {
			return false
		}
		delete(d.stages, idOf(&q.order))
		d.loads[q.order.Author].drop(q)
		return true
	})
	maps.DeleteFunc(d.loads, func(_ mesh.ID, l *load) bool { return l.calls == 0 && l.paidAt <= now })
}

// prefer returns the nearest committee if it has been much quicker than the sitting one for a while.
// A handover holds every call up for a few round trips, so a small or passing gain is not worth one.
func (d *desk) prefer(room Room, sitting, nearest []mesh.ID) []mesh.ID {
	const patience, leastGain = 3, 12 * time.Millisecond
	now, best := commitTime(room, sitting), commitTime(room, nearest)
	d.outdone++
	if len(nearest) < len(sitting) || now-best < max(leastGain, now/6) {
		d.outdone = 0
	}
	if d.outdone < patience {
		return sitting
	}
	return nearest
}

// commitTime returns how long this peer would wait for a majority of a committee.
func commitTime(room Room, members []mesh.ID) time.Duration {
	if len(members) == 0 {
		return 0
	}
	var distances []time.Duration
	for _, id := range members {
		distances = append(distances, room.Distance(id))
	}
	slices.Sort(distances)
	return distances[len(distances)/2]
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
