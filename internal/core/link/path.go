package link

import "time"

const (
	// firstTimeout stands in for the resend timeout until the path has been measured.
	firstTimeout = 300 * time.Millisecond

	// The base of a delay is its least in the last one or two periods, so that it follows a route change.
	basePeriod = 30 * time.Second
	// A path is congested if even its quickest packet was queued this long, and
	// longer by twice the jitter, up to maxJitter; or if it lost this share.
	congestedDelay = 50 * time.Millisecond
	maxJitter      = 100 * time.Millisecond
	congestedLoss  = 0.3
	// A queue overflows if it loses one packet in this many.
	overflowShare = 6
	// A longer run of losses than this is an outage, which says nothing of congestion.
	maxLossRun = 6
	// A review with no sample keeps the last one's finding for this long.
	sampleLife = 750 * time.Millisecond
	// A queue drains when the rate is cut. A delay that stays within steadyDelay
	// through this many cuts is not this peer's queue, but a longer path.
	steadyCuts  = 3
	steadyDelay = 25 * time.Millisecond
)

// delay follows the least of some transit time.
type delay struct {
	base, previousBase, baseSince time.Duration
	// quickest is the least since the last review, or Never.
	quickest time.Duration
}

func delayOf(now, d time.Duration) delay {
	return delay{base: d, previousBase: d, baseSince: now, quickest: Never}
}

func (d *delay) sample(now, transit time.Duration) {
	if now-d.baseSince >= basePeriod {
		d.previousBase, d.base, d.baseSince = d.base, transit, now
	}
	d.base, d.quickest = min(d.base, transit), min(d.quickest, transit)
}

func (d *delay) floor() time.Duration { return min(d.base, d.previousBase) }

func (d *delay) excess() time.Duration { return d.quickest - d.floor() }

// path estimates a link's round trip, queue and loss.
type path struct {
	measured            bool
	sampledAt           time.Duration
	latest              time.Duration
	smoothed, deviation time.Duration
	roundTrip           delay
	// ackWait is the mean time for which the other end holds back an acknowledgement.
	ackWait time.Duration

	// outward is the way there alone, plus the unknown gap between two clocks. It tells
	// a queue of this end's making from one of the other's. leg is its last sample,
	// and jitter the mean difference between one sample and the next.
	outward     delay
	leg, jitter time.Duration

	// congestion and rerouted are what the last review found.
	congestion congestion
	rerouted   bool
	// plateau is a raised round trip, which has held through cuts reviews.
	plateau time.Duration
	cuts    int

	// loss is a moving average, out of 1<<16.
	loss int
	// run counts the packets lost in a row.
	run int
	// missedAt is when a packet was last found to be lost.
	missedAt time.Duration
	// missed and arrived count recent packets, and are halved at each review.
	missed, arrived int
}

func (p *path) sample(now, rtt time.Duration, leg moment) {
	rtt = max(rtt, time.Microsecond)
	// A moment wraps, so take the reading nearest to an even share of the round trip's change.
	expected := p.leg + (rtt-p.latest)/2
	outward := expected.Truncate(momentStep) + time.Duration(int8(leg-momentOf(expected)))*momentStep
	if !p.measured {
		*p = path{measured: true, smoothed: rtt, deviation: rtt / 4, roundTrip: delayOf(now, rtt), outward: delayOf(now, outward), leg: outward}
	}
	p.jitter += (min((outward-p.leg).Abs(), maxJitter) - p.jitter) / 16
	p.sampledAt, p.latest, p.leg = now, rtt, outward
	p.deviation += ((rtt - p.smoothed).Abs() - p.deviation) / 8
	p.smoothed += (rtt - p.smoothed) / 8
	p.roundTrip.sample(now, rtt)
	p.outward.sample(now, outward)
}

// acknowledged notes how long a reliable packet took to be acknowledged.
func (p *path) acknowledged(after time.Duration) {
	p.ackWait += (min(max(after-p.latest, 0), maxAckPatience+maxHold) - p.ackWait) / 8
}

func (p *path) count(arrived bool) {
	p.run++
	if arrived {
		p.run = 0
	}
	if p.run > maxLossRun {
		return
	}
	p.loss -= p.loss >> 6
	if !arrived {
		p.loss += 1 << 10
	}
}

func (p *path) lossShare() float64 { return float64(p.loss) / (1 << 16) }

func (p *path) fresh(now time.Duration) bool { return p.measured && now-p.sampledAt < sampleLife }

// latestQueue is how long the packet that was last timed waited on its way out.
func (p *path) latestQueue() time.Duration {
	return min(p.latest-p.roundTrip.floor(), p.leg-p.outward.floor())
}

// margin allows for jitter, which reorders packets.
func (p *path) margin() time.Duration { return 3*p.deviation + 5*time.Millisecond }

// ackPatience is how long an acknowledgement waits for a packet to ride on. A
// longer path can afford a longer wait, which then spans a round of streams.
func (p *path) ackPatience() time.Duration {
	return min(max(p.smoothed/3, minAckPatience), maxAckPatience)
}

// timeout is how long an acknowledgement can take.
func (p *path) timeout() time.Duration {
	if !p.measured {
		return firstTimeout
	}
	return max(p.smoothed, p.latest) + p.margin() + max(p.ackPatience(), 3*p.ackWait/2)
}

// review judges the samples that have come since the last review.
func (p *path) review(now time.Duration) {
	p.rerouted = false
	p.congestion.lossy = now-p.missedAt < sampleLife && p.lossShare() > congestedLoss
	if !p.fresh(now) {
		p.congestion.queue = 0
	}
	if !p.measured || p.roundTrip.quickest == Never {
		return
	}
	queue := min(p.roundTrip.excess(), p.outward.excess())
	if queue <= congestedDelay+2*p.jitter {
		queue = 0
	}
	// A queue that is full holds as steady as a longer path does, but it overflows.
	overflows := p.congestion.lossy || p.missed*overflowShare > p.missed+p.arrived
	p.missed, p.arrived = p.missed/2, p.arrived/2
	quickest := p.roundTrip.quickest
	p.congestion.filling = overflows || p.plateau > 0 && quickest > p.plateau+steadyDelay
	switch {
	case queue == 0:
		p.plateau, p.cuts = 0, 0
	case (quickest - p.plateau).Abs() > steadyDelay:
		p.plateau, p.cuts = quickest, 0
	case !overflows:
		p.cuts++
	}
	p.congestion.queue, p.rerouted = queue, p.cuts >= steadyCuts
	p.roundTrip.quickest, p.outward.quickest = Never, Never
}

// rebase takes a raised round trip for the path's own, and reports whether there was one.
func (p *path) rebase(now time.Duration) bool {
	if p.plateau == 0 {
		return false
	}
	p.roundTrip, p.outward = delayOf(now, p.plateau), delayOf(now, p.leg)
	p.plateau, p.cuts, p.congestion = 0, 0, congestion{}
	return true
}

// RoundTrip returns the smoothed round trip, or zero before the first sample.
func (c *Conn) RoundTrip() time.Duration { return c.path.smoothed }

// BaseRoundTrip returns the recent round trip without queueing.
func (c *Conn) BaseRoundTrip() time.Duration { return c.path.roundTrip.floor() }

// Timeout returns how long the answer to a packet can take, with the path's queues and jitter.
func (c *Conn) Timeout() time.Duration { return c.path.timeout() }

// Loss returns the share of recent packets that were not acknowledged.
func (c *Conn) Loss() float64 { return c.path.lossShare() }
