package link

import "time"

const (
	// trialBytes is long enough on a thin uplink to stand out from jitter, and short enough to hurt no more than a lost packet.
	trialBytes = 12_000
	// A trial's acknowledgements are awaited for trialWait beyond the path's timeout, and its result is good for trialLife.
	trialWait = time.Second
	trialLife = 5 * time.Second
)

var padding [MTU]byte

// trial is a burst of padding on one link. The queue that it builds shows what the way out can carry.
type trial struct {
	// on is nil between trials.
	on    *Conn
	endAt time.Duration
	// owed is the bytes that have yet to leave, and acked those that have arrived.
	owed, acked int
	// queue is the longest that any of them waited.
	queue time.Duration
	// count is how many trials there have been. Each takes the next link, since the far end of one may be the slow one.
	count int
}

// Measure finds out how many bytes a second the uplink can carry, which a budget that is little used
// does not show. Call it until it is done, and look at the links' deadlines after each call.
func (u *Uplink) Measure(now time.Duration, links []*Conn) (rate int, done bool) {
	switch t := &u.trial; {
	case len(links) == 0:
	case t.on == nil || now > t.endAt+trialLife:
		c := links[t.count%len(links)]
		*t = trial{on: c, endAt: now + c.Timeout() + trialWait, owed: trialBytes, queue: momentStep, count: t.count + 1}
		c.Hurry(now)
	case now >= t.endAt:
		t.on = nil
		return int(min(time.Duration(t.acked)*time.Second/t.queue, maxRate)), true
	}
	return 0, false
}

// pad fills a packet if a trial needs it, and reports whether it is part of one.
func (c *Conn) pad(now time.Duration, p *packet) bool {
	t := &c.uplink.trial
	if t.on != c || t.owed <= 0 {
		return false
	}
	if room := p.limit - len(p.Writer) - frameOverhead; room > 0 {
		p.Writer = (&frame{kind: paddingFrame, payload: padding[:room]}).append(p.Writer)
	}
	t.owed -= len(p.Writer) + c.overhead
	if t.owed > 0 {
		c.Hurry(now)
	}
	return true
}

// arrived takes in the acknowledgement of one of the trial's packets.
func (t *trial) arrived(bytes int, queue time.Duration) {
	t.acked += bytes
	t.queue = max(t.queue, queue)
}
