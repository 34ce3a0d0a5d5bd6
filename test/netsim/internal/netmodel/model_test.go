package netmodel

import (
	"math"
	"testing"
	"time"
)

const ms = time.Millisecond

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance*want {
		t.Errorf("%s is %.4g, want %.4g within %g%%", what, got, want, tolerance*100)
	}
}

func TestLossBurstsAndDuplicatesAreWhatWasAsked(t *testing.T) {
	for _, tc := range []struct{ loss, access, burst, wantLoss, wantBurst float64 }{
		{loss: 0.02, wantLoss: 0.02, wantBurst: 1 / 0.98},
		{loss: 0.02, burst: 3, wantLoss: 0.02, wantBurst: 3},
		{loss: 0.3, burst: 8, wantLoss: 0.3, wantBurst: 8},
		{loss: 0.2, access: 0.5, wantLoss: 0.6, wantBurst: 2.5},
	} {
		m := New(1, Conditions{Loss: tc.loss, Burst: tc.burst, Duplicate: 0.1})
		m.SetAccess(1, Access{Loss: tc.access})
		const packets = 500_000
		var lost, runs, doubled float64
		losing := false
		for range packets {
			copies := m.Send(0, 0, 1, 100).Copies
			if copies == 0 {
				lost++
				if !losing {
					runs++
				}
			}
			doubled += float64(copies / 2)
			losing = copies == 0
		}
		near(t, "loss", lost/packets, tc.wantLoss, 0.05)
		near(t, "burst length", lost/runs, tc.wantBurst, 0.05)
		near(t, "share doubled", doubled/(packets-lost), 0.1, 0.05)
	}
}

func TestPairsSpreadOverTheLatencyRange(t *testing.T) {
	m := New(1, Conditions{MinLatency: 10 * ms, MaxLatency: 60 * ms})
	least, most := time.Hour, time.Duration(0)
	for a := range 256 {
		for b := range a {
			d := m.Send(0, a, b, 100).At[0]
			if back := m.Send(0, b, a, 100).At[0]; back != d {
				t.Fatalf("%d to %d takes %v, and the way back %v", a, b, d, back)
			}
			least, most = min(least, d), max(most, d)
		}
	}
	if least < 10*ms || least > 11*ms || most < 55*ms || most > 60*ms {
		t.Errorf("latencies span %v..%v, want nearly all of 10ms..60ms", least, most)
	}
}

func TestJitterIsUniformOnTopOfLatency(t *testing.T) {
	m := New(1, Conditions{MinLatency: 20 * ms, MaxLatency: 20 * ms, Jitter: 10 * ms})
	m.SetAccess(0, Access{Latency: 5 * ms})
	var tenths [10]float64
	for range 100_000 {
		tenths[(m.Send(0, 0, 1, 100).At[0]-25*ms)/ms]++
	}
	for _, n := range tenths {
		near(t, "packets in a tenth of the jitter", n, 10_000, 0.05)
	}
}

func TestAnUplinkCarriesItsRateAndBoundsItsQueue(t *testing.T) {
	m := New(1, Conditions{Uplink: 256_000})
	m.SetAccess(1, Access{Uplink: 32_000})
	for from, rate := range []float64{256_000, 32_000} {
		var bytes float64
		var last, longest time.Duration
		for now := time.Duration(0); now < 20*time.Second; now += ms {
			if fate := m.Send(now, from, 2+int(now/ms)%3, 1000); fate.Sent {
				bytes, last, longest = bytes+1000, fate.At[0], max(longest, fate.At[0]-now)
			}
		}
		near(t, "throughput", bytes/last.Seconds(), rate, 0.001)
		near(t, "longest wait", longest.Seconds(), DefaultQueue.Seconds()+1000/rate, 0.01)
	}
}

func TestTheShareOfBlockedPairsIsWhatWasAsked(t *testing.T) {
	m := New(1, Conditions{Blocked: 0.1})
	var blocked, pairs float64
	for a := range 300 {
		for b := range a {
			pairs++
			if !m.Carries(a, b) && !m.Carries(b, a) {
				blocked++
			}
		}
	}
	near(t, "share blocked", blocked/pairs, 0.1, 0.05)
}

func TestCutsStopOnlyWhatTheyName(t *testing.T) {
	m := New(1, Conditions{})
	m.Partition([][]int{{0, 1}, {2}})
	m.Cut(0, 1)
	m.SetAccess(3, Access{StrictNAT: true})
	m.SetAccess(4, Access{StrictNAT: true})
	check := func(want map[[2]int]int) {
		t.Helper()
		for path, copies := range want {
			if got := m.Send(0, path[0], path[1], 1).Copies; got != copies {
				t.Errorf("%d copies went from %d to %d, want %d", got, path[0], path[1], copies)
			}
		}
	}
	check(map[[2]int]int{{0, 1}: 0, {1, 0}: 1, {0, 2}: 0, {2, 0}: 0, {9, 0}: 1, {9, 2}: 0, {3, 4}: 0, {3, 0}: 1})
	m.Heal()
	check(map[[2]int]int{{0, 1}: 1, {0, 2}: 1, {3, 4}: 0})
}
