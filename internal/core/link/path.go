package link

import "time"

const (
	firstTimeout = 300 * time.Millisecond
	maxTimeout   = time.Second

	// The base round trip is the least of the last one or two periods, so that it follows a route change.
	basePeriod = 5 * time.Second
	// A link is congested if even its quickest packet was queued this long, or if it lost this share.
	congestedDelay = 60 * time.Millisecond
	congestedLoss  = 0.3
	// A queue drains when the rate is cut. A delay that stays within steadyDelay
	// through this many cuts is no queue of ours, but a longer path.
	steadyCuts  = 3
	steadyDelay = 25 * time.Millisecond
)

// delay follows the least of some transit time.
type delay struct {
	base, previousBase, baseSince time.Duration
	// quickest is the least since the last Review, or Never.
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

func (d *delay) raised() bool { return d.quickest != Never && d.quickest > d.floor()+congestedDelay }

// path estimates a link's round trip and loss.
type path struct {
	measured            bool
	smoothed, deviation time.Duration
	roundTrip           delay

	// outward is the way there alone, plus the unknown gap between two clocks. It tells
	// a queue of this end's making from one of the other's. leg is its last sample.
	outward delay
	leg     time.Duration

	// plateau is a raised round trip, which has held through cuts reviews.
	plateau             time.Duration
	cuts                int
	congested, rerouted bool

	// loss is a moving average, out of 1<<16.
	loss int
}

func (p *path) sample(now, rtt time.Duration, leg moment) {
	rtt = max(rtt, time.Microsecond)
	p.leg += time.Duration(int8(leg-momentOf(p.leg))) * momentStep
	if !p.measured {
		*p = path{measured: true, smoothed: rtt, deviation: rtt / 4, roundTrip: delayOf(now, rtt), outward: delayOf(now, p.leg), leg: p.leg}
	}
	p.deviation += ((rtt - p.smoothed).Abs() - p.deviation) / 8
	p.smoothed += (rtt - p.smoothed) / 8
	p.roundTrip.sample(now, rtt)
	p.outward.sample(now, p.leg)
}

func (p *path) count(arrived bool) {
	if p.loss -= p.loss >> 6; !arrived {
		p.loss += 1 << 10
	}
}

// margin allows for jitter, which reorders packets.
func (p *path) margin() time.Duration { return 3*p.deviation + 5*time.Millisecond }

func (p *path) timeout() time.Duration {
	if !p.measured {
		return firstTimeout
	}
	return p.smoothed + p.margin() + ackPatience
}

// RoundTrip returns the smoothed round trip, or zero before the first sample.
func (c *Conn) RoundTrip() time.Duration { return c.path.smoothed }

// BaseRoundTrip returns the recent round trip without queueing.
func (c *Conn) BaseRoundTrip() time.Duration { return c.path.roundTrip.floor() }

// Loss returns the share of recent packets that were not acknowledged.
func (c *Conn) Loss() float64 { return float64(c.path.loss) / (1 << 16) }

// Review reports whether the path has been congested since the last call. Call it
// every ReviewInterval, and then [Conn.Pace].
func (c *Conn) Review(now time.Duration) (congested bool) {
	p := &c.path
	delayed, lossy := p.measured && p.roundTrip.raised() && p.outward.raised(), c.Loss() > congestedLoss
	if p.rerouted = p.steady(delayed && !lossy); p.rerouted {
		c.Rebase(now)
	}
	p.congested = delayed && !p.rerouted || lossy
	p.roundTrip.quickest, p.outward.quickest = Never, Never
	return p.congested
}

// Pace adjusts the link's budget to its last Review. If the congestion is at
// the uplink, then cutting that is enough, and the link is not to blame.
func (c *Conn) Pace(now time.Duration, atUplink bool) {
	c.budget.Review(now, c.path.congested && !atUplink)
}

// Rerouted reports whether the last Review found that what had looked like
// congestion was a longer path.
func (c *Conn) Rerouted() bool { return c.path.rerouted }

// Rebase takes a raised round trip, if there is one, for the path's own, and
// undoes the cuts that it caused.
func (c *Conn) Rebase(now time.Duration) {
	if p := &c.path; p.plateau > 0 {
		p.roundTrip, p.outward = delayOf(now, p.plateau), delayOf(now, p.leg)
		p.plateau, p.cuts = 0, 0
		c.budget.Restore()
	}
}

// steady reports whether a raised delay has ignored enough cuts of the rate.
func (p *path) steady(raised bool) bool {
	switch quickest := p.roundTrip.quickest; {
	case quickest == Never:
		return false
	case !raised:
		p.plateau, p.cuts = 0, 0
	case (quickest - p.plateau).Abs() > steadyDelay:
		p.plateau, p.cuts = quickest, 0
	default:
		p.cuts++
	}
	return p.cuts >= steadyCuts
}
