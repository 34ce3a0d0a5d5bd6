package link

import (
	"testing"
	"time"
)

// reviewRoundTrips plays one review interval for each round trip, at 100 kB/s, and
// reports whether the last one found congestion.
func reviewRoundTrips(c *Conn, now *time.Duration, milliseconds ...int) (congested bool) {
	for _, ms := range milliseconds {
		rtt := time.Duration(ms) * time.Millisecond
		*now += ReviewInterval
		c.budget.spend(*now, min(c.budget.Rate(), 100_000)/4)
		c.path.sample(*now, rtt, momentOf(rtt))
		congested = c.Review(*now)
		c.Pace(*now, false)
	}
	return congested
}

func TestLongerPathIsToldFromAQueue(t *testing.T) {
	for _, c := range []struct {
		name       string
		roundTrips []int
		congested  bool
	}{
		{"a step that cuts do not move", []int{150, 300, 310, 295, 305}, false},
		{"a growing queue", []int{150, 220, 260, 300, 340}, true},
		{"a draining queue", []int{150, 400, 370, 320, 250}, true},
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
	for i := range 8 {
		now := time.Duration(i) * ReviewInterval
		// The far clock is such that its moments wrap.
		conn.path.sample(now, time.Duration(50+40*i)*time.Millisecond, moment(126+i))
		if conn.Review(now) {
			t.Fatalf("review %d found congestion", i)
		}
	}
}
