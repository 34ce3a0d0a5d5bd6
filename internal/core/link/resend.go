package link

import "time"

const (
	// idWindow is how far a reliable frame's id may run ahead of the oldest unacknowledged one.
	idWindow = 4096
	// maxFlights bounds the packets remembered while their fate is unknown.
	maxFlights = 2048

	// The congestion window bounds unacknowledged reliable bytes. Its floor is
	// high because game links lose packets for reasons other than congestion.
	minWindow = 48 << 10
	maxWindow = 512 << 10

	// A timeout resends only this many packets. The rest may be in a queue, which copies
	// would lengthen, and the acknowledgement of these shows whether they were lost.
	resentOnTimeout = 2
	// Timeouts in a row double the wait, up to this or the path's own timeout.
	maxBackoff = time.Second
)

// piece is a reliable frame that has been sent.
type piece struct {
	frame
	lane  Lane
	acked bool
}

// flight is a packet that has been sent.
type flight struct {
	at     time.Duration
	size   int
	pieces []*piece
	acked  bool
	// resent is set once the pieces have been queued again.
	resent bool
	// missed is set once a packet that left well after it has been acknowledged, and it has not.
	missed bool
	// onTrial marks one of a trial's packets.
	onTrial bool
}

// outbound tracks what has left until it is acknowledged.
type outbound struct {
	// seq numbers the next packet, and flights ends with packet seq-1.
	seq     uint16
	flights fifo[flight]
	// watched is the send time of the oldest flight whose pieces may need resending.
	watched time.Duration
	// newestAcked is the send time of the newest acknowledged packet.
	newestAcked time.Duration
	// ackedAt is when a packet was last acknowledged for the first time.
	ackedAt time.Duration
	// timeouts counts those since the last acknowledgement. The last was at timedOutAt.
	timeouts   int
	timedOutAt time.Duration

	nextID   uint16
	messages uint16
	// window has the pieces from the oldest unacknowledged one on.
	window   fifo[*piece]
	unacked  int
	limit    int
	shrunkAt time.Duration
}

func newOutbound() outbound {
	return outbound{watched: Never, newestAcked: -Never, ackedAt: -Never, timedOutAt: -Never, limit: minWindow}
}

func (o *outbound) open() bool { return o.unacked < o.limit && o.window.len() < idWindow }

func (o *outbound) track(f frame, l Lane) *piece {
	f.id = o.nextID
	o.nextID++
	p := &piece{frame: f, lane: l}
	o.window.push(p)
	o.unacked += len(f.payload)
	return p
}

func (o *outbound) sent(f flight) {
	o.seq++
	o.flights.push(f)
	if len(f.pieces) > 0 {
		o.watched = min(o.watched, f.at)
	}
}

// lossTime is when the oldest watched packet counts as lost: a little over a
// round trip if a later packet has got through, and else after a timeout.
func (o *outbound) lossTime(p *path) time.Duration {
	if o.watched == Never {
		return Never
	}
	if o.newestAcked > o.watched {
		return o.watched + p.smoothed + p.margin()
	}
	return max(o.watched, o.timedOutAt) + max(p.timeout(), min(p.timeout()<<min(o.timeouts, 4), maxBackoff))
}

// acknowledge takes in a received packet's header.
func (c *Conn) acknowledge(now time.Duration, h header) {
	o := &c.out
	flights := o.flights.all()
	newest := len(flights) - int(o.seq-h.ack)
	if h.delay == noAck || newest < 0 || newest >= len(flights) {
		return
	}
	if f := &flights[newest]; !f.acked && h.delay < noAck-1 {
		c.path.sample(now, now-f.at-h.ackDelay(), h.arrived-momentOf(f.at))
	}
	for i, bits := newest, uint64(h.bits)<<1|1; i >= 0 && bits != 0; i, bits = i-1, bits>>1 {
		if bits&1 != 0 && !flights[i].acked {
			c.settle(now, &flights[i])
		}
	}
	for i := max(newest-32, 0); i < newest; i++ {
		if f := &flights[i]; !f.acked && !f.missed && f.at+c.path.margin() < o.newestAcked {
			f.missed = true
			c.path.missedAt = now
			c.path.missed++
			c.width.note(f.size, false)
		}
	}
	for o.window.len() > 0 && (*o.window.front()).acked {
		o.window.skip(1)
	}
	// A packet is lost for certain once the acknowledgement bits have passed it by.
	for ; o.flights.len() > 0 && (o.flights.front().acked || newest >= 32); newest-- {
		c.retire(now)
	}
	o.rewatch()
}

// settle takes in the first acknowledgement of a packet.
func (c *Conn) settle(now time.Duration, f *flight) {
	o := &c.out
	f.acked, o.timeouts, o.newestAcked = true, 0, max(o.newestAcked, f.at)
	o.ackedAt = now
	c.path.arrived++
	c.budget.acked += f.size + c.overhead
	c.uplink.budget.acked += f.size + c.overhead
	c.width.note(f.size, true)
	if f.onTrial {
		c.uplink.trial.arrived(f.size+c.overhead, c.path.latestQueue())
	}
	if len(f.pieces) > 0 {
		c.path.acknowledged(now - f.at)
	}
	for _, p := range f.pieces {
		if !p.acked {
			if o.unacked >= o.limit/2 {
				o.limit = min(o.limit+len(p.payload)/2, maxWindow)
			}
			p.acked = true
			o.unacked -= len(p.payload)
		}
	}
	f.pieces = nil
}

// retire forgets the oldest flight.
func (c *Conn) retire(now time.Duration) {
	f := c.out.flights.front()
	c.path.count(f.acked)
	c.resend(now, f)
	c.out.flights.skip(1)
}

func (o *outbound) oldestWatched() *flight {
	for i, flights := 0, o.flights.all(); i < len(flights) && o.unacked > 0; i++ {
		if len(flights[i].pieces) > 0 && !flights[i].resent {
			return &flights[i]
		}
	}
	return nil
}

func (o *outbound) rewatch() {
	o.watched = Never
	if f := o.oldestWatched(); f != nil {
		o.watched = f.at
	}
}

func (c *Conn) resend(now time.Duration, f *flight) {
	if f.resent || len(f.pieces) == 0 {
		return
	}
	f.resent, c.due = true, min(c.due, now)
	for _, p := range f.pieces {
		if !p.acked {
			c.lanes[p.lane].lost.push(p)
		}
	}
	if o := &c.out; f.at > o.shrunkAt {
		o.limit, o.shrunkAt = max(o.limit*3/4, minWindow), now
	}
}

// declareLosses queues again the pieces of packets that are overdue.
func (c *Conn) declareLosses(now time.Duration) {
	o := &c.out
	for o.flights.len() > maxFlights {
		c.retire(now)
		o.rewatch()
	}
	for o.lossTime(&c.path) <= now {
		if o.newestAcked > o.watched {
			c.resendOldest(now)
			continue
		}
		for range resentOnTimeout {
			c.resendOldest(now)
		}
		o.timeouts++
		o.timedOutAt = now
	}
}

// resendOldest queues again the pieces of the oldest watched packet, if there is one.
func (c *Conn) resendOldest(now time.Duration) {
	if f := c.out.oldestWatched(); f != nil {
		c.resend(now, f)
	}
	c.out.rewatch()
}
