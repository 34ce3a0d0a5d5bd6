package predict_test

import (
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
		for tick := peer.Tick(100); tick < 140; tick++ {
			b.Close(tick - 1)
			for range rapid.IntRange(0, 4).Draw(t, "arrivals") {
				c := command(tick+peer.Tick(rapid.IntRange(-20, 20).Draw(t, "lead")), peer.Domain(rapid.IntRange(1, 2).Draw(t, "author")), 7)
				if runs, ok := b.Add(c); ok && runs != max(c.Tick, tick) {
					t.Fatalf("on tick %d, a command for %d was put on %d", tick, c.Tick, runs)
				}
			}
			var authors []peer.Domain
			for _, c := range b.At(tick) {
				if c.Tick <= newest[c.Author] || c.Tick > tick || c.Tick < tick-8 || slices.Contains(authors, c.Author) {
					t.Fatalf("tick %d runs %v, after %v", tick, b.At(tick), newest)
				}
				newest[c.Author], authors = c.Tick, append(authors, c.Author)
			}
			if !slices.IsSorted(authors) {
				t.Fatalf("tick %d runs authors %v", tick, authors)
			}
		}
	})
}

func TestBacklogRunsOnlyItsNewestCommand(t *testing.T) {
	b := predict.NewBuffer[int](64)
	b.Close(100)
	for range 2 {
		for tick := peer.Tick(60); tick <= 98; tick++ {
			b.Add(command(tick, 1, 7))
		}
	}
	if got := b.At(101); len(got) != 1 || got[0].Tick != 98 || len(b.At(102)) != 0 {
		t.Errorf("tick 101 runs %v, and 102 runs %v", got, b.At(102))
	}
	if onTime, late := b.Counts(); onTime != 0 || late != 39 {
		t.Errorf("counted %d on time and %d late, want 0 and 39", onTime, late)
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
