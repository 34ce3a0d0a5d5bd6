package peer

import (
	"github.com/dunlin/dunlin/internal/space"
	"github.com/dunlin/dunlin/ownership"
)

// Vec is a position. A 2D game leaves Z at zero.
type Vec = space.Vec

var (
	// Position is where an entity is. It is streamed, and proximity and interest go by it.
	Position = Component[Vec]{spec: spec{name: ownership.Position, streamed: true}}
	// Coordinates is Position as a list of exactly two or three numbers.
	Coordinates = Component[[]float64]{spec: Position.spec}
)

// At gives the entity a [Position].
func At(x, y float64) SpawnOption { return Position.With(Vec{X: x, Y: y}) }
