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
)

// path estimates a link's round trip and loss.
type path struct {
	measured            bool
	smoothed, deviation time.Duration

	base, previousBase, baseSince time.Duration
	// quickest is the least round trip since the last Review, or zero.
	quickest time.Duration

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
	congested = c.path.quickest > c.BaseRoundTrip()+congestedDelay || c.Loss() > congestedLoss
	c.path.quickest = 0
	c.budget.Review(now, congested)
	return congested
}
