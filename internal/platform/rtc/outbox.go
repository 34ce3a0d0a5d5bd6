package rtc

import "sync"

// outbox carries datagrams from [Link.Send] to the link's own goroutine. The
// sender holds its whole peer's lock, so it must never wait for one of pion's.
type outbox struct {
	ready chan struct{} // holds a token when flush has work

	mu      sync.Mutex
	open    bool
	waiting batch
	beneath int // bytes that the connection held when last asked

	spare batch // flush's alone
}

// batch is datagrams laid end to end.
type batch struct {
	bytes []byte
	sizes []int
}

// start lets datagrams in.
func (o *outbox) start() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.open = true
}

func (o *outbox) started() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.open
}

// put copies a datagram, unless that would make the backlog more than maxBuffered.
func (o *outbox) put(packet []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.open {
		return false
	}
	offer(o.ready, struct{}{}) // after a refusal too, so that the backlog is measured again
	if o.beneath+len(o.waiting.bytes)+len(packet) > maxBuffered {
		return false
	}
	o.waiting = batch{append(o.waiting.bytes, packet...), append(o.waiting.sizes, len(packet))}
	return true
}

// flush writes all that waits.
func (o *outbox) flush(c *conn) {
	o.mu.Lock()
	taken := o.waiting
	o.waiting, o.spare = batch{o.spare.bytes[:0], o.spare.sizes[:0]}, taken
	o.beneath += len(taken.bytes)
	o.mu.Unlock()

	for _, size := range taken.sizes {
		_ = c.write(taken.bytes[:size]) // It is one more loss. If the connection has ended, the reader hears of it.
		taken.bytes = taken.bytes[size:]
	}

	beneath := c.buffered()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.beneath = beneath
}
