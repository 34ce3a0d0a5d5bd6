package netmodel

import (
	"cmp"
	"time"
)

// Fate is what becomes of one packet.
type Fate struct {
	// Sent is false if the uplink's queue was full. The sender cannot tell.
	Sent bool
	// Copies is how many arrive: none, one or two.
	Copies int
	// At is when each copy arrives.
	At [2]time.Duration
}

// bottleneck is a line of limited rate behind a queue that drops at its tail.
type bottleneck struct {
	idleAt time.Duration // when it will have sent all that it holds
}

// pass returns when a packet is through, or false if the queue is full.
func (b *bottleneck) pass(now time.Duration, size, rate int, queue time.Duration) (time.Duration, bool) {
	if rate == 0 {
		return now, true
	}
	if b.idleAt-now > cmp.Or(queue, DefaultQueue) {
		return 0, false
	}
	b.idleAt = max(b.idleAt, now) + time.Duration(size)*time.Second/time.Duration(rate)
	return b.idleAt, true
}

// Receive takes a packet that has crossed the network through its site's downlink.
// It returns when the site has it, or false if the queue was full. Call it at
// the time of arrival, since packets queue in the order in which they arrive.
func (m *Model) Receive(now time.Duration, to, size int) (time.Duration, bool) {
	s, c := m.site(to), &m.conditions
	return s.down.pass(now, size, cmp.Or(s.Downlink, c.Downlink), c.Queue)
}

// Fits reports whether an IP packet of this size can pass between two sites.
func (m *Model) Fits(a, b, size int) bool {
	return size <= cmp.Or(m.site(a).MTU, size) && size <= cmp.Or(m.site(b).MTU, size)
}

// Send decides the fate of a packet of size bytes, headers included, as far as the receiver's downlink.
func (m *Model) Send(now time.Duration, from, to, size int) Fate {
	a, b, c := m.site(from), m.site(to), &m.conditions
	now, queued := a.up.pass(now, size, cmp.Or(a.Uplink, c.Uplink), c.Queue)
	if !queued {
		return Fate{}
	}
	fate := Fate{Sent: true}
	if !m.Carries(from, to) || m.lose(a, to, c.Loss+a.Loss+b.Loss-overlap(c.Loss, a.Loss, b.Loss)) {
		return fate
	}
	fate.Copies = 1
	if c.Duplicate > 0 && m.rand.Float64() < c.Duplicate {
		fate.Copies = 2
	}
	arrival, jitter := now+m.latency(a, b), c.Jitter+a.Jitter+b.Jitter
	for i := range fate.Copies {
		fate.At[i] = arrival
		if jitter > 0 {
			fate.At[i] += time.Duration(m.rand.Int64N(int64(jitter)))
		}
	}
	return fate
}

// overlap is by how much the sum of three independent chances overstates the
// chance that any comes up.
func overlap(p, q, r float64) float64 {
	return float64(p*q) + float64(p*r) + float64(q*r) - float64(p*q*r)
}

// lose is the Gilbert model: a path is either losing every packet or none, and
// moves between the two so that the loss and the length of a run come out right.
func (m *Model) lose(from *site, to int, loss float64) bool {
	if loss <= 0 || loss >= 1 {
		return loss >= 1
	}
	burst := m.conditions.Burst
	if burst <= 1/(1-loss) { // independent losses already make runs this long
		return m.rand.Float64() < loss
	}
	if to >= len(from.losing) {
		from.losing = append(from.losing, make([]bool, len(m.sites)-len(from.losing))...)
	}
	if from.losing[to] {
		from.losing[to] = m.rand.Float64() >= 1/burst
	} else {
		from.losing[to] = m.rand.Float64() < loss/(burst*(1-loss))
	}
	return from.losing[to]
}
