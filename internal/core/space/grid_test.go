package space_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/space"
)

func TestGridFindsWhatAScanFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scale := rapid.SampledFrom([]float64{1e-12, 0.25, 1, 1e6, 1e100, math.MaxFloat64 / 20}).Draw(t, "scale")
		height := rapid.IntRange(0, 9).Draw(t, "height")
		number := func(limit int) float64 { return scale * float64(rapid.IntRange(-limit, limit).Draw(t, "number")) }
		place := func() space.Vec { return space.Vec{X: number(9), Y: number(9), Z: number(height)} }
		radius := rapid.SampledFrom([]float64{0, scale, 3 * scale, 8 * scale, math.Inf(1)}).Draw(t, "radius")

		type filed struct {
			group bool
			at    space.Vec
		}
		grid, all := space.NewGrid[bool, int](space.CellSize(radius)), map[int]filed{}
		for range 40 {
			item := rapid.IntRange(0, 15).Draw(t, "item")
			if rapid.IntRange(0, 3).Draw(t, "keep") == 0 {
				grid.Remove(item)
				delete(all, item)
			} else {
				all[item] = filed{rapid.Bool().Draw(t, "group"), place()}
				grid.Put(item, all[item].group, all[item].at)
			}
			at := place()
			var want []int
			for item, f := range all {
				if f.group && at.Distance(f.at) <= radius {
					want = append(want, item)
				}
			}
			got := grid.AppendNear(nil, true, at, radius)
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Fatalf("near %v it finds %v, want %v", at, got, want)
			}
		}
	})
}
