package main

import (
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// A controller gives a player's input for the next tick.
type controller func(w *predict.World, avatar peer.Entity) input

// A game is one peer in the arena: a player, or an authority if it has no controller.
type game struct {
	peer    *peer.Peer
	loop    *predict.Loop[input]
	view    *predict.View[peer.Vec]
	control controller
}

func newGame(p *peer.Peer, control controller) (*game, error) {
	g := &game{peer: p, control: control}
	var err error
	g.loop, err = predict.NewLoop(p, predict.Config[input]{Components: components, Step: step, Input: g.input, Mode: g.mode})
	if err != nil {
		return nil, err
	}
	g.view = predict.Smooth(g.loop, position, predict.Style[peer.Vec]{Lerp: predict.LerpVec})
	return g, nil
}

func (g *game) mode(e peer.Entity) predict.Mode {
	switch player, isAvatar := ownerOf.Get(g.peer, e); {
	case !isAvatar:
		return predict.Simulated
	case player == g.peer.Domain():
		return predict.Predicted
	default:
		return predict.Interpolated
	}
}

func (g *game) input(w *predict.World, send func(peer.Entity, input)) {
	if e, ok := g.avatar(g.peer.Domain()); ok && g.control != nil {
		if in := g.control(w, e); in != (input{}) {
			send(e, in)
		}
	}
}

func (g *game) avatar(player peer.Domain) (peer.Entity, bool) {
	for e, d := range ownerOf.All(g.peer) {
		if d == player {
			return e, true
		}
	}
	return 0, false
}

// frame advances the game. Who spawns the avatars is all that differs between
// the topologies: whoever does so holds them, and has the last word.
func (g *game) frame(events []peer.Event) error {
	p := g.peer
	err := g.loop.Update(events)
	if err != nil || p.State() == peer.Connecting || p.State() == peer.Closed {
		return err
	}
	switch {
	case p.Domain() == peer.AuthorityDomain:
		err = g.serve(events)
	case p.Host() != peer.AuthorityDomain:
		err = g.ensureAvatar(p.Domain())
	}
	if err != nil {
		return err
	}
	return p.Commit()
}

func (g *game) serve(events []peer.Event) (err error) {
	for _, ev := range events {
		if ev.Kind == peer.Joined && ev.Domain != peer.AuthorityDomain {
			err = g.ensureAvatar(ev.Domain)
		}
		if e, ok := g.avatar(ev.Domain); ok && ev.Kind == peer.Left {
			err = g.peer.Despawn(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *game) ensureAvatar(player peer.Domain) error {
	if _, ok := g.avatar(player); ok {
		return nil
	}
	_, err := g.peer.Spawn(
		peer.Kind("avatar"), peer.DestroyOnLeave(true), peer.At(float64(player%width), float64(player%height)),
		ownerOf.With(player), fighterOf.With(fighter{}), facingOf.With(peer.Vec{X: 1}),
	)
	return err
}
