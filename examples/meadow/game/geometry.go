package game

import (
	"math"
	"math/rand/v2"

	"github.com/dunlin/dunlin/peer"
)

func distance(a, b peer.Vec) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

// inside returns the point of the meadow that is nearest to v.
func inside(v peer.Vec) peer.Vec {
	return peer.Vec{X: min(max(v.X, 0), Width), Y: min(max(v.Y, 0), Height)}
}

// anywhere returns a random point, away from the hedge.
func anywhere() peer.Vec {
	const margin = 80
	return peer.Vec{X: float64(margin + rand.IntN(Width-2*margin)), Y: float64(margin + rand.IntN(Height-2*margin))}
}

func somewhere() peer.SpawnOption { return peer.Position.With(anywhere()) }
