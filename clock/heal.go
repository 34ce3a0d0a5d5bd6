package clock

import "time"

// The vote ignores a lone dissenter, so it would never join two groups of peers
// that share only a link or two, as after a partition. Instead a clock leaps to
// any one neighbour that is ahead by no more than drift could explain. Its own
// neighbours then do the same, and the later time spreads as a wave. A liar can
// start such a wave, but gains no more than a fast crystal would.
const (
	// Two honest clocks part by at most one part in driftShare: 200 ppm.
	driftShare = 5000
	// leapAbove is the least lead that is worth a wave.
	leapAbove = 8 * time.Millisecond
	// maxSaved is the most that a clock saves up while it knows of no partition.
	maxSaved = 12 * time.Millisecond
	// healTime is how long after a heal its allowance can be spent.
	healTime = 10 * time.Second
	// waveTime is how long a clock that has leapt waits for its neighbours to
	// follow, before it lets them outvote it.
	waveTime = 1500 * time.Millisecond
)

// allowance is how far the clock may leap.
type allowance struct {
	saved   time.Duration
	granted time.Duration // by the latest heal
	healed  since
	// slept is time that passed unobserved, and that the clock has yet to make up.
	slept time.Duration
	leapt since
}

// Heal says that members who were out of reach for the time apart are back. If
// their side's clock has run ahead by no more than drift could explain, this
// clock joins it. Call it on every peer that sees them return.
func (s *Sync) Heal(now, apart time.Duration) {
	s.advance(now)
	a := &s.poll.allowance
	if !a.healed.within(s.raw, healTime) {
		a.granted = 0
	}
	a.granted = max(a.granted, maxSaved+apart/driftShare)
	a.healed = since{at: s.raw, on: true}
}

// leap joins a neighbour that is ahead, if the allowance covers it, and reports
// whether a wave is passing.
func (s *Sync) leap(elapsed time.Duration) bool {
	a := &s.poll.allowance
	a.saved = min(a.saved+elapsed/driftShare, maxSaved)
	purse := &a.saved
	if a.healed.within(s.raw, healTime) && a.granted > a.saved {
		purse = &a.granted
	}
	var lead time.Duration
	for _, n := range s.neighbours {
		if ahead := n.correction - s.goal; ahead <= *purse+a.slept+a.slept/driftShare && n.count == window && s.believes(n) {
			lead = max(lead, ahead)
		}
	}
	if lead > leapAbove {
		*purse -= min(lead, *purse)
		a.leapt = since{at: s.raw, on: true}
		s.aim(s.goal + lead)
	}
	return a.leapt.within(s.raw, waveTime)
}
