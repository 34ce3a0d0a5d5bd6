package predict_test

import (
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// The game that the network tests play. Avatars walk along X and fire shots
// along Y, anyone can push a crate, and an avatar can take one or board it.

type move struct {
	DX    int
	Fire  bool
	Take  peer.Entity
	Board peer.Entity
}

type gun struct {
	Fired int
	Last  peer.Entity
}

type shot struct {
	Shooter peer.Entity
	Speed   float64
}

const shotRange = 100

var seat = peer.Vec{Y: 2}

var (
	ownerOf = peer.NewComponent[peer.Domain]("owner")
	gunOf   = peer.NewComponent[gun]("gun")
	shotOf  = peer.NewComponent[shot]("shot")

	position = predict.RolledBack(peer.Position, predict.Within(0.1))
	owner    = predict.CopiedOnce(ownerOf)
	guns     = predict.RolledBack(gunOf, nil)
	shots    = predict.RolledBack(shotOf, nil)
	laden    = predict.RolledBack(peer.NewComponent[bool]("laden"), nil)

	components = []predict.AnyComponent{position, owner, guns, shots, laden, sprite}
)

// rules differ between peers when a test wants a misprediction.
type rules struct {
	stride, shotSpeed float64
	refuse            bool
}

func (r *rules) step(w *predict.World, commands []predict.Command[move]) {
	for e, s := range shots.Simulated(w) {
		at, _ := position.Get(w, e)
		at.Y += s.Speed
		if position.Set(w, e, at); at.Y > shotRange {
			w.Despawn(e)
		}
	}
	for _, c := range commands {
		if d, owned := owner.Get(w, c.Entity); r.refuse || owned && d != c.Author {
			continue
		}
		at, _ := position.Get(w, c.Entity)
		at.X += r.stride * float64(c.Value.DX)
		position.Set(w, c.Entity, at)
		if w.Exists(c.Value.Take) {
			w.Despawn(c.Value.Take)
			laden.Set(w, c.Entity, true)
		}
		if w.Attach(c.Entity, c.Value.Board) {
			position.Set(w, c.Entity, seat)
		}
		if c.Value.Fire {
			e := w.Spawn(c.Cause, peer.Kind("shot"))
			position.Set(w, e, at)
			shots.Set(w, e, shot{Shooter: c.Entity, Speed: r.shotSpeed})
			g, _ := guns.Get(w, c.Entity)
			guns.Set(w, c.Entity, gun{Fired: g.Fired + 1, Last: e})
		}
	}
}
