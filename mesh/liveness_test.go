package mesh

import (
	"testing"
	"time"
)

func TestTheSilenceThatALinkIsAllowedFollowsItsPath(t *testing.T) {
	for _, c := range []struct {
		name       string
		rto        time.Duration
		spare      bool
		stillHears bool
		want       time.Duration
	}{
		{name: "a good path", rto: 100 * ms, want: time.Second},
		{name: "a phone", rto: 330 * ms, want: 1800 * ms},
		{name: "a satellite", rto: 1400 * ms, want: 3 * time.Second},
		{name: "a spare", rto: 100 * ms, spare: true, want: 1500 * ms},
		{name: "a path that is cut on the way out", rto: 100 * ms, stillHears: true, want: 1500 * ms},
	} {
		l, now := liveness{timeout: time.Second, sparse: c.spare}, time.Duration(0)
		for !l.quiet(now, c.rto) {
			now += 10 * ms
			if c.stillHears {
				l.heardAt = now
			}
		}
		if now != c.want {
			t.Errorf("%s is quiet after %v, want %v", c.name, now, c.want)
		}
	}
}

func TestASilentLinkIsAskedManyTimesBeforeItIsGivenUpAndSeldomAfter(t *testing.T) {
	l, before, after := liveness{timeout: time.Second}, 0, 0
	for now := time.Second / 3; now < quietLife; now += l.askEvery(now, 100*ms) {
		if l.quiet(now, 100*ms) {
			after++
		} else {
			before++
		}
	}
	if before < 20 || after > 100 {
		t.Errorf("it was asked %d times before, and %d after", before, after)
	}
}

func TestThinnessFollowsLastingChangesOfRate(t *testing.T) {
	var th thinness
	var now time.Duration
	for i, step := range []struct {
		rate  int
		lasts time.Duration
		thin  bool
	}{
		{1e6, time.Second, false},
		{40e3, 250 * ms, false},
		{1e6, time.Second, false},
		{40e3, 500 * ms, true},
		{1e6, 250 * ms, false}, // The cuts were taken back.
		{40e3, 500 * ms, true},
		{120e3, 29 * time.Second, true},
		{120e3, 2 * time.Second, false},
		{40e3, 500 * ms, true},
		{120e3, 59 * time.Second, true},
		{120e3, 2 * time.Second, false},
	} {
		for end := now + step.lasts; now < end; {
			now += 250 * ms
			th.review(now, step.rate, func(time.Duration) (int, bool) { return step.rate, true })
		}
		if th.thin != step.thin {
			t.Fatalf("after step %d, thin is %t", i, th.thin)
		}
	}
}

func TestARateThatHasClimbedUntestedLeavesAPeerThin(t *testing.T) {
	var th thinness
	trials := 0
	measure := func(time.Duration) (int, bool) {
		trials++
		return 40e3, true
	}
	th.review(0, 40e3, measure)
	for now := time.Duration(0); now < 100*time.Second; now += 250 * ms {
		th.review(now, 120e3, measure)
	}
	if !th.thin || trials != 3 {
		t.Errorf("thin is %t, after %d trials", th.thin, trials)
	}
}
