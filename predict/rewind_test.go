package predict_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// The target is 0.6 m wide. It strafes at 6 m/s, and turns round after 0.3 to 1 s.
const halfWidth, strafeSpeed = 0.3, 0.1

type aimed struct {
	Strafe int
	Fire   bool
	X      float64
	Seen   predict.Sighting
}

// A duel has one player strafe and another shoot. Each shot is aimed at a random
// point across the target as it is drawn, edges included.
type duel struct {
	fired int
	// These say whether each shot counted, by its tick, with compensation and without.
	rewound, present map[peer.Tick]bool
}

func share(hits map[peer.Tick]bool, fired int) float64 {
	n := 0
	for _, hit := range hits {
		if hit {
			n++
		}
	}
	return 100 * float64(n) / float64(fired)
}

func playDuel(t *testing.T, authority bool, bound, span time.Duration) *duel {
	r, d := newRoom(t), &duel{rewound: map[peer.Tick]bool{}, present: map[peer.Tick]bool{}}
	rng := rand.New(rand.NewPCG(*seed, 1))
	var target, shooter peer.Entity
	firing := false

	join := func(config peer.Config, input func(*predict.View[peer.Vec], peer.Tick, func(peer.Entity, aimed))) *peer.Peer {
		machine := r.sim.Join(config, nil)
		p := machine.Peer()
		var view *predict.View[peer.Vec]
		loop, err := predict.NewLoop(p, predict.Config[aimed]{
			Components: []predict.AnyComponent{position},
			MaxRewind:  bound,
			Mode:       func(peer.Entity) predict.Mode { return predict.Interpolated },
			Input:      func(w *predict.World, send func(peer.Entity, aimed)) { input(view, w.Tick(), send) },
			Step: func(w *predict.World, commands []predict.Command[aimed]) {
				for _, c := range commands {
					at, _ := position.Get(w, target)
					position.Set(w, target, peer.Vec{X: at.X + float64(c.Value.Strafe)*strafeSpeed})
					if c.Value.Fire && p.Holds(target) {
						then, ok := position.Rewound(w, c.Value.Seen, predict.LerpVec)
						d.rewound[c.Tick] = ok && math.Abs(then.X-c.Value.X) <= halfWidth
						d.present[c.Tick] = math.Abs(at.X-c.Value.X) <= halfWidth
					}
				}
			},
		})
		r.must(err)
		view = predict.Smooth(loop, position, predict.Style[peer.Vec]{Lerp: predict.LerpVec})
		machine.Frame = func(_ *peer.Peer, events []peer.Event) { r.must(loop.Update(events)) }
		return p
	}
	spawn := func(p *peer.Peer) peer.Entity {
		e, err := p.Spawn(peer.At(0, 0))
		r.must(err)
		return e
	}

	if authority {
		server := join(peer.Config{Authority: true}, func(*predict.View[peer.Vec], peer.Tick, func(peer.Entity, aimed)) {})
		target, shooter = spawn(server), spawn(server)
	}
	way, turnAt := 1, peer.Tick(0)
	runner := join(peer.Config{}, func(_ *predict.View[peer.Vec], tick peer.Tick, send func(peer.Entity, aimed)) {
		if tick >= turnAt {
			way, turnAt = -way, tick+18+peer.Tick(rng.IntN(43))
		}
		send(target, aimed{Strafe: way})
	})
	if !authority {
		target = spawn(runner)
		shooter = target // Peer to peer, a shot goes to its target's holder.
	}
	join(peer.Config{}, func(view *predict.View[peer.Vec], tick peer.Tick, send func(peer.Entity, aimed)) {
		if seen, ok := view.Sighting(target); ok && firing && tick%3 == 0 {
			at, _ := view.Get(target)
			send(shooter, aimed{Fire: true, X: at.X + (2*rng.Float64()-1)*halfWidth, Seen: seen})
			d.fired++
		}
	})
	r.run(2 * time.Second)
	firing = true
	r.run(span)
	firing = false
	r.run(time.Second)
	return d
}

func TestShotsThatHitOnScreenCount(t *testing.T) {
	for _, authority := range []bool{false, true} {
		t.Run(fmt.Sprint("authority=", authority), func(t *testing.T) {
			d := playDuel(t, authority, 0, time.Minute)
			counted := share(d.rewound, d.fired)
			t.Logf("of %d shots, %.2f%% count, and %.1f%% would with no compensation", d.fired, counted, share(d.present, d.fired))
			if counted < 99 {
				t.Error("want 99%")
			}
		})
	}
}

func TestShotsFromBeyondTheBoundDoNotCount(t *testing.T) {
	d := playDuel(t, false, 100*ms, 3*time.Second)
	if len(d.rewound) < 50 || share(d.rewound, d.fired) > 10 {
		t.Errorf("of %d shots that were judged, %.0f%% count", len(d.rewound), share(d.rewound, d.fired))
	}
}

