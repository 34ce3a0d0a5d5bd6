package stream

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/clock"
)

func TestAShortTickIsRightAcrossItsWrap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near := clock.Tick(rapid.Int64Range(0, 1000).Draw(t, "wraps")<<16 + rapid.Int64Range(-200, 200).Draw(t, "offset"))
		tick := near + clock.Tick(rapid.Int16().Draw(t, "age"))
		if got := expandTick(near, uint16(tick)); got != tick {
			t.Fatalf("near %d, tick %d came back as %d", near, tick, got)
		}
	})
}
