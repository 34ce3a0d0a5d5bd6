package main

import (
	"math"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// The arena is measured in terminal cells, and time in ticks.
const (
	width, height = 60, 18
	walkSpeed     = 0.25
	boltSpeed     = 0.75
	reloadTicks   = 30
	shieldTicks   = 60
)

// input is a player's command for one tick. Only the signs of DX and DY count.
type input struct {
	_      struct{} `cbor:",toarray"`
	DX, DY int8
	Fire   bool
}

type fighter struct {
	Hits               int
	Reloaded, Shielded peer.Tick // when it can next fire, and next be hit
}

// bolt is what a projectile is born with.
type bolt struct {
	Shooter peer.Entity
	DX, DY  float64
}

var (
	ownerOf   = peer.NewComponent[peer.Domain]("owner")
	fighterOf = peer.NewComponent[fighter]("fighter")
	facingOf  = peer.NewComponent[peer.Vec]("facing", peer.Streamed)

	position = predict.RolledBack(peer.Position, predict.Within(0.01))
	fighters = predict.RolledBack(fighterOf, nil)
	facing   = predict.RolledBack(facingOf, nil)
	owner    = predict.CopiedOnce(ownerOf)
	bolts    = predict.CopiedOnce(peer.NewComponent[bolt]("bolt"))

	components = []predict.AnyComponent{position, fighters, facing, owner, bolts}
)

// step is the whole game. It is the same on every peer, in both topologies.
func step(w *predict.World, commands []predict.Command[input]) {
	for _, c := range commands {
		if player, ok := owner.Get(w, c.Entity); ok && player == c.Author {
			obey(w, c)
		}
	}
	for e, b := range bolts.Simulated(w) {
		at, _ := position.Get(w, e)
		at = peer.Vec{X: at.X + b.DX, Y: at.Y + b.DY}
		if at != confine(at) {
			w.Despawn(e)
			continue
		}
		position.Set(w, e, at)
		strike(w, b, at)
	}
}

func obey(w *predict.World, c predict.Command[input]) {
	at, _ := position.Get(w, c.Entity)
	if way := (peer.Vec{X: sign(c.Value.DX), Y: sign(c.Value.DY) / 2}); way != (peer.Vec{}) {
		at = confine(peer.Vec{X: at.X + way.X*walkSpeed, Y: at.Y + way.Y*walkSpeed})
		position.Set(w, c.Entity, at)
		facing.Set(w, c.Entity, way)
	}
	if f, _ := fighters.Get(w, c.Entity); c.Value.Fire && w.Tick() >= f.Reloaded {
		f.Reloaded = w.Tick() + reloadTicks
		fighters.Set(w, c.Entity, f)

		way, _ := facing.Get(w, c.Entity)
		e := w.Spawn(c.Cause, peer.Kind("bolt"), peer.DestroyOnLeave(true))
		position.Set(w, e, at)
		bolts.Set(w, e, bolt{Shooter: c.Entity, DX: way.X * boltSpeed, DY: way.Y * boltSpeed})
	}
}

// strike counts a hit on each fighter that a bolt is passing through.
func strike(w *predict.World, b bolt, at peer.Vec) {
	for e, f := range fighters.Simulated(w) {
		target, _ := position.Get(w, e)
		if e != b.Shooter && w.Tick() >= f.Shielded && math.Hypot(target.X-at.X, target.Y-at.Y) < 1 {
			f.Hits++
			f.Shielded = w.Tick() + shieldTicks
			fighters.Set(w, e, f)
		}
	}
}

func confine(v peer.Vec) peer.Vec {
	return peer.Vec{X: min(max(v.X, 0), width-1), Y: min(max(v.Y, 0), height-1)}
}

func sign(n int8) float64 { return float64(min(max(n, -1), 1)) }
