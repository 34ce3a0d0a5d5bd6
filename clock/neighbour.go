package clock

import "time"

const (
	window     = 16 // samples kept for each link
	minSamples = 3  // before a neighbour's time is believed

	// A link opens with a burst that fills the window, and stays brisk for as
	// long as an end is waiting on it.
	burstInterval = 15 * time.Millisecond
	briskInterval = 50 * time.Millisecond
	calmInterval  = 250 * time.Millisecond

	maxRoundTrip = 4 * time.Second
	maxSilence   = 2 * time.Second // after which a neighbour has no say
	// slack is how far drift and rounding can push honest samples apart.
	slack = 2 * time.Millisecond

	// Doubt that is this far above the usual means a standing queue. The usual creeps up by one part in creepShare of the time.
	queuedAbove = 10 * time.Millisecond
	creepShare  = 1000
)

// A sample is one four-timestamp exchange. Each leg is the time of arrival less
// the time of sending, read from different clocks. No packet arrives before it
// leaves, so the neighbour's raw clock less ours lies between -in and out.
type sample struct{ out, in stamp }

// neighbour is what one link says of the clock at its far end.
type neighbour struct {
	source Source

	probes int           // sent, counted up to window
	probed time.Duration // when the last one left

	heard   bool
	heardAt time.Duration
	last    probe
	in      stamp // the inward leg of last

	samples [window]sample // newest first
	count   int

	// correction turns our raw clock into the neighbour's room time. It is off
	// by at most doubt, however lopsided the path.
	correction, doubt time.Duration
	// stale means that it has taken a room's time since the last probe that could be used.
	stale bool
	// clearest is the least doubt that the path has allowed, as of clearestAt.
	clearest, clearestAt time.Duration
}

func (n *neighbour) observe(now time.Duration, p probe) {
	if age := (n.last.sent - p.sent).signed(); n.heard && age >= 0 && age < maxSilence {
		return // a duplicate, or overtaken
	}
	n.heard, n.heardAt, n.in = true, now, stampOf(now)-p.sent
	if p.ready != n.last.ready || p.room != n.last.room {
		n.stale = true
	}
	n.last = p
	roundTrip := (p.echo + n.in).signed()
	if !p.echoes || roundTrip < -slack {
		n.count = 0 // a clock jumped between the two legs, or the far end started afresh
		return
	}
	if roundTrip > maxRoundTrip {
		return
	}
	copy(n.samples[1:], n.samples[:])
	n.samples[0] = sample{out: p.echo, in: n.in}
	n.count = min(n.count+1, window)

	shortest, longest := n.transit(roundTrip)
	n.correction = p.time + (shortest+longest)/2 - now
	n.doubt, n.stale = max(longest-shortest, 0)/2, false
	if n.count == 1 || n.doubt <= n.usualDoubt(now) {
		n.clearest, n.clearestAt = n.doubt, now
	}
}

// usualDoubt is the doubt on the path when it has no queue. It creeps up, in case the path has grown longer.
func (n *neighbour) usualDoubt(now time.Duration) time.Duration {
	return n.clearest + (now-n.clearestAt)/creepShare
}

// queued reports whether a queue could explain all of the neighbour's difference from a
// correction. One that stands on the way there or back shifts every sample by half its length.
func (n *neighbour) queued(now, correction time.Duration) bool {
	excess := n.doubt - n.usualDoubt(now)
	return excess > queuedAbove && (n.correction-correction).Abs() <= excess+agreement
}

// transit bounds the time that the newest probe spent on the way, by
// intersecting the bounds of every sample. The fastest packet in each direction
// decides, so queueing does not count. A sample that contradicts newer ones is
// from before a clock jumped, and is dropped with all that are older.
func (n *neighbour) transit(roundTrip time.Duration) (shortest, longest time.Duration) {
	shortest, longest = 0, roundTrip
	for i, s := range n.samples[:n.count] {
		lo, hi := max(shortest, (n.in-s.in).signed()), min(longest, (n.in+s.out).signed())
		if lo > hi+slack {
			n.count = i
			break
		}
		shortest, longest = lo, hi
	}
	return shortest, longest
}

// speaksFor reports whether the neighbour has lately claimed to know the room's time.
func (n *neighbour) speaksFor(now time.Duration, room uint32) bool {
	return n.heard && n.last.ready && n.last.room == room && now-n.heardAt < maxSilence
}

func (n *neighbour) measured() bool { return n.count >= minSamples && !n.stale }

func (n *neighbour) interval(ready bool) time.Duration {
	switch {
	case n.probes < window:
		return burstInterval
	case !ready || !n.last.ready || n.count < window/2:
		return briskInterval
	default:
		return calmInterval
	}
}
