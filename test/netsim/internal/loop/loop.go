// Package loop is a discrete-event loop. It keeps the true time of a
// simulation, and runs what is due in an order that never varies: by time, and
// then by the order of scheduling.
package loop

import "time"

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

func (e *entry) before(other *entry) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// The heap is 4-ary and typed, because container/heap boxes each entry and
// every simulated packet passes through here.
const arity = 4

// Loop is a queue of events. The zero value is an empty one at time zero.
type Loop struct {
	now   time.Duration
	order uint64
	heap  []entry
}

// Now is the true time.
func (l *Loop) Now() time.Duration { return l.now }

// After calls f when d has passed.
func (l *Loop) After(d time.Duration, f func()) { l.At(l.now+d, Func(f)) }

// At schedules an event. A time in the past means now.
func (l *Loop) At(at time.Duration, event Event) {
	l.order++
	added := entry{max(at, l.now), l.order, event}
	l.heap = append(l.heap, added)
	i := len(l.heap) - 1
	for i > 0 {
		parent := (i - 1) / arity
		if !added.before(&l.heap[parent]) {
			break
		}
		l.heap[i] = l.heap[parent]
		i = parent
	}
	l.heap[i] = added
}

// Next is the time of the earliest event, if there is one.
func (l *Loop) Next() (time.Duration, bool) {
	if len(l.heap) == 0 {
		return 0, false
	}
	return l.heap[0].at, true
}

// RunUntil fires every event that is due by end, and moves the time to end.
func (l *Loop) RunUntil(end time.Duration) {
	for len(l.heap) > 0 && l.heap[0].at <= end {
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
	if len(l.heap) > 0 && l.heap[0].at <= l.now {
		l.pop().event.Fire()
	}
}

func (l *Loop) pop() entry {
	n := len(l.heap) - 1
	first, last := l.heap[0], l.heap[n]
	l.heap[n] = entry{}
	l.heap = l.heap[:n]
	if n == 0 {
		return first
	}
	i := 0
	for child := 1; child < n; child = i*arity + 1 {
		least := child
		for sibling := child + 1; sibling < min(child+arity, n); sibling++ {
			if l.heap[sibling].before(&l.heap[least]) {
				least = sibling
			}
		}
		if !l.heap[least].before(&last) {
			break
		}
		l.heap[i] = l.heap[least]
		i = least
	}
	l.heap[i] = last
	return first
}
