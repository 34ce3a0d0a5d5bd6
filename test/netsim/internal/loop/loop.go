// Package loop is a discrete-event loop. It keeps the true time of a
// simulation, and runs what is due in an order that never varies: by time, and
// then by the order of scheduling.
package loop

import (
	"container/heap"
	"slices"
	"time"
)

// Event is something that happens at a scheduled time. Scheduling a pointer
// does not allocate.
type Event interface{ Fire() }

// Func makes an [Event] of a function.
type Func func()

// Fire calls f.
func (f Func) Fire() { f() }

type entry struct {
	at    time.Duration
	order uint64
	event Event
}

// queue is a heap of entries, the earliest first.
type queue []entry

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q queue) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].order < q[j].order
}

// Push and Pop carry no entry: boxing one would allocate for every simulated packet.
// The loop appends it before heap.Push, and reads it before heap.Pop.
func (q *queue) Push(any) {}

func (q *queue) Pop() any {
	*q = slices.Delete(*q, len(*q)-1, len(*q))
	return nil
}

// Loop is a queue of events. The zero value is an empty one at time zero.
type Loop struct {
	now   time.Duration
	order uint64
	queue queue
}

// Now is the true time.
func (l *Loop) Now() time.Duration { return l.now }

// After calls f when d has passed.
func (l *Loop) After(d time.Duration, f func()) { l.At(l.now+d, Func(f)) }

// At schedules an event. A time in the past means now.
func (l *Loop) At(at time.Duration, event Event) {
	l.order++
	l.queue = append(l.queue, entry{max(at, l.now), l.order, event})
	heap.Push(&l.queue, nil)
}

// Next is the time of the earliest event, if there is one.
func (l *Loop) Next() (time.Duration, bool) {
	if len(l.queue) == 0 {
		return 0, false
	}
	return l.queue[0].at, true
}

// RunUntil fires every event that is due by end, and moves the time to end.
func (l *Loop) RunUntil(end time.Duration) {
	for len(l.queue) > 0 && l.queue[0].at <= end {
		due := l.pop()
		l.now = due.at
		due.event.Fire()
	}
	l.now = max(l.now, end)
}

// Step is for a loop that follows a real clock. It moves the time to now, so
// that a late event sees how late it is, and fires one event if any is due.
func (l *Loop) Step(now time.Duration) {
	l.now = max(l.now, now)
	if len(l.queue) > 0 && l.queue[0].at <= l.now {
		l.pop().event.Fire()
	}
}

func (l *Loop) pop() entry {
	first := l.queue[0]
	heap.Pop(&l.queue)
	return first
}
