package space_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/space"
)

func TestForestAgreesUpAndDownWhateverItsEdges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 14
		var f space.Forest[int]
		parents, pick := map[int]int{}, rapid.IntRange(0, size-1)
		for i := range rapid.IntRange(0, size-1).Draw(t, "chain") {
			f.Attach(i+1, i)
			parents[i+1] = i
		}
		for range rapid.IntRange(0, 10).Draw(t, "changes") {
			child := pick.Draw(t, "child")
			if rapid.Bool().Draw(t, "attach") {
				parents[child] = pick.Draw(t, "parent")
				f.Attach(child, parents[child])
			} else {
				delete(parents, child)
				f.Detach(child)
			}
		}
		for k := range size {
			top, steps := k, 0
			for parent, ok := parents[top]; ok && steps <= size; parent, ok = parents[top] {
				top, steps = parent, steps+1
			}
			if root, depth, ok := f.Root(k); ok != (steps <= space.MaxDepth) || ok && (root != top || depth != steps) {
				t.Fatalf("%d has root %d at %d (%v), in %v", k, root, depth, ok, parents)
			}
			below := maps.Collect(f.Descendants(k))
			for other := range size {
				want := slices.Index(slices.Collect(f.Ancestors(other)), k) + 1
				if other != k && below[other] != want {
					t.Fatalf("%d is %d below %d, want %d, in %v", other, below[other], k, want, parents)
				}
			}
		}
	})
}
