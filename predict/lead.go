package predict

import "time"

const (
	// leadWindow is how many reports set the lead: a second's worth.
	leadWindow = 10
	// Too short a lead loses input, and too long a one only costs accuracy. So
	// the client runs up to 25% fast to gain lead, but only 3% slow to shed it.
	gainShare = 4
	shedShare = 32
)

// Lead decides how far ahead of room time a client runs, so that its commands
// reach their holder just before they are due.
//
// It works from transit times: the holder's room time on reading a packet, less
// the client's on sending it. These include any error between the two clocks,
// and do not depend on the lead, so there is no feedback to oscillate.
type Lead struct {
	margin, limit time.Duration

	transits [leadWindow]time.Duration
	reports  int

	lead, now time.Duration
	started   bool
}

// NewLead returns a lead that aims for margin more than the slow transits take,
// and is never more than limit.
func NewLead(margin, limit time.Duration) *Lead { return &Lead{margin: margin, limit: limit} }

// Observe takes the longest transit of about the last 100 ms.
func (l *Lead) Observe(transit time.Duration) {
	l.transits[l.reports%leadWindow] = min(max(transit, 0), l.limit)
	l.reports++
}

// Advance returns the lead at room time now. It takes its first value at once,
// and from then on changes smoothly.
func (l *Lead) Advance(now time.Duration) time.Duration {
	if l.reports == 0 {
		return 0
	}
	want := min(l.transit()+l.margin, l.limit)
	if !l.started {
		l.started, l.lead, l.now = true, want, now
	}
	l.lead, l.now = approach(l.lead, want, max(now-l.now, 0)), now
	return l.lead
}

// approach moves a lead towards want, as far as it may go in the time elapsed.
func approach(lead, want, elapsed time.Duration) time.Duration {
	return lead + min(max(want-lead, -elapsed/shedShare), elapsed/gainShare)
}

// transit returns the longest report but one, so that a lone hitch is ignored.
func (l *Lead) transit() time.Duration {
	var worst, second time.Duration
	for _, t := range l.transits {
		worst, second = max(worst, t), max(second, min(worst, t))
	}
	if l.reports < 3 {
		return worst
	}
	return second
}
