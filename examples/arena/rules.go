package main

import (
	"math"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// A room is measured in widths of a terminal cell, which is two of them high. Time is in ticks.
const (
	width, height         = 60, 32
	walkSpeed, driveSpeed = 0.25, 0.5
	steering              = 0.1 // how much of a turn the car makes in a tick
	reach                 = 4   // how near the car a fighter must be to board it
	gunRange, girth       = 24, 1.5
	tracerSpeed           = 2
	reloadTicks           = 30
)

var seat = peer.Vec{X: -2}

// input is a command for one tick. Only the signs of DX and DY count.
type input struct {
	_         struct{} `cbor:",toarray"`
	DX, DY    int8
	Fire, Use bool
	// Shot is set in a command to a fighter that the author has hit on its own screen.
	Shot *shot
}

type shot struct {
	_    struct{} `cbor:",toarray"`
	From peer.Vec
	Aim  float64
	Seen predict.Sighting
}

type fighter struct {
	Hits               int
	Reloaded, Shielded peer.Tick // when it can next fire, and next be hit
}

var (
	ownerOf   = peer.NewComponent[peer.Domain]("owner")
	fighterOf = peer.NewComponent[fighter]("fighter")
	headingOf = peer.NewComponent[float64]("heading", peer.Streamed)
	carOf     = peer.NewComponent[bool]("car")

	position = predict.RolledBack(peer.Position, predict.Within(0.01))
	heading  = predict.RolledBack(headingOf, nil)
	fighters = predict.RolledBack(fighterOf, nil)
	owner    = predict.CopiedOnce(ownerOf)
	cars     = predict.CopiedOnce(carOf)
	// A tracer is only for show: a shot hits at once. Its value is the tick at which it burns out.
	tracers = predict.CopiedOnce(peer.NewComponent[peer.Tick]("tracer"))

	components = []predict.AnyComponent{position, heading, fighters, owner, cars, tracers}
)

// step is the whole game. It is the same on every peer, in both topologies.
func step(w *predict.World, commands []predict.Command[input]) {
	for _, c := range commands {
		avatar := avatarOf(w, c.Author)
		vehicle, _ := w.Parent(avatar)
		switch {
		case c.Value.Shot != nil:
			judge(w, avatar, c.Entity, c.Value.Shot)
		case c.Entity == avatar:
			act(w, c)
		case c.Entity == vehicle:
			drive(w, vehicle, c.Value)
		}
	}
	for e, end := range tracers.Simulated(w) {
		advance(w, e, tracerSpeed)
		if at, _ := position.Get(w, e); w.Tick() >= end || at.X == 0 || at.Y == 0 || at.X == width-1 || at.Y == height-1 {
			w.Despawn(e)
		}
	}
}

func avatarOf(w *predict.World, player peer.Domain) peer.Entity {
	for e, d := range owner.All(w) {
		if d == player {
			return e
		}
	}
	return 0
}

// act has a fighter walk, board or leave the car, and fire.
func act(w *predict.World, c predict.Command[input]) {
	e := c.Entity
	vehicle, riding := w.Parent(e)
	if way, moving := c.Value.way(); moving {
		heading.Set(w, e, way)
		if !riding {
			advance(w, e, walkSpeed)
		}
	}
	at := whereIs(w, e)
	if c.Value.Use && riding {
		w.Detach(e)
		position.Set(w, e, confine(at))
	}
	for car := range cars.All(w) {
		if c.Value.Use && vehicle == 0 && w.Scope(car) == w.Scope(e) && whereIs(w, car).Distance(at) < reach && w.Attach(e, car) {
			position.Set(w, e, seat)
		}
	}
	if f, _ := fighters.Get(w, e); c.Value.Fire && w.Tick() >= f.Reloaded {
		f.Reloaded = w.Tick() + reloadTicks
		fighters.Set(w, e, f)

		aim, _ := heading.Get(w, e)
		tracer := w.Spawn(c.Cause, peer.Kind("tracer"), peer.In(w.Scope(e)))
		position.Set(w, tracer, at)
		heading.Set(w, tracer, aim)
		tracers.Set(w, tracer, w.Tick()+gunRange/tracerSpeed)
	}
}

func drive(w *predict.World, car peer.Entity, in input) {
	if way, moving := in.way(); moving {
		facing, _ := heading.Get(w, car)
		heading.Set(w, car, math.Remainder(predict.LerpAngle(facing, way, steering), 2*math.Pi))
		advance(w, car, driveSpeed)
	}
}

// judge counts a shot if the target was in its way on the shooter's screen. The car shelters its rider.
func judge(w *predict.World, shooter, target peer.Entity, s *shot) {
	const slack = 16 // how far the shooter may have gone since this peer heard of it
	f, alive := fighters.Get(w, target)
	_, riding := w.Parent(target)
	plausible := s.Seen.Entity == target && w.Exists(shooter) && w.Scope(shooter) == w.Scope(target) && whereIs(w, shooter).Distance(s.From) < slack
	if !alive || riding || !plausible || w.Tick() < f.Shielded {
		return
	}
	if then, ok := position.Rewound(w, s.Seen, predict.LerpVec); ok && s.hits(then) {
		f.Hits++
		f.Shielded = w.Tick() + reloadTicks
		fighters.Set(w, target, f)
	}
}

func (s *shot) hits(target peer.Vec) bool {
	ahead := turned(peer.Vec{X: target.X - s.From.X, Y: target.Y - s.From.Y}, -s.Aim)
	return ahead.X > 0 && ahead.X < gunRange && math.Abs(ahead.Y) < girth
}

// way returns the heading that the keys ask for.
func (in input) way() (angle float64, moving bool) {
	sign := func(n int8) float64 { return float64(min(max(n, -1), 1)) }
	return math.Atan2(sign(in.DY), sign(in.DX)), in.DX != 0 || in.DY != 0
}

func advance(w *predict.World, e peer.Entity, distance float64) {
	at, _ := position.Get(w, e)
	facing, _ := heading.Get(w, e)
	position.Set(w, e, confine(beside(at, facing, peer.Vec{X: distance})))
}

// whereIs returns an entity's place in its room. A rider's position is relative to the car.
func whereIs(w *predict.World, e peer.Entity) peer.Vec {
	at, _ := position.Get(w, e)
	if car, riding := w.Parent(e); riding {
		under, _ := position.Get(w, car)
		facing, _ := heading.Get(w, car)
		return beside(under, facing, at)
	}
	return at
}

// beside returns the place at an offset from something that faces some way.
func beside(at peer.Vec, facing float64, offset peer.Vec) peer.Vec {
	offset = turned(offset, facing)
	return peer.Vec{X: at.X + offset.X, Y: at.Y + offset.Y}
}

func turned(v peer.Vec, angle float64) peer.Vec { return predict.Turn(peer.Vec{Z: 1}, angle).Rotate(v) }

func confine(v peer.Vec) peer.Vec {
	return peer.Vec{X: min(max(v.X, 0), width-1), Y: min(max(v.Y, 0), height-1)}
}
