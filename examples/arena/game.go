package main

import (
	"errors"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// A controller gives a player's keys for the next tick.
type controller func(g *game, avatar peer.Entity) input

// A game is one peer in the arena: a player, or an authority if it has no controller.
type game struct {
	peer    *peer.Peer
	loop    *predict.Loop[input]
	control controller
	// places and headings are what is on the screen.
	places   *predict.View[peer.Vec]
	headings *predict.View[float64]

	room string
	// news is the last thing that came into range or left it.
	news peer.Event
}

func newGame(p *peer.Peer, control controller) (*game, error) {
	g := &game{peer: p, control: control}
	var err error
	g.loop, err = predict.NewLoop(p, predict.Config[input]{Components: components, Step: step, Input: g.input, Mode: g.mode})
	if err != nil {
		return nil, err
	}
	g.headings = predict.Smooth(g.loop, heading, predict.Style[float64]{Lerp: predict.LerpAngle[float64]})
	g.places = predict.Smooth(g.loop, position, predict.Style[peer.Vec]{
		Lerp: predict.LerpVec,
		Attach: func(car peer.Entity, at, seat peer.Vec) peer.Vec {
			facing, _ := g.headings.Get(car)
			return beside(at, facing, seat)
		},
	})
	return g, nil
}

// mode predicts what this player controls.
func (g *game) mode(e peer.Entity) predict.Mode {
	avatar := g.avatar(g.peer.Domain())
	vehicle, _ := g.peer.Parent(avatar)
	switch info, _ := g.peer.Info(e); {
	case info.Kind == "tracer":
		return predict.Simulated
	case e == avatar || e == vehicle:
		return predict.Predicted
	}
	return predict.Interpolated
}

func (g *game) input(w *predict.World, send func(peer.Entity, input)) {
	avatar := g.avatar(g.peer.Domain())
	f, playing := fighters.Get(w, avatar)
	if !playing || g.control == nil {
		return
	}
	keys := g.control(g, avatar)
	if keys == (input{}) {
		return
	}
	send(avatar, keys)
	if car, riding := w.Parent(avatar); riding {
		send(car, keys)
	}
	if keys.Fire && w.Tick() >= f.Reloaded-1 {
		g.shoot(avatar, send)
	}
}

// shoot tells each fighter that is in the line of fire on this screen how it was being drawn.
func (g *game) shoot(avatar peer.Entity, send func(peer.Entity, input)) {
	from, _ := g.places.Get(avatar)
	aim, _ := g.headings.Get(avatar)
	const drift = 8 // A query goes by the newest positions, which are ahead of those drawn.
	for e := range g.peer.Query().Kind("fighter").Near(from, gunRange+drift).All() {
		at, _ := g.places.Get(e)
		seen, drawn := g.places.Sighting(e)
		if s := (&shot{From: from, Aim: aim, Seen: seen}); drawn && e != avatar && s.hits(at) {
			send(e, input{Shot: s})
		}
	}
}

// avatar returns a player's fighter, in whichever room, or zero.
func (g *game) avatar(player peer.Domain) peer.Entity {
	for _, room := range rooms {
		for e := range g.peer.Query().Kind("fighter").In(room).All() {
			if d, _ := ownerOf.Get(g.peer, e); d == player {
				return e
			}
		}
	}
	return 0
}

// frame advances the game. Who spawns the entities is all that differs between
// the topologies: whoever does so holds them, and has the last word.
func (g *game) frame(events []peer.Event) error {
	p := g.peer
	err := g.loop.Update(events)
	if err != nil || p.State() == peer.Connecting || p.State() == peer.Closed {
		return err
	}
	for _, ev := range events {
		if info, _ := p.Info(ev.Entity); (ev.Kind == peer.Approached || ev.Kind == peer.Receded) && info.Kind == "fighter" {
			g.news = ev
		}
	}
	switch {
	case p.Domain() == peer.AuthorityDomain:
		err = g.serve(events)
	case p.Host() == peer.AuthorityDomain:
		err = g.followAvatar()
	default:
		err = g.playAsPeer(events)
	}
	return errors.Join(err, p.Commit())
}
