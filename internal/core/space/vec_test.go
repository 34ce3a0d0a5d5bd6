package space_test

import (
	"math"
	"testing"

	"github.com/dunlin/dunlin/internal/core/space"
)

func TestAPassageIsTheTimeWithinARadius(t *testing.T) {
	for _, c := range []struct {
		name            string
		start, velocity space.Vec
		from, until     float64
	}{
		{"head on", space.Vec{X: -9}, space.Vec{X: 2}, 2, 7},
		{"along a chord", space.Vec{X: -10, Z: 3}, space.Vec{X: 1}, 6, 14},
		{"from inside", space.Vec{X: 1}, space.Vec{X: 1}, 0, 4},
		{"at rest inside", space.Vec{Y: 4}, space.Vec{}, 0, math.Inf(1)},
		{"at rest outside", space.Vec{Y: 6}, space.Vec{}, 0, 0},
		{"wide", space.Vec{X: -10, Y: 6}, space.Vec{X: 1}, 0, 0},
		{"going away", space.Vec{X: 6}, space.Vec{X: 1}, 0, 0},
		{"too fast to reckon", space.Vec{X: 1}, space.Vec{X: math.MaxFloat64}, 0, 0},
	} {
		if from, until := (space.Vec{}).Passage(c.start, c.velocity, 5); from != c.from || until != c.until {
			t.Errorf("%s: from %v until %v, want %v and %v", c.name, from, until, c.from, c.until)
		}
	}
}
