package predict_test

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

func TestAnglesTurnTheShortWay(t *testing.T) {
	if got := predict.LerpAngle(3.0, -3.0, 0.5); math.Abs(got-math.Pi) > 1e-9 {
		t.Errorf("got %v, want pi", got)
	}
	if got := predict.LerpDegrees(10.0, 350.0, 0.75); got != -5 {
		t.Errorf("got %v, want -5", got)
	}
}

func TestTurnIsRightHanded(t *testing.T) {
	got := predict.Turn(peer.Vec{Z: 2}, math.Pi/2).Rotate(peer.Vec{X: 1})
	if got.Distance(peer.Vec{Y: 1}) > 1e-9 {
		t.Errorf("a quarter turn about Z takes X to %v", got)
	}
	if got := predict.LerpQuat(predict.Quat{}, predict.Quat{}, 0.5).Rotate(peer.Vec{X: 1}); got != (peer.Vec{X: 1}) {
		t.Errorf("no rotation takes X to %v", got)
	}
}

func TestQuatTurnsTheShortWayAtAnEvenSpeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := func(name string, limit float64) float64 { return rapid.Float64Range(-limit, limit).Draw(t, name) }
		axis := peer.Vec{X: number("x", 1), Y: number("y", 1), Z: 0.5}
		start, step, share := number("start", 7), number("step", 3), number("share", 2)
		laps := float64(rapid.IntRange(-2, 2).Draw(t, "laps")) * 2 * math.Pi
		got := predict.LerpQuat(predict.Turn(axis, start), predict.Turn(axis, start+step+laps), share)
		want := predict.Turn(axis, start+step*share)
		for _, v := range []peer.Vec{{X: 1}, {Y: 1}} {
			if got.Rotate(v).Distance(want.Rotate(v)) > 1e-6 {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

// The sender's quaternion changes sign at every other update, and some updates are lost.
func TestTrackSpinsEvenly(t *testing.T) {
	track := predict.NewTrack(predict.Style[predict.Quat]{Lerp: predict.LerpQuat})
	const speed = 5 // radians a second
	var last peer.Vec
	for i := range 600 {
		now := time.Duration(i) * frame
		if i%3 == 0 && i%51 != 48 {
			track.Add(now, now, predict.Turn(peer.Vec{X: 1, Y: 1}, speed*now.Seconds()+float64(i%2)*2*math.Pi))
		}
		q, _ := track.At(now)
		at := q.Rotate(peer.Vec{Z: 1})
		if pace := at.Distance(last) / frame.Seconds() / speed; i > 30 && (pace < 0.5 || pace > 1.5) {
			t.Fatalf("in frame %d it turns at %.2f of its speed", i, pace)
		}
		last = at
	}
}