func TestRewindReadsNothingBeyondItsBound(t *testing.T) {
	const e peer.Entity = 1
	w := predict.NewWorld(60, position) // It judges 30 ticks back.
	w.Insert(e)
	for w.Tick() < 200 {
		w.Advance()
		position.Set(w, e, peer.Vec{X: float64(w.Tick())})
	}
	const refused = -1
	for name, c := range map[string]struct {
		seen predict.Sighting
		want float64
	}{
		"between two ticks":        {predict.Sighting{From: 180, To: 184, Share: 0.25}, 181},
		"at the bound":             {predict.Sighting{From: 170, To: 170}, 170},
		"just beyond it":           {predict.Sighting{From: 169, To: 172, Share: 0.25}, refused},
		"from a tick beyond it":    {predict.Sighting{From: 0, To: 200, Share: 0.875}, 175},
		"long at rest":             {predict.Sighting{From: 5, To: 8, Share: 1, Newest: true}, 170},
		"in the future":            {predict.Sighting{From: 199, To: 201}, refused},
		"backwards":                {predict.Sighting{From: 200, To: 100, Share: 1}, refused},
		"extrapolated to the past": {predict.Sighting{From: 180, To: 190, Share: -9}, refused},
		"extrapolated far ahead":   {predict.Sighting{From: 180, To: 184, Share: float32(math.Inf(1))}, 190},
		"not a number":             {predict.Sighting{From: 180, To: 184, Share: float32(math.NaN())}, refused},
		"overflowing":              {predict.Sighting{From: math.MinInt64, To: 184, Share: 1}, refused},
	} {
		c.seen.Entity = e
		if at, ok := position.Rewound(w, c.seen, predict.LerpVec); ok != (c.want != refused) || ok && at.X != c.want {
			t.Errorf("%s: got %v (%v), want %v", name, at.X, ok, c.want)
		}
	}
	w.Rewind(140)
	if at, _ := position.Rewound(w, predict.Sighting{Entity: e, From: 110, To: 110}, predict.LerpVec); at.X != 110 {
		t.Errorf("in the deepest rollback, got %v", at.X)
	}
}

func TestPlainViewJudgesShotsWithNoLoop(t *testing.T) {
	r := newRoom(t)
	shoot := peer.NewChannel[aimed]("shoot", peer.Unreliable)
	runner, shooter := r.sim.Join(peer.Config{}, nil), r.sim.Join(peer.Config{}, nil)
	target, err := runner.Peer().Spawn(peer.At(0, 0))
	r.must(err)
	own, other := positionView(), positionView()
	judged, exact := 0, 0
	runner.Frame = func(p *peer.Peer, _ []peer.Event) {
		r.must(peer.Position.Set(p, target, peer.Vec{X: 3 * math.Sin(float64(p.Tick())/20)}))
		own.Update(p)
		for _, shot := range shoot.Receive(p) {
			judged++
			if then, ok := own.Rewound(shot.Seen); ok && math.Abs(then.X-shot.X) < 0.05 {
				exact++
			}
		}
	}
	shooter.Frame = func(p *peer.Peer, _ []peer.Event) {
		other.Update(p)
		if seen, ok := other.Sighting(target); ok {
			at, _ := other.Get(target)
			shoot.Send(p, runner.Peer().Domain(), aimed{X: at.X, Seen: seen})
			if _, ok := other.Rewound(seen); ok {
				t.Fatal("a peer judged a shot at what it does not hold")
			}
		}
	}
	r.run(2 * time.Second)
	judged, exact = 0, 0
	r.run(10 * time.Second)
	if judged < 500 || exact < judged*97/100 {
		t.Errorf("%d of %d shots were judged within 5 cm of where the target was drawn", exact, judged)
	}
}

func TestNewHolderJudgesAShotFromBeforeTheHandoff(t *testing.T) {
	r := newPeerRoom(t, 3)
	r.sim.Do("network: {latency: 75ms, jitter: 0ms, loss: 0%}")
	first, next, shooter := r.clients[0], r.clients[1], r.clients[2]
	plain := positionView()
	next.afterFrame = func() { plain.Update(next.peer) }
	next.mode = func(peer.Entity) predict.Mode { return predict.Interpolated }
	shooter.mode = next.mode
	wolf := r.spawn(first, peer.At(0, 0), peer.ByRequest, shotOf.With(shot{Speed: 0.25}))
	r.run(3 * time.Second)

	seen, _ := shooter.view.Sighting(wolf)
	drawn, _ := shooter.view.Get(wolf)
	r.must(first.peer.Give(wolf, next.peer.Domain()))
	r.run(200 * ms)
	for _, view := range []*predict.View[peer.Vec]{next.view, plain} {
		if then, ok := view.Rewound(seen); !ok || then.Distance(drawn) > 0.01 {
			t.Errorf("it was drawn at %v, and is rewound to %v (%v)", drawn, then, ok)
		}
	}
}
