package peer

import (
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/ownership"
)

// Vec is a position. A 2D game leaves Z at zero.
type Vec struct{ X, Y, Z float64 }

// Distance returns the straight-line distance between two positions.
func (a Vec) Distance(b Vec) float64 { return space.Vec(a).Distance(space.Vec(b)) }

var (
	// Position is where an entity is. It is streamed, and proximity and interest go by it.
	Position = builtIn[Vec](spec{name: ownership.Position, streamed: true})
	// Coordinates is Position as a list, which keeps whether two numbers were written or three.
	Coordinates = builtIn[[]float64](Position.spec)
)

// At gives the entity a [Position].
func At(x, y float64) SpawnOption { return Position.With(Vec{X: x, Y: y}) }
