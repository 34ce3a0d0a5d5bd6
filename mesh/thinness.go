package mesh

import "time"

const (
	// An uplink is thin if it can send less than this many bytes a second.
	thinUplink = 100_000
	// thinAfter is how long the rate must stay that low.
	thinAfter = 400 * time.Millisecond
	// thickAfter is how long it must stay above. A thin peer is given little to send, so its rate climbs untested,
	// and the uplink is then measured. Each time that even this proves wrong the wait doubles, up to maxRelapses times.
	thickAfter  = 30 * time.Second
	maxRelapses = 4
	// A rate that leaps by this factor has had its cuts taken back, since they were needless.
	restoredLeap = 4
)

// thinness decides whether this peer asks the room to spare its uplink.
type thinness struct {
	thin bool
	// agreedAt is when the rate last agreed with thin.
	agreedAt time.Duration
	lastRate int
	relapses int
}

// review takes in the uplink's rate, and reports whether thin has changed. measure is as [link.Uplink.Measure].
func (t *thinness) review(now time.Duration, rate int, measure func(now time.Duration) (rate int, done bool)) bool {
	low, restored, first := rate < thinUplink, rate > restoredLeap*t.lastRate, t.lastRate == 0
	t.lastRate = rate
	switch {
	case low == t.thin:
		t.agreedAt = now
		return false
	case low && (first || now-t.agreedAt >= thinAfter), !low && restored:
	case !low && now-t.agreedAt >= thickAfter<<t.relapses:
		measured, done := measure(now)
		if !done {
			return false
		}
		if measured < thinUplink {
			t.agreedAt = now
			return false
		}
		t.relapses = min(t.relapses+1, maxRelapses)
	default:
		return false
	}
	t.thin, t.agreedAt = low, now
	return true
}
