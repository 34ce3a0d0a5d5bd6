package main

import (
	"errors"

	"github.com/dunlin/dunlin/peer"
)

// Each room is a scope. The car is in the yard.
const yard, cellar = "yard", "cellar"

const interestRadius = 40

var (
	rooms = []string{yard, cellar}
	// The stairs are at the same place in both rooms, and landing is just beside them.
	stairs, landing = peer.Vec{X: width - 2, Y: 2}, peer.Vec{X: width - 7, Y: 2}
)

// playAsPeer keeps this player's own fighter, and takes it through the door.
func (g *game) playAsPeer(events []peer.Event) (err error) {
	p := g.peer
	avatar := g.avatar(p.Domain())
	if avatar == 0 {
		g.room = yard
		return errors.Join(p.Enter(yard), p.SetInterestRadius(interestRadius), g.spawnFighter(p.Domain(), peer.Focus))
	}
	for _, ev := range events {
		if ev.Kind == peer.Opened && ev.Scope == yard {
			err = g.spawnCar(peer.ByProximity)
		}
		if _, isCar := carOf.Get(p, ev.Entity); isCar && (ev.Kind == peer.Spawned || ev.Kind == peer.Appeared) {
			err = errors.Join(err, p.KeepNear(ev.Entity, true)) // It is too fast to follow at the slow rate.
		}
	}
	if to, ok := g.onStairs(avatar); ok {
		g.room = to
		return errors.Join(err, p.Travel(avatar, to, landing))
	}
	return err
}

// serve keeps the car and every player's fighter.
func (g *game) serve(events []peer.Event) (err error) {
	p := g.peer
	if g.room == "" {
		g.room = yard
		err = errors.Join(p.Enter(yard), g.spawnCar(peer.Pinned))
	}
	for _, ev := range events {
		switch avatar := g.avatar(ev.Domain); {
		case ev.Kind == peer.Joined && avatar == 0:
			err = errors.Join(err, g.spawnFighter(ev.Domain))
		case ev.Kind == peer.Left && avatar != 0:
			err = errors.Join(err, p.Despawn(avatar))
		}
	}
	for avatar := range p.Query().Kind("fighter").Near(stairs, girth).All() {
		if to, ok := g.onStairs(avatar); ok {
			err = errors.Join(err, p.Atomically(func() error {
				return errors.Join(p.Move(avatar, to), peer.Position.Set(p, avatar, landing))
			}))
		}
	}
	return err
}

// followAvatar has an authority's client look at the room that its fighter is in.
func (g *game) followAvatar() error {
	room := g.peer.ScopeOf(g.avatar(g.peer.Domain()))
	if room == g.room {
		return nil
	}
	g.room = room
	return g.peer.Enter(room)
}

// onStairs returns the room that a fighter is about to reach, if it is on foot and on the stairs.
func (g *game) onStairs(avatar peer.Entity) (to string, ok bool) {
	at, _ := peer.Position.Get(g.peer, avatar)
	info, _ := g.peer.Info(avatar)
	to = yard
	if info.Scope == yard {
		to = cellar
	}
	return to, info.Parent == 0 && at.Distance(stairs) <= girth
}

func (g *game) spawnFighter(player peer.Domain, opts ...peer.SpawnOption) error {
	_, err := g.peer.Spawn(append(opts,
		peer.Kind("fighter"), peer.In(yard), peer.At(float64(player%(width-10)), float64(player%height)),
		ownerOf.With(player), fighterOf.With(fighter{}), headingOf.With(0),
	)...)
	return err
}

func (g *game) spawnCar(policy peer.Policy) error {
	_, err := g.peer.Spawn(peer.Kind("car"), peer.In(yard), policy, peer.Urgency(4), peer.At(width/2, height/2), carOf.With(true), headingOf.With(0))
	return err
}
