package loop

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestEventsFireByTimeThenByOrderOfScheduling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, "times")
		var l Loop
		var got, want []int
		for i, at := range times {
			want = append(want, i)
			l.After(time.Duration(at), func() {
				if l.Now() != time.Duration(at) {
					t.Fatalf("an event for %d fired at %d", at, l.Now())
				}
				got = append(got, i)
			})
		}
		l.RunUntil(10)
		l.RunUntil(20)
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		if !slices.Equal(got, want) {
			t.Fatalf("fired %v, want %v", got, want)
		}
	})
}

func TestTimeNeverGoesBack(t *testing.T) {
	var l Loop
	l.RunUntil(time.Second)
	var fired time.Duration
	l.After(-time.Minute, func() { fired = l.Now() })
	l.RunUntil(2 * time.Second)
	if fired != time.Second {
		t.Errorf("an event in the past fired at %v, want 1s", fired)
	}
}
