package space_test

import (
	"math"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/space"
)

// place is often on a coarse grid, so that points share a coordinate, and lie exactly on a radius.
var place = rapid.Custom(func(t *rapid.T) space.Vec {
	c := rapid.OneOf(rapid.SampledFrom([]float64{-3, 0, 1, 4}), rapid.Float64Range(-10, 10))
	return space.Vec{X: c.Draw(t, "x"), Y: c.Draw(t, "y"), Z: c.Draw(t, "z")}
})

// queries is enough for the index to stop scanning and build its tree.
const queries = 30

// refill gives the index new points, each with its number as its item.
func refill(t *rapid.T, x *space.Index[int]) []space.Vec {
	n := rapid.SampledFrom([]int{0, 1, 9, 40, 400}).Draw(t, "count")
	points := rapid.SliceOfN(place, n, n).Draw(t, "points")
	x.Reset()
	for i, at := range points {
		x.Add(at, i)
	}
	return points
}

func TestASearchFindsWhatAScanDoes(t *testing.T) {
	var index space.Index[int]
	rapid.Check(t, func(t *rapid.T) {
		points := refill(t, &index)
		for range queries {
			at, radius := place.Draw(t, "at"), rapid.SampledFrom([]float64{0, 1, 3, 5, math.Inf(1)}).Draw(t, "radius")
			var want, got []int
			for i, p := range points {
				if at.Distance(p) <= radius {
					want = append(want, i)
				}
			}
			index.Search(at, radius, func(p *space.Point[int], _ float64) float64 {
				got = append(got, p.Item)
				return radius
			})
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("within %v of %v it found %v, want %v", radius, at, got, want)
			}
		}
	})
}

func TestASearchThatClosesInEndsAtTheNearest(t *testing.T) {
	var index space.Index[int]
	rapid.Check(t, func(t *rapid.T) {
		points := refill(t, &index)
		for range queries {
			at, want, got := place.Draw(t, "at"), math.Inf(1), math.Inf(1)
			for _, p := range points {
				want = min(want, at.Distance(p))
			}
			index.Search(at, got, func(_ *space.Point[int], distance float64) float64 {
				got = distance
				return distance
			})
			if got != want {
				t.Fatalf("the nearest to %v is at %v, want %v", at, got, want)
			}
		}
	})
}

func TestAPositionIsExactAndIsOrdinaryCBOR(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SliceOfN(rapid.Float64(), 2, 3).Draw(t, "coordinates")
		want := space.Vec{X: c[0], Y: c[1]}
		if len(c) == 3 {
			want.Z = c[2]
		}
		b := space.Append(nil, want, len(c) == 3)
		if got, ok := space.Decode(b); !ok || got != want {
			t.Fatalf("%v came back as %v", want, got)
		}
		var generic []float64
		if err := cbor.Unmarshal(b, &generic); err != nil || !slices.Equal(generic, c) {
			t.Fatalf("a CBOR library reads %v as %v (error %v)", c, generic, err)
		}
	})
}

func TestWhatIsNotAFinitePositionIsRefused(t *testing.T) {
	good := space.Append(nil, space.Vec{X: 1, Y: 0.1}, false)
	for name, b := range map[string][]byte{
		"nothing":      nil,
		"cut short":    good[:len(good)-1],
		"padded":       append(slices.Clone(good), 0),
		"integers":     {0x82, 1, 2},
		"not a number": space.Append(nil, space.Vec{X: math.NaN()}, false),
		"infinite":     space.Append(nil, space.Vec{Z: math.Inf(-1)}, true),
	} {
		if v, ok := space.Decode(b); ok {
			t.Errorf("%s was read as %v", name, v)
		}
	}
}
