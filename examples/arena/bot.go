package main

import (
	"math/rand/v2"

	"github.com/dunlin/dunlin/peer"
)

// newBot returns a player that wanders, fires now and then, and sometimes makes for the car or the stairs.
func newBot(seed uint64) controller {
	rng := rand.New(rand.NewPCG(seed, 0))
	var goal peer.Vec
	patience := 0
	return func(g *game, avatar peer.Entity) input {
		at := whereIs(g.loop.World(), avatar)
		in := input{DX: toward(goal.X - at.X), DY: toward(goal.Y - at.Y), Fire: rng.IntN(20) == 0}
		patience--
		if patience > 0 && (in.DX != 0 || in.DY != 0) {
			return in
		}
		in.Use, patience = true, 240
		goal = peer.Vec{X: rng.Float64() * (width - 1), Y: rng.Float64() * (height - 1)}
		switch roll := rng.IntN(8); {
		case roll == 0 || g.room == cellar:
			goal = stairs
		case roll <= 2:
			for car := range g.peer.Query().Kind("car").All() {
				goal, _ = g.places.Get(car)
			}
		}
		return in
	}
}

func toward(distance float64) int8 { return int8(min(max(distance, -1), 1)) }
