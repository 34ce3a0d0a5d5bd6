package predict_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
	"github.com/dunlin/dunlin/test/netsim"
)

var seed = flag.Uint64("seed", 1, "the seed of the simulated rooms")

// A room plays the test game in netsim, at a round trip of 150 ms, with up to
// 30 ms of jitter each way and 5% loss.
type room struct {
	t         *testing.T
	sim       *netsim.Sim
	authority *player // nil when peer to peer
	clients   []*player
}

type player struct {
	rules
	machine *netsim.Player
	peer    *peer.Peer
	loop    *predict.Loop[move]
	view    *predict.View[peer.Vec]
	avatar  peer.Entity

	input                 func(send func(peer.Entity, move))
	mode                  func(peer.Entity) predict.Mode
	afterStep, afterFrame func()

	sent []predict.Cause
	ran  map[predict.Cause]peer.Tick
}

func newRoom(t *testing.T) *room {
	t.Helper()
	const settings = "{seed: %d, network: {latency: 75ms, jitter: 30ms, loss: 5%%}, clocks: {offset: 10s, drift: 100ppm}}"
	return &room{t: t, sim: netsim.New(t, fmt.Sprintf(settings, *seed))}
}

// newServedRoom returns a settled room in which an authority holds everything.
// Each client predicts its own avatar and shots, and what belongs to nobody.
func newServedRoom(t *testing.T, clients, history int) *room {
	t.Helper()
	r := newRoom(t)
	r.authority = r.join(peer.Config{Authority: true, NoClientSpawns: true}, history)
	for range clients {
		c := r.join(peer.Config{}, history)
		c.mode = func(e peer.Entity) predict.Mode {
			d, owned := ownerOf.Get(c.peer, e)
			if s, fired := shotOf.Get(c.peer, e); owned && d != c.peer.Domain() || fired && s.Shooter != c.avatar {
				return predict.Interpolated
			}
			return predict.Predicted
		}
		c.avatar = r.spawn(r.authority, peer.At(0, 0), ownerOf.With(c.peer.Domain()), gunOf.With(gun{}))
		r.clients = append(r.clients, c)
	}
	r.run(3 * time.Second)
	return r
}

// newPeerRoom returns a settled room in which each peer holds its own avatar,
// and predicts everything.
func newPeerRoom(t *testing.T, peers int) *room {
	t.Helper()
	r := newRoom(t)
	for range peers {
		c := r.join(peer.Config{}, 0)
		c.avatar = r.spawn(c, peer.At(0, 0), ownerOf.With(c.peer.Domain()), gunOf.With(gun{}))
		r.clients = append(r.clients, c)
	}
	r.run(3 * time.Second)
	return r
}

func (r *room) join(config peer.Config, history int) *player {
	p := &player{rules: rules{stride: 1, shotSpeed: 1}, ran: map[predict.Cause]peer.Tick{}}
	p.machine = r.sim.Join(config, nil)
	p.peer = p.machine.Peer()
	var err error
	p.loop, err = predict.NewLoop(p.peer, predict.Config[move]{
		Components: components,
		History:    history,
		Step: func(w *predict.World, commands []predict.Command[move]) {
			p.step(w, commands)
			for _, c := range commands {
				p.ran[c.Cause] = w.Tick()
			}
			call(p.afterStep)
		},
		Input: func(w *predict.World, send func(peer.Entity, move)) {
			if p.input == nil {
				return
			}
			p.input(func(e peer.Entity, m move) {
				p.sent = append(p.sent, predict.Cause{Tick: w.Tick() + 1, Author: p.peer.Domain(), Entity: e})
				send(e, m)
			})
		},
		Mode: func(e peer.Entity) predict.Mode {
			if p.mode == nil {
				return predict.Predicted
			}
			return p.mode(e)
		},
	})
	r.must(err)
	p.view = predict.Smooth(p.loop, position, predict.Style[peer.Vec]{Lerp: predict.LerpVec})
	p.machine.Frame = func(_ *peer.Peer, events []peer.Event) {
		r.must(p.loop.Update(events))
		call(p.afterFrame)
	}
	return p
}

func call(hook func()) {
	if hook != nil {
		hook()
	}
}

func (r *room) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *room) players() []*player {
	if r.authority == nil {
		return r.clients
	}
	return append([]*player{r.authority}, r.clients...)
}

func (r *room) run(d time.Duration) { r.sim.Run(d) }

func (r *room) setRoundTrip(d time.Duration) {
	r.sim.Do(fmt.Sprintf("network: {latency: %v, jitter: 30ms, loss: 5%%}", d/2))
}

func (r *room) cutOff(p *player, d time.Duration) {
	r.sim.Isolate(p.machine)
	r.run(d)
	r.sim.Heal()
}

func (r *room) spawn(by *player, opts ...peer.SpawnOption) peer.Entity {
	r.t.Helper()
	e, err := by.peer.Spawn(opts...)
	r.must(err)
	return e
}

// wantEverywhere checks e's X in every peer's predicted world.
func (r *room) wantEverywhere(e peer.Entity, x float64) {
	r.t.Helper()
	for _, p := range r.players() {
		if at, ok := position.Get(p.loop.World(), e); !ok || at.X != x {
			r.t.Errorf("domain %v has %v at %v (%v), want %v", p.peer.Domain(), e, at.X, ok, x)
		}
	}
}

func (p *player) x(e peer.Entity) float64 {
	at, _ := position.Get(p.loop.World(), e)
	return at.X
}

// once sends one command on the next tick.
func (p *player) once(e peer.Entity, m move) {
	p.input = func(send func(peer.Entity, move)) {
		p.input = nil
		send(e, m)
	}
}
