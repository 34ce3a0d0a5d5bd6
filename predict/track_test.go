package predict_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/predict"
)

const (
	ms    = time.Millisecond
	frame = time.Second / 60
)

// viewer feeds a track with a value that moves one unit a second, and draws it every frame.
type viewer struct {
	*predict.Track[float64]
	rng             *rand.Rand
	latency, jitter time.Duration
	loss            float64

	now, sent        time.Duration
	value            float64
	flying           []update
	drawn            float64
	slowest, fastest float64 // drawn speed
}

type update struct {
	at, arrives time.Duration
	value       float64
}

func newViewer(seed uint64) *viewer {
	p := &viewer{
		Track: predict.NewTrack(predict.Style[float64]{Lerp: predict.Lerp[float64]}),
		rng:   rand.New(rand.NewPCG(seed, 0)), latency: 75 * ms, jitter: 30 * ms,
	}
	p.play(3*time.Second, 50*ms)
	p.slowest, p.fastest = 1, 1
	return p
}

const (
	resting time.Duration = -1
	local   time.Duration = 0
)

// play runs for span, with an update sent at each interval.
func (p *viewer) play(span, interval time.Duration) {
	for range span / frame {
		p.now += frame
		if interval != resting {
			p.value += frame.Seconds()
		}
		switch {
		case interval == local:
			p.flying = nil
			p.Show(p.now, p.value)
		case interval > 0 && p.now-p.sent >= interval-ms:
			p.sent = p.now
			if p.rng.Float64() >= p.loss {
				delay := p.latency + time.Duration(p.rng.Int64N(int64(p.jitter)+1))
				p.flying = append(p.flying, update{p.now, p.now + delay, p.value})
			}
		}
		p.flying = slices.DeleteFunc(p.flying, func(u update) bool {
			if u.arrives <= p.now {
				p.Add(p.now, u.at, u.value)
			}
			return u.arrives <= p.now
		})
		drawn, _ := p.At(p.now)
		speed := (drawn - p.drawn) / frame.Seconds()
		p.drawn, p.slowest, p.fastest = drawn, min(p.slowest, speed), max(p.fastest, speed)
	}
}

func (p *viewer) wantSpeed(t *testing.T, lo, hi float64) {
	t.Helper()
	if p.slowest < lo || p.fastest > hi {
		t.Errorf("drawn speed ran from %.2f to %.2f, want %v to %v", p.slowest, p.fastest, lo, hi)
	}
}

func (p *viewer) wantDelay(t *testing.T, lo, hi time.Duration) {
	t.Helper()
	if d := p.Delay(); d < lo || d > hi {
		t.Errorf("delay is %v, want %v to %v", d, lo, hi)
	}
}

func TestTrackMovesEvenlyThroughJitter(t *testing.T) {
	p := newViewer(1)
	p.play(time.Minute, 50*ms)
	p.wantSpeed(t, 0.9, 1.1)
	p.wantDelay(t, 140*ms, 175*ms)
}

func TestTrackNeverJumpsOrReversesUnderLoss(t *testing.T) {
	for seed := range uint64(10) {
		p := newViewer(seed)
		p.loss = 0.05
		p.play(time.Minute, 50*ms)
		p.wantSpeed(t, -1e-6, 1.5)
	}
}

func TestTrackDelayFollowsJitter(t *testing.T) {
	p := newViewer(1)
	p.jitter = 0
	p.play(3*time.Second, 50*ms)
	p.wantDelay(t, 125*ms, 140*ms)
	p.jitter = 120 * ms
	p.play(3*time.Second, 50*ms)
	p.wantDelay(t, 220*ms, 380*ms)
}

func TestTrackCrossesTheInterestRadiusWithoutAJump(t *testing.T) {
	p := newViewer(1)
	p.play(6*time.Second, time.Second)
	p.wantDelay(t, time.Second, 1200*ms)
	p.play(4*time.Second, 50*ms)
	p.wantDelay(t, 140*ms, 200*ms)
	p.wantSpeed(t, -0.3, 1.6)
}

func TestTrackChangesHandsWithoutAJump(t *testing.T) {
	p := newViewer(1)
	p.play(time.Second, local)
	if p.drawn != p.value {
		t.Errorf("a local value of %v is drawn at %v", p.value, p.drawn)
	}
	p.play(3*time.Second, 50*ms)
	p.wantSpeed(t, -1e-6, 2.7)
	p.wantDelay(t, 140*ms, 175*ms)
}

func TestTrackOvershootsALittleThenRestsExactly(t *testing.T) {
	p := newViewer(1)
	for range 90 {
		p.play(frame, resting)
		if p.drawn > p.value+0.0501 {
			t.Fatalf("overshot by %v", p.drawn-p.value)
		}
	}
	if p.drawn != p.value {
		t.Errorf("rests at %v, want %v", p.drawn, p.value)
	}
}

func TestTrackStartsPromptlyAfterARest(t *testing.T) {
	for _, rest := range []time.Duration{400 * ms, time.Second, time.Minute} {
		p := newViewer(1)
		p.play(rest, resting)
		p.play(500*ms, 50*ms)
		if lag := p.value - p.drawn; lag > 0.22 {
			t.Errorf("after a rest of %v, drawn %.2f s behind", rest, lag)
		}
		p.wantSpeed(t, -0.5, 1.6)
	}
}

func TestTrackFadesACorrectionAndShowsATeleport(t *testing.T) {
	track := predict.NewTrack(predict.Style[float64]{
		Lerp:     predict.Lerp[float64],
		Teleport: func(from, to float64) bool { return math.Abs(to-from) > 50 },
	})
	want := func(now time.Duration, want float64) {
		t.Helper()
		if got, _ := track.At(now); math.Abs(got-want) > 1e-9 {
			t.Errorf("at %v: drawn at %v, want %v", now, got, want)
		}
	}
	track.Show(0, 0)
	track.Correct(0, 10)
	track.Show(0, 10)
	want(0, 0)
	track.Show(100*ms, 10)
	want(100*ms, 10-10/math.E)
	track.Add(200*ms, 150*ms, 500)
	want(200*ms, 500)
}

func TestTrackRecoversFromAnyNumber(t *testing.T) {
	for _, odd := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -1e300} {
		for _, interval := range []time.Duration{local, 50 * ms} {
			p := newViewer(1)
			p.play(time.Second, interval)
			p.Add(p.now, p.now-ms, odd)
			p.Show(p.now, odd)
			p.Correct(odd, -odd)
			for range 180 {
				p.play(frame, interval)
				if math.IsNaN(p.drawn) || math.IsInf(p.drawn, 0) {
					t.Fatalf("after %v it draws %v", odd, p.drawn)
				}
			}
			if math.Abs(p.drawn-p.value) > 0.3 {
				t.Errorf("3 s after %v it draws %v, want about %v", odd, p.drawn, p.value)
			}
		}
	}
}
