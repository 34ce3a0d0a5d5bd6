package clock_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/clock"
)

func TestTickStartsAtItsFirstInstant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.IntRange(1, 1000).Draw(t, "rate")
		tick := clock.Tick(rapid.Int64Range(-1<<32, 1<<32).Draw(t, "tick"))
		start := tick.Start(rate)
		if at, before := clock.TickAt(start, rate), clock.TickAt(start-1, rate); at != tick || before != tick-1 {
			t.Fatalf("%v is in tick %d, and the instant before in %d", start, at, before)
		}
	})
}

func TestTimestepRunsEachTickOnceWhateverTheFrameRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := clock.NewTimestep(60)
		var now time.Duration
		total := 0
		for _, frame := range rapid.SliceOf(rapid.Int64Range(0, 200e6)).Draw(t, "frames") {
			now += time.Duration(frame)
			total += step.Advance(now)
			if a := step.Alpha(); a < 0 || a >= 1 {
				t.Fatalf("alpha is %v", a)
			}
		}
		if want := int(now * 60 / time.Second); total != want {
			t.Fatalf("%d steps in %v, want %d", total, now, want)
		}
	})
}

func TestTimestepNeverBurstsOrGoesBackByItself(t *testing.T) {
	step := clock.NewTimestep(60)
	if n := step.Advance(time.Hour); n != 15 || step.Tick() != 216000 {
		t.Errorf("after a stall: %d steps to tick %d", n, step.Tick())
	}
	if n := step.Advance(time.Minute); n != 0 || step.Tick() != 216000 {
		t.Errorf("after an earlier time: %d steps to tick %d", n, step.Tick())
	}
	step.Reset(time.Second)
	if n := step.Advance(time.Second); n != 0 || step.Tick() != 60 {
		t.Errorf("after Reset: %d steps to tick %d", n, step.Tick())
	}
}

func ExampleTimestep() {
	step := clock.NewTimestep(50)
	for _, now := range []time.Duration{15 * time.Millisecond, 30 * time.Millisecond, 85 * time.Millisecond} {
		steps := step.Advance(now) // a game passes time.Since(start)
		fmt.Println(steps, step.Tick(), step.Alpha())
	}
	// Output:
	// 0 0 0.75
	// 1 1 0.5
	// 3 4 0.25
}
