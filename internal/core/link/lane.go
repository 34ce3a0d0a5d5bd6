package link

import "time"

// A lane gains its weight in credit for each packet that passes it over.
var laneWeights = [laneCount]int{Normal: 12, Fresh: 6, Background: 3, Bulk: 1}

// An unreliable message that has waited this long is stale, and is dropped.
var laneShelfLife = [laneCount]time.Duration{
	Urgent: time.Second, Normal: 500 * time.Millisecond, Fresh: 300 * time.Millisecond,
	Background: time.Second, Bulk: time.Second,
}

// lane queues the messages of one class.
type lane struct {
	credit int
	// crowdedOut means that unreliable messages left no room for the next reliable one.
	crowdedOut bool

	// lost has the pieces to send again, which go before new ones.
	lost          fifo[*piece]
	reliable      fifo[[]byte]
	reliableBytes int
	// pushed counts the reliable bytes ever queued.
	pushed int64
	// cut is how many fragments of the first reliable message have left, under this number.
	cut    int
	number uint16

	// Unreliable messages are copied end to end into one buffer, so relaying allocates nothing.
	loose      fifo[looseMessage]
	looseBytes fifo[byte]
}

type looseMessage struct {
	size    int
	expires time.Duration
}

func (l *lane) push(now time.Duration, msg []byte, d Delivery) bool {
	if d.Reliable {
		if len(msg) > MaxMessage || l.reliableBytes > maxQueued {
			return false
		}
		l.reliable.push(msg)
		l.reliableBytes += len(msg)
		l.pushed += int64(len(msg))
		return true
	}
	if len(msg) > MaxUnreliable {
		return false
	}
	for l.looseBytes.len()+len(msg) > maxQueuedLoose {
		l.popLoose()
	}
	l.loose.push(looseMessage{size: len(msg), expires: now + d.Patience + laneShelfLife[d.Lane]})
	l.looseBytes.push(msg...)
	return true
}

func (l *lane) popLoose() {
	l.looseBytes.skip(l.loose.front().size)
	l.loose.skip(1)
}

func (l *lane) size() int { return l.reliableBytes + l.looseBytes.len() }

// ready reports whether the lane can add to a packet. New reliable data needs an open window.
func (l *lane) ready(windowOpen bool) bool {
	return l.loose.len() > 0 || l.lost.len() > 0 || windowOpen && l.reliable.len() > 0
}

// fifo is a queue in a slice, which it reuses.
type fifo[T any] struct {
	items []T
	head  int
}

func (q *fifo[T]) len() int  { return len(q.items) - q.head }
func (q *fifo[T]) front() *T { return &q.items[q.head] }
func (q *fifo[T]) all() []T  { return q.items[q.head:] }

func (q *fifo[T]) push(items ...T) {
	if q.head > q.len() && len(q.items)+len(items) > cap(q.items) {
		live := copy(q.items, q.all())
		clear(q.items[live:])
		q.items, q.head = q.items[:live], 0
	}
	q.items = append(q.items, items...)
}

func (q *fifo[T]) skip(n int) {
	clear(q.items[q.head : q.head+n])
	q.head += n
	if q.len() == 0 {
		q.items, q.head = q.items[:0], 0
	}
}
