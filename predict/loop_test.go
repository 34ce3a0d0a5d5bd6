package predict_test

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

func TestBadConfigIsRefusedByName(t *testing.T) {
	p := newRoom(t).sim.Join(peer.Config{}, nil).Peer()
	step := new(rules).step
	for field, config := range map[string]predict.Config[move]{
		"Step":       {},
		"History":    {Step: step, History: 3},
		"MaxRewind":  {Step: step, MaxRewind: -1},
		"GhostAfter": {Step: step, GhostAfter: -1},
	} {
		if _, err := predict.NewLoop(p, config); !errors.Is(err, peer.ErrInvalid) || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func TestLoopCarriesOnAfterAStall(t *testing.T) {
	for _, stalled := range []int{0, 1} {
		r := newServedRoom(t, 2, 0)
		r.everyoneWalks()
		r.run(time.Second)
		p, steps := r.players()[stalled], 0
		p.machine.Stall(3 * time.Second)
		p.afterStep = func() { steps++ }
		p.afterFrame = func() {
			if steps > 64+15 {
				t.Errorf("peer %d ran %d steps in a frame", stalled, steps)
			}
			steps = 0
		}
		r.run(5 * time.Second)
		if r.onTime(2*time.Second) < 0.99 {
			t.Errorf("no recovery from a stall of peer %d", stalled)
		}
		r.everyoneRests()
		for _, c := range r.clients {
			r.wantEverywhere(c.avatar, r.authority.x(c.avatar))
		}
	}
}

func TestLateJoinerGetsWhatMovesAndWhatRests(t *testing.T) {
	r := newServedRoom(t, 2, 0)
	r.everyoneWalks()
	r.run(time.Second)
	r.everyoneRests()
	e := r.spawn(r.authority, peer.At(3, 0), shotOf.With(shot{Speed: 0.25}))
	late := r.join(peer.Config{}, 0)
	r.clients = append(r.clients, late)
	r.run(time.Second)
	r.wantEverywhere(r.clients[0].avatar, r.authority.x(r.clients[0].avatar))

	server, client := r.authority.loop.World(), late.loop.World()
	actual, _ := position.Get(server, e)
	if got, _ := position.Get(client, e); got.Y != actual.Y+float64(client.Tick()-server.Tick())/4 {
		t.Errorf("at %v on tick %d, but the authority has %v on %d", got.Y, client.Tick(), actual.Y, server.Tick())
	}
}

func TestWrongGuessAboutAnEntityAtRestIsPutBack(t *testing.T) {
	r := newServedRoom(t, 2, 0)
	crate := r.spawn(r.authority, peer.At(5, 0))
	r.run(3 * time.Second)
	c := r.clients[0]
	c.afterStep = func() {
		c.afterStep = nil
		position.Set(c.loop.World(), crate, peer.Vec{X: 9})
	}
	r.run(100 * ms)
	if c.x(crate) != 9 {
		t.Fatal("the guess was not made")
	}
	r.run(time.Second)
	r.wantEverywhere(crate, 5)
}

func TestHostConfirmsWhatNoEntityCauses(t *testing.T) {
	r := newPeerRoom(t, 3)
	tick := r.clients[0].peer.Tick() + 30
	for _, c := range r.clients {
		c.afterStep = func() {
			if w := c.loop.World(); w.Tick() == tick {
				shots.Set(w, w.Spawn(w.Cause(0)), shot{})
			}
		}
	}
	r.run(3 * time.Second)
	for _, c := range r.clients {
		all := maps.Collect(shots.All(c.loop.World()))
		for e := range all {
			if e.Domain() != c.peer.Host() {
				t.Errorf("%v is not the host's", e)
			}
		}
		if len(all) != 1 || c.loop.Stats().Ghosts != 0 {
			t.Errorf("%v, after %+v", all, c.loop.Stats())
		}
	}
}

func TestLargeCommandsAreSplitAndOversizeOnesReported(t *testing.T) {
	sim := newRoom(t).sim
	holder, sender := sim.Join(peer.Config{Authority: true}, nil), sim.Join(peer.Config{}, nil)
	target, err := holder.Peer().Spawn(peer.At(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	var text string
	heard := 0
	config := predict.Config[string]{Components: components, Step: func(_ *predict.World, c []predict.Command[string]) { heard += len(c) }}
	server, _ := predict.NewLoop(holder.Peer(), config)
	config.Step = func(*predict.World, []predict.Command[string]) {}
	config.Input = func(_ *predict.World, send func(peer.Entity, string)) {
		if text != "" {
			send(target, text)
		}
	}
	client, _ := predict.NewLoop(sender.Peer(), config)
	var failure error
	holder.Frame = func(_ *peer.Peer, events []peer.Event) { failure = errors.Join(failure, server.Update(events)) }
	sender.Frame = func(_ *peer.Peer, events []peer.Event) { failure = errors.Join(failure, client.Update(events)) }
	sim.Run(2 * time.Second)

	text = strings.Repeat("x", 400)
	sim.Run(time.Second)
	if heard < 45 || failure != nil {
		t.Errorf("the holder ran %d commands in a second: %v", heard, failure)
	}
	text = strings.Repeat("x", 2000)
	if sim.Run(3 * frame); !errors.Is(failure, peer.ErrTooLarge) {
		t.Errorf("got %v", failure)
	}
}

func TestViewCrossesTheInterestRadiusWithNoJump(t *testing.T) {
	sim := newRoom(t).sim
	config := peer.Config{InterestRadius: 100}
	watcher, walker := sim.Join(config, nil), sim.Join(config, nil)
	_, err := watcher.Peer().Spawn(peer.At(0, 0), peer.Focus)
	e, err2 := walker.Peer().Spawn(peer.At(-400, 0), peer.Focus)
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	const speed = 0.5
	x := -400.0
	walker.Frame = func(p *peer.Peer, _ []peer.Event) {
		x += speed
		if err := peer.Position.Set(p, e, peer.Vec{X: x}); err != nil {
			t.Fatal(err)
		}
	}
	view := predict.NewView(peer.Position, predict.Style[peer.Vec]{Lerp: predict.LerpVec})
	last, fastest, near, far := x, 0.0, 0.0, 0.0
	watcher.Frame = func(p *peer.Peer, _ []peer.Event) {
		view.Update(p)
		if at, ok := view.Get(e); ok {
			fastest, last = max(fastest, (at.X-last)/speed, (last-at.X)/speed), at.X
		}
		if x == 50 {
			near = (x - last) / speed
		}
		far = (x - last) / speed
	}
	sim.Run(28 * time.Second)
	t.Logf("drawn %.0f ticks behind when near and %.0f when far, at up to %.1f times its speed", near, far, fastest)
	if near > 20 || far < 60 || fastest > 3 {
		t.Error("want a short delay, then a long one, and no jump")
	}
}
