package clock

import (
	"testing"
	"time"
)

func TestAStandingQueueOnOneWayDoesNotMoveTheClocks(t *testing.T) {
	const latency, every = 20 * time.Millisecond, 250 * time.Millisecond
	a, b := NewSync(), NewSync()
	a.Found(0, 1, 0)
	b.Join(1)
	for now := time.Duration(0); now < 30*time.Second; now += every {
		var queue time.Duration
		if now > 10*time.Second {
			queue = 160 * time.Millisecond
		}
		arrives := now + latency + queue
		if err := b.Observe(arrives, 1, a.AppendProbe(nil, now, 1)); err != nil {
			t.Fatal(err)
		}
		if err := a.Observe(arrives+latency, 1, b.AppendProbe(nil, arrives, 1)); err != nil {
			t.Fatal(err)
		}
	}
	if apart := (a.Now(30*time.Second) - b.Now(30*time.Second)).Abs(); apart > 2*time.Millisecond {
		t.Errorf("the clocks are %v apart", apart)
	}
}
