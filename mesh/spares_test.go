package mesh

import (
	"testing"
	"time"
)

func TestASpareIsOpenedOnlyIfItWouldRepayItsHandshake(t *testing.T) {
	const never = time.Minute
	steady := func(stay time.Duration) func(time.Duration) (time.Duration, bool) {
		return func(time.Duration) (time.Duration, bool) { return stay, true }
	}
	for _, c := range []struct {
		name    string
		stretch float64
		// stay is what is expected after some time, if the player is then in range.
		stay func(after time.Duration) (time.Duration, bool)
		want time.Duration
	}{
		{"one who stays", 2, steady(15 * time.Second), 0},
		{"one who stays, behind a fast relay", 0.5, steady(15 * time.Second), 0},
		{"one who crosses a corner", 2, func(after time.Duration) (time.Duration, bool) {
			return 5*time.Second - after, after < 5*time.Second
		}, never},
		{"the same, with no relay near", 4, steady(5 * time.Second), 0},
		{"one who circles, and always seems to be leaving", 2, steady(2 * time.Second), 10 * time.Second},
		{"one who darts in and out", 2, func(after time.Duration) (time.Duration, bool) {
			return 0, after/time.Second%2 == 0
		}, 28 * time.Second},
	} {
		var d demand
		var after time.Duration
		for ; after < never; after += tuneInterval {
			if stay, inRange := c.stay(after); inRange {
				d.note(time.Hour+after, true, false)
				if d.repays(stay, c.stretch) {
					break
				}
			}
		}
		if after != c.want {
			t.Errorf("%s: opened after %v, want %v", c.name, after, c.want)
		}
	}
}

func TestASpareDisplacesOnlyOneThatNobodyWants(t *testing.T) {
	r, first, fourth := lineWithSpare()
	first.cfg.MaxLinks = 2
	r.run(2 * spareGrace)
	if first.dialler.makeRoom(r.now, forSpare) {
		t.Fatal("it took the place of a spare that the other end wants")
	}
	fourth.WantSpares(nil)
	r.run(2 * spareGrace)
	if !first.dialler.makeRoom(r.now, forSpare) || first.Linked(fourth.ID()) {
		t.Fatal("it found no room")
	}
}
