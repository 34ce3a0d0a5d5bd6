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

// path estimates a link's round trip and loss.
type path struct {
	measured            bool
	smoothed, deviation time.Duration

	base, previousBase, baseSince time.Duration
	// quickest is the least round trip since the last Review, or zero.
	quickest time.Duration
	// plateau is a raised round trip, which has held through cuts reviews.
	plateau  time.Duration
	cuts     int
	rerouted bool

	// loss is a moving average, out of 1<<16.
	loss int
}

func (p *path) sample(now, rtt time.Duration) {
	rtt = max(rtt, time.Microsecond)
	if !p.measured {
		*p = path{measured: true, smoothed: rtt, deviation: rtt / 4, base: rtt, previousBase: rtt, baseSince: now}
	}
	p.deviation += ((rtt - p.smoothed).Abs() - p.deviation) / 8
	p.smoothed += (rtt - p.smoothed) / 8
	if now-p.baseSince >= basePeriod {
		p.previousBase, p.base, p.baseSince = p.base, rtt, now
	}
	p.base = min(p.base, rtt)
	if p.quickest == 0 || rtt < p.quickest {
		p.quickest = rtt
	}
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
func (c *Conn) BaseRoundTrip() time.Duration { return min(c.path.base, c.path.previousBase) }

// Loss returns the share of recent packets that were not acknowledged.
func (c *Conn) Loss() float64 { return float64(c.path.loss) / (1 << 16) }

// Review adjusts the link's budget to what the path has shown since the last
// call, and reports whether it was congested. Call it every ReviewInterval.
func (c *Conn) Review(now time.Duration) (congested bool) {
	p := &c.path
	delayed, lossy := p.quickest > c.BaseRoundTrip()+congestedDelay, c.Loss() > congestedLoss
	if p.rerouted = p.steady(delayed && !lossy); p.rerouted {
		c.Rebase(now)
	}
	congested = delayed && !p.rerouted || lossy
	p.quickest = 0
	c.budget.Review(now, congested)
	return congested
}

// Rerouted reports whether the last Review found that what had looked like
// congestion was a longer path.
func (c *Conn) Rerouted() bool { return c.path.rerouted }

// Rebase takes a raised round trip, if there is one, for the path's own, and
// undoes the cuts that it caused.
func (c *Conn) Rebase(now time.Duration) {
	if p := &c.path; p.plateau > 0 {
		p.base, p.previousBase, p.baseSince = p.plateau, p.plateau, now
		p.plateau, p.cuts = 0, 0
		c.budget.Restore()
	}
}

// steady reports whether a raised delay has ignored enough cuts of the rate.
func (p *path) steady(raised bool) bool {
	switch {
	case p.quickest == 0:
		return false
	case !raised:
		p.plateau, p.cuts = 0, 0
	case (p.quickest - p.plateau).Abs() > steadyDelay:
		p.plateau, p.cuts = p.quickest, 0
	default:
		p.cuts++
	}
	return p.cuts >= steadyCuts
}
