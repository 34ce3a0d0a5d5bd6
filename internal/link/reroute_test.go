package link

import (
	"testing"
	"time"
)

// reviewRoundTrips plays one review interval for each round trip, at 100 kB/s, and
// reports whether the last one found congestion.
func reviewRoundTrips(c *Conn, now *time.Duration, milliseconds ...time.Duration) (congested bool) {
	for _, rtt := range milliseconds {
		*now += ReviewInterval
		c.budget.spend(*now, min(c.budget.Rate(), 100_000)/4)
		c.path.sample(*now, rtt*time.Millisecond, momentOf(rtt*time.Millisecond))
		congested = c.Review(*now)
		c.Pace(*now, false)
	}
	return congested
}

func TestLongerPathIsToldFromAQueue(t *testing.T) {
	for _, c := range []struct {
		name       string
		roundTrips []time.Duration
		congested  bool
	}{
		{"a step that cuts do not move", []time.Duration{150, 300, 310, 295, 305}, false},
		{"a growing queue", []time.Duration{150, 220, 260, 300, 340}, true},
		{"a draining queue", []time.Duration{150, 400, 370, 320, 250}, true},
	} {
		var now time.Duration
		uplink := NewBudget(now, 0, minLinkRate)
		conn := New(now, &uplink)
		congested := reviewRoundTrips(conn, &now, c.roundTrips...)
		if cut := conn.budget.Rate() < 100_000; congested != c.congested || cut != c.congested || conn.Rerouted() == c.congested {
			t.Errorf("%s: congested is %v, at a rate of %d", c.name, congested, conn.budget.Rate())
		}
	}
}

func TestAQueueOnTheWayBackCutsNothing(t *testing.T) {
	uplink := NewBudget(0, 0, minLinkRate)
	conn := New(0, &uplink)
	for i := range time.Duration(8) {
		// The far clock is such that its moments wrap.
		conn.path.sample(i*ReviewInterval, (50+40*i)*time.Millisecond, moment(126+i))
		if conn.Review(i * ReviewInterval) {
			t.Fatalf("review %d found congestion", i)
		}
	}
}
