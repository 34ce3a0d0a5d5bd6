package predict_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/predict"
)

func TestLeadRisesQuicklyFallsSlowlyAndIgnoresAHitch(t *testing.T) {
	lead := predict.NewLead(50*ms, 500*ms)
	lead.Observe(80 * ms)
	var now time.Duration
	last := lead.Advance(now)
	if last != 130*ms {
		t.Fatalf("starts at %v", last)
	}
	for _, phase := range []struct{ transit, span, want time.Duration }{
		{80 * ms, time.Second, 130 * ms},
		{400 * ms, 100 * ms, 130 * ms},
		{80 * ms, time.Second, 130 * ms},
		{160 * ms, 500 * ms, 210 * ms},
		{80 * ms, 4 * time.Second, 130 * ms},
		{time.Hour, 3 * time.Second, 500 * ms},
	} {
		for end := now + phase.span; now < end; {
			if now%(100*ms) == 0 {
				lead.Observe(phase.transit)
			}
			now += 10 * ms
			next := lead.Advance(now)
			if change := next - last; change > 2500*time.Microsecond || change < -400*time.Microsecond {
				t.Fatalf("changed by %v in 10 ms", change)
			}
			last = next
		}
		if last != phase.want {
			t.Errorf("after %v of transits of %v, the lead is %v, want %v", phase.span, phase.transit, last, phase.want)
		}
	}
}
