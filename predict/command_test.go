package predict_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

func withTwoAndEightClients(t *testing.T, test func(t *testing.T, r *room)) {
	t.Helper()
	for _, clients := range []int{2, 8} {
		t.Run(fmt.Sprint(clients, " clients"), func(t *testing.T) { test(t, newServedRoom(t, clients, 0)) })
	}
}

func (r *room) everyoneWalks() {
	for _, c := range r.clients {
		c.input = func(send func(peer.Entity, move)) { send(c.avatar, move{DX: 1}) }
	}
}

func (r *room) everyoneRests() {
	for _, c := range r.clients {
		c.input = nil
	}
	r.run(2 * time.Second)
}

// onTime returns the share of the commands sent during span that the authority
// ran on their intent tick.
func (r *room) onTime(span time.Duration) float64 {
	first := make([]int, len(r.clients))
	for i, c := range r.clients {
		first[i] = len(c.sent)
	}
	r.run(span)
	var sent []predict.Cause
	for i, c := range r.clients {
		sent = append(sent, c.sent[first[i]:]...)
	}
	r.run(time.Second)
	hits := 0
	for _, cause := range sent {
		if r.authority.ran[cause] == cause.Tick {
			hits++
		}
	}
	share := float64(hits) / float64(len(sent))
	r.t.Logf("%d of %d commands ran on their tick (%.2f%%), with a lead of %v",
		hits, len(sent), 100*share, r.clients[0].loop.Stats().Lead.Round(ms))
	return share
}

func TestInputShowsOnTheNextFrame(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		r.everyoneWalks()
		r.run(2*frame + ms)
		for i, c := range r.clients {
			if drawn, _ := c.view.Get(c.avatar); c.x(c.avatar) < 1 || drawn.X <= 0 {
				t.Errorf("client %d is at %v, and drawn at %v", i, c.x(c.avatar), drawn.X)
			}
			if x := r.authority.x(c.avatar); x != 0 {
				t.Errorf("the authority already has client %d at %v", i, x)
			}
		}
	})
}

func TestClientMovesOnlyItsOwnAvatar(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		mover, steps := r.clients[0], 0
		mover.input = func(send func(peer.Entity, move)) {
			steps++
			for _, c := range r.clients {
				send(c.avatar, move{DX: 1})
			}
		}
		r.run(time.Second)
		r.everyoneRests()
		for _, c := range r.clients {
			want := 0.0
			if c == mover {
				want = float64(steps)
			}
			r.wantEverywhere(c.avatar, want)
		}
	})
}

func TestCommandsRunOnTheirTickAndAgainSoonAfterLatencyDoubles(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		r.everyoneWalks()
		if r.onTime(20*time.Second) < 0.99 {
			t.Error("want 99%")
		}
		before := r.clients[0].loop.Stats().Lead
		r.setRoundTrip(300 * ms)
		r.run(2 * time.Second)
		if lead := r.clients[0].loop.Stats().Lead; lead < before+50*ms {
			t.Errorf("a trip takes 75 ms longer, and the lead went from %v to %v", before, lead)
		}
		if r.onTime(5*time.Second) < 0.99 {
			t.Error("want 99% from 2 s after the change")
		}
	})
}

func TestLeadIsShortOnACleanNetwork(t *testing.T) {
	r := newServedRoom(t, 2, 0)
	r.sim.Do("network: {latency: 20ms, jitter: 0ms, loss: 0%}")
	r.everyoneWalks()
	r.run(40 * time.Second)
	if r.onTime(2*time.Second) < 1 || r.clients[0].loop.Stats().Lead > 20*ms+3*frame {
		t.Error("want every command on time, at a lead of one trip and at most three ticks")
	}
}

func TestLeadAdaptsWhileIdle(t *testing.T) {
	r := newServedRoom(t, 2, 0)
	r.setRoundTrip(300 * ms)
	r.run(90 * time.Second)
	r.everyoneWalks()
	if r.onTime(500*ms) < 0.99 {
		t.Error("want 99% from the first command")
	}
}

func TestClientThatDropsOutCausesNoBurst(t *testing.T) {
	for _, gap := range []time.Duration{400 * ms, 3 * time.Second} {
		r := newServedRoom(t, 2, 0)
		r.everyoneWalks()
		r.run(time.Second)
		c, last := r.clients[0], r.authority.x(r.clients[0].avatar)
		r.authority.afterStep = func() {
			x := r.authority.x(c.avatar)
			if x-last > 1 {
				t.Errorf("after a gap of %v, moved %v in one tick", gap, x-last)
			}
			last = x
		}
		r.cutOff(c, gap)
		r.run(10 * time.Second)
		if r.onTime(2*time.Second) < 0.99 {
			t.Errorf("no recovery from a gap of %v", gap)
		}
		r.everyoneRests()
		if lost := float64(len(c.sent)) - last; lost < float64(gap/frame)-8 {
			t.Errorf("only %v commands were lost in a gap of %v", lost, gap)
		}
		r.wantEverywhere(c.avatar, last)
	}
}

func TestExactStepNeverRollsBack(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		before := make([]predict.Stats, len(r.clients))
		for i, c := range r.clients {
			before[i] = c.loop.Stats()
			c.input = func(send func(peer.Entity, move)) {
				tick := int(c.loop.World().Tick()) + 7*i
				send(c.avatar, move{DX: tick/40%3 - 1, Fire: tick%45 == 0})
			}
		}
		r.run(20 * time.Second)
		for i, c := range r.clients {
			got := c.loop.Stats()
			if g, _ := gunOf.Get(c.peer, c.avatar); g.Fired < 25 {
				t.Errorf("client %d fired only %d shots", i, g.Fired)
			}
			if got.Rollbacks != before[i].Rollbacks || got.Snaps != 0 || got.Ghosts != 0 {
				t.Errorf("client %d went from %+v to %+v", i, before[i], got)
			}
		}
	})
}

func TestInexactStepStaysCloseAndEndsExact(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		// Everyone takes one step a tick, so the authority's past says where a
		// client should have been.
		guesses := map[*player]map[peer.Tick]float64{}
		for _, c := range r.clients {
			c.stride, guesses[c] = 1.02, map[peer.Tick]float64{}
			c.afterFrame = func() { guesses[c][c.loop.World().Tick()] = c.x(c.avatar) }
		}
		var worst float64
		r.authority.afterStep = func() {
			for _, c := range r.clients {
				if guess, ok := guesses[c][r.authority.loop.World().Tick()]; ok {
					worst = max(worst, math.Abs(guess-r.authority.x(c.avatar)))
				}
			}
		}
		r.everyoneWalks()
		r.run(10 * time.Second)
		r.everyoneRests()

		// Left alone, the error would reach 12.
		if t.Logf("the worst error is %.2f steps", worst); worst == 0 || worst > 1 {
			t.Error("want some error, of under one step")
		}
		for _, c := range r.clients {
			r.wantEverywhere(c.avatar, r.authority.x(c.avatar))
			if drawn, _ := c.view.Get(c.avatar); drawn.X != c.x(c.avatar) || c.loop.Stats().Rollbacks < 10 {
				t.Errorf("drawn at %v, not %v, after %+v", drawn.X, c.x(c.avatar), c.loop.Stats())
			}
		}
	})
}
