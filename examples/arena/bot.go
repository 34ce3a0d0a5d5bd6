package main

import (
	"math/rand/v2"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// newBot returns a player that wanders, and fires now and then.
func newBot(seed uint64) controller {
	rng := rand.New(rand.NewPCG(seed, 0))
	var goal peer.Vec
	return func(w *predict.World, avatar peer.Entity) input {
		at, _ := position.Get(w, avatar)
		in := input{DX: toward(goal.X - at.X), DY: toward(goal.Y - at.Y), Fire: rng.IntN(40) == 0}
		if in.DX == 0 && in.DY == 0 || goal == (peer.Vec{}) {
			goal = peer.Vec{X: rng.Float64() * (width - 1), Y: rng.Float64() * (height - 1)}
		}
		return in
	}
}

func toward(distance float64) int8 { return int8(min(max(distance, -1), 1)) }
