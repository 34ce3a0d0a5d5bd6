package predict_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

func command(tick peer.Tick, author peer.Domain, e peer.Entity) predict.Command[int] {
	return predict.Command[int]{Cause: predict.Cause{Tick: tick, Author: author, Entity: e}}
}

func TestBufferRunsCommandsOnceAndInOrderWhateverTheirArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := predict.NewBuffer[int](16)
		newest := map[peer.Domain]peer.Tick{}
		offered, owed := map[predict.Cause]bool{}, map[predict.Cause]bool{}
		for tick := peer.Tick(100); tick < 140; tick++ {
			b.Close(tick - 1)
			for range rapid.IntRange(0, 4).Draw(t, "arrivals") {
				c := command(tick+peer.Tick(rapid.IntRange(-20, 20).Draw(t, "lead")), peer.Domain(rapid.IntRange(1, 2).Draw(t, "author")), 7)
				if _, ok := b.Add(c); ok {
					owed[c.Cause] = true
				} else if !offered[c.Cause] && c.Tick > newest[c.Author] && c.Tick >= tick-8 && c.Tick < tick+16 {
					t.Fatalf("on tick %d, %+v was refused", tick, c)
				}
				offered[c.Cause] = true
			}
			share := map[peer.Domain]int{}
			for _, c := range b.At(tick) {
				share[c.Author]++
				if c.Tick <= newest[c.Author] || c.Tick > tick || c.Tick < tick-8 || share[c.Author] > 2 {
					t.Fatalf("tick %d runs %v, after %v", tick, b.At(tick), newest)
				}
				newest[c.Author] = c.Tick
				delete(owed, c.Cause)
			}
			if !slices.IsSortedFunc(b.At(tick), func(a, b predict.Command[int]) int { return int(a.Author) - int(b.Author) }) {
				t.Fatalf("tick %d runs %v", tick, b.At(tick))
			}
			for c := range owed {
				if c.Tick <= tick-8 {
					t.Fatalf("%+v was taken, and has not run by tick %d", c, tick)
				}
			}
		}
	})
}

func TestLateCommandsCatchUpTwoToATick(t *testing.T) {
	b := predict.NewBuffer[int](64)
	b.Close(100)
	for range 2 {
		for tick := peer.Tick(60); tick <= 110; tick++ {
			b.Add(command(tick, 1, 7))
		}
	}
	var got [][]peer.Tick
	for tick := peer.Tick(101); tick <= 110; tick++ {
		var meant []peer.Tick
		for _, c := range b.At(tick) {
			meant = append(meant, c.Tick)
		}
		got = append(got, meant)
	}
	const want = "[[93 94] [95 96] [97 98] [99 100] [101 102] [103 104] [105 106] [107 108] [109] [110]]"
	if fmt.Sprint(got) != want {
		t.Errorf("ticks 101 to 110 run %v, want %v", got, want)
	}
	if onTime, late := b.Counts(); onTime != 10 || late != 41 {
		t.Errorf("counted %d on time and %d late, want 10 and 41", onTime, late)
	}
}

func TestOneAuthorCannotFillTheBuffer(t *testing.T) {
	b := predict.NewBuffer[int](64)
	for e := range peer.Entity(1000) {
		b.Add(command(1, 1, e))
	}
	if _, ok := b.Add(command(1, 2, 7)); !ok || len(b.At(1)) != 65 {
		t.Errorf("another author got in: %v; the tick has %d commands", ok, len(b.At(1)))
	}
	if _, ok := b.Add(command(65, 2, 7)); ok {
		t.Error("took a command from beyond the window")
	}
}
