package predict_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// pressOn has a player send its keys to e on every tick, and returns a function that presses one.
func (p *player) pressOn(e peer.Entity) (press func()) {
	var keys move
	p.input = func(send func(peer.Entity, move)) {
		send(e, keys)
		keys = move{}
	}
	return func() { keys.DX = 1 }
}

func TestPressDuringALongFrameCountsOnce(t *testing.T) {
	for _, network := range []string{"{latency: 10ms, jitter: 0ms, loss: 0%}", "{latency: 75ms, jitter: 30ms, loss: 0%}"} {
		r := newServedRoom(t, 1, 0)
		r.sim.Do("network: " + network)
		c := r.clients[0]
		press := c.pressOn(c.avatar)
		r.run(35 * time.Second) // The lead forgets the loss that the room began with.
		for i, length := range []time.Duration{35 * ms, 50 * ms, 80 * ms, 120 * ms, 150 * ms, 200 * ms, 240 * ms, 300 * ms, 500 * ms, 900 * ms} {
			c.machine.Stall(length)
			press()
			r.run(length + 1500*ms)
			if x := r.authority.x(c.avatar); x != float64(i+1) {
				t.Fatalf("on %s, %v of %d presses have counted after a frame of %v", network, x, i+1, length)
			}
		}
	}
}

func TestEveryCommandCountsAtALowFrameRate(t *testing.T) {
	r := newServedRoom(t, 1, 0)
	c := r.clients[0]
	r.sim.Do("network: {latency: 75ms, jitter: 30ms, loss: 0%}")
	c.afterFrame = func() { c.machine.Stall(90 * ms) }
	r.everyoneWalks()
	r.run(10 * time.Second)
	r.everyoneRests()
	if len(c.sent) < 590 {
		t.Errorf("only %d ticks of 600 took input", len(c.sent))
	}
	r.wantEverywhere(c.avatar, float64(len(c.sent)))
}

func TestFirstCommandToAFarHolderRuns(t *testing.T) {
	r := newPeerRoom(t, 2)
	r.sim.Do("network: {latency: 200ms, jitter: 0ms, loss: 0%}")
	crate := r.spawn(r.clients[0], peer.At(0, 0))
	r.run(time.Second)
	r.clients[1].once(crate, move{DX: 1})
	r.run(2 * time.Second)
	r.wantEverywhere(crate, 1)
}

func TestCommandsRunOnceHoweverOftenTheLeaseMoves(t *testing.T) {
	for _, hold := range []time.Duration{0, 70 * ms, 400 * ms} {
		t.Run(fmt.Sprint("held for ", hold), func(t *testing.T) {
			r := newPeerRoom(t, 3)
			r.sim.Do("network: {latency: 50ms, jitter: 20ms, loss: 0%}")
			crate := r.spawn(r.clients[0], peer.At(0, 0), peer.ByRequest)
			r.run(time.Second)
			pushes, passing := 0, true
			for i, c := range r.clients {
				c.input = func(send func(peer.Entity, move)) {
					pushes++
					send(crate, move{DX: 1})
				}
				var since time.Duration
				c.afterFrame = func() {
					if !c.peer.Holds(crate) {
						since = r.sim.Now()
					} else if passing && r.sim.Now()-since > hold {
						r.must(c.peer.Give(crate, r.clients[(i+1)%2].peer.Domain()))
					}
				}
			}
			r.run(5 * time.Second)
			passing = false
			r.everyoneRests()
			r.wantEverywhere(crate, float64(pushes))
		})
	}
}

func TestForgedKeyDoesNotTakeOverAPredictedSpawn(t *testing.T) {
	r := newPeerRoom(t, 2)
	victim, troll := r.clients[0], r.clients[1]
	key := []uint64{uint64(victim.peer.Tick() + 60), uint64(victim.peer.Domain()), uint64(victim.avatar), 0}
	fake := r.spawn(troll, peer.At(0, 0), peer.NewComponent[[]uint64]("predict.key").With(key))
	r.run(500 * ms)
	w := victim.loop.World()
	if key, believed := w.Key(fake); believed || !w.Exists(fake) {
		t.Errorf("the troll's entity exists: %v, under %+v", w.Exists(fake), key)
	}
	victim.once(victim.avatar, move{Fire: true})
	r.run(500 * ms)
	g, _ := guns.Get(troll.loop.World(), victim.avatar)
	want := predict.Cause{Tick: victim.sent[0].Tick, Author: victim.peer.Domain(), Entity: victim.avatar}
	if key, _ := troll.loop.World().Key(g.Last); key.Cause != want {
		t.Errorf("a true spawn has the key %+v, want %+v", key, want)
	}
}
