package predict_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

func TestCorrectionWithTheHistoryFull(t *testing.T) {
	for _, c := range []struct {
		name      string
		history   int
		roundTrip time.Duration
		snaps     bool
	}{
		{"within it, it rolls back", 64, 150 * ms, false},
		{"beyond it, it snaps", 16, 400 * ms, true},
	} {
		for _, clients := range []int{2, 8} {
			t.Run(fmt.Sprint(c.name, " with ", clients), func(t *testing.T) {
				r := newServedRoom(t, clients, c.history)
				r.setRoundTrip(c.roundTrip)
				r.everyoneWalks()
				r.run(5 * time.Second)
				client := r.clients[0]
				before := client.loop.Stats()
				r.must(peer.Position.Set(r.authority.peer, client.avatar, peer.Vec{X: -1000}))
				r.run(time.Second)
				if x := client.x(client.avatar); x > -900 {
					t.Errorf("still at %v", x)
				}
				r.everyoneRests()
				r.wantEverywhere(client.avatar, r.authority.x(client.avatar))
				got := client.loop.Stats()
				if snapped := got.Snaps > before.Snaps; snapped != c.snaps || !snapped && got.Rollbacks == before.Rollbacks || got.Deepest > c.history {
					t.Errorf("went from %+v to %+v", before, got)
				}
			})
		}
	}
}

func TestPredictedDespawnAndInsertAreUndone(t *testing.T) {
	for _, refuse := range []bool{false, true} {
		r := newServedRoom(t, 2, 0)
		r.authority.refuse = refuse
		crate := r.spawn(r.authority, peer.At(5, 0))
		r.run(2 * time.Second)

		c := r.clients[0]
		want := func(taken bool) {
			t.Helper()
			if _, has := laden.Get(c.loop.World(), c.avatar); has != taken || c.loop.World().Exists(crate) == taken {
				t.Errorf("refused %v: laden is %v, want %v and the crate the other way", refuse, has, taken)
			}
		}
		c.once(c.avatar, move{Take: crate})
		r.run(3 * frame)
		want(true)
		if !refuse {
			c.afterFrame = func() { want(true) }
		}
		r.run(time.Second)
		want(!refuse)
	}
}

// Three peers push a crate, which passes from hand to hand. None knows of the
// others' pushes, so all keep rolling back.
func TestRollbackWhileTheLeaseMoves(t *testing.T) {
	r := newPeerRoom(t, 3)
	crate := r.spawn(r.clients[0], peer.At(0, 0), peer.ByRequest)
	r.run(time.Second)
	for _, c := range r.clients {
		c.input = func(send func(peer.Entity, move)) { send(crate, move{}) }
	}
	r.run(2 * time.Second)

	pushes, published, jump := 0, 0.0, 0.0
	for _, c := range r.clients {
		c.input = func(send func(peer.Entity, move)) { pushes++; send(crate, move{DX: 1}) }
		drawn := 0.0
		c.afterFrame = func() {
			at, _ := c.view.Get(crate)
			jump, drawn = max(jump, math.Abs(at.X-drawn)), at.X
			if at, _ := peer.Position.Get(c.peer, crate); c.peer.Holds(crate) {
				if at.X < published {
					t.Errorf("the crate went back from %v to %v", published, at.X)
				}
				published = at.X
			}
		}
	}
	const handoffs = 9
	for i := range handoffs {
		r.run(time.Second)
		r.must(r.clients[i%3].peer.Give(crate, r.clients[(i+1)%3].peer.Domain()))
	}
	r.run(time.Second)
	r.everyoneRests()

	r.wantEverywhere(crate, published)
	t.Logf("%v of %d pushes counted in %d handoffs; the most drawn in a frame was %.1f", published, pushes, handoffs, jump)
	if published != float64(pushes) {
		t.Error("want each to count once")
	}
	if jump > 12 {
		t.Error("want no jump: it moves 3 in a frame")
	}
	for _, c := range r.clients {
		if s := c.loop.Stats(); s.Rollbacks < 50 || s.Snaps > 0 {
			t.Errorf("%+v", s)
		}
	}
}

func TestCommandsReachAnotherPeersEntityOnTheirTick(t *testing.T) {
	r := newPeerRoom(t, 2)
	a, b := r.clients[0], r.clients[1]
	crates := map[*player]peer.Entity{a: r.spawn(b, peer.At(0, 0)), b: r.spawn(a, peer.At(0, 0))}
	r.run(time.Second)
	for c, crate := range crates {
		c.input = func(send func(peer.Entity, move)) { send(crate, move{DX: 1}) }
	}
	r.run(2 * time.Second)
	settled := len(a.sent)
	r.run(5 * time.Second)
	r.everyoneRests()
	for _, cause := range a.sent[settled:] {
		if b.ran[cause] != cause.Tick {
			t.Errorf("%+v ran on tick %d", cause, b.ran[cause])
		}
	}
	r.wantEverywhere(crates[a], b.x(crates[a]))
}

func TestSimulatedEntityIsPublishedSeldomAndPredictedExactly(t *testing.T) {
	r := newServedRoom(t, 2, 0)
	for _, p := range r.players() {
		p.mode = func(peer.Entity) predict.Mode { return predict.Simulated }
	}
	const speed = 0.125
	e := r.spawn(r.authority, peer.At(0, 0), shotOf.With(shot{Speed: speed}))
	r.run(time.Second)
	values := map[peer.Vec]bool{}
	r.authority.afterFrame = func() {
		at, _ := peer.Position.Get(r.authority.peer, e)
		values[at] = true
	}
	r.run(5 * time.Second)
	if len(values) < 19 || len(values) > 21 {
		t.Errorf("published %d values in 5 s", len(values))
	}
	server, client := r.authority.loop.World(), r.clients[0].loop.World()
	actual, _ := position.Get(server, e)
	if got, _ := position.Get(client, e); got.Y != actual.Y+speed*float64(client.Tick()-server.Tick()) {
		t.Errorf("at %v on tick %d, but the authority has %v on %d", got.Y, client.Tick(), actual.Y, server.Tick())
	}
}

func TestViewShowsAHandoffWithNoJump(t *testing.T) {
	r := newPeerRoom(t, 3)
	height := peer.NewComponent[float64]("height", peer.Streamed)
	ball := r.spawn(r.clients[0], height.With(0), peer.ByRequest)
	slowest, fastest, leap := 1.0, 1.0, 0.0
	measuring := false
	for _, c := range r.clients {
		view := predict.NewView(height, predict.Style[float64]{Lerp: predict.Lerp[float64]})
		var last, lastRaw float64
		c.afterFrame = func() {
			if c.peer.Holds(ball) {
				r.must(height.Set(c.peer, ball, float64(c.peer.Tick())))
			}
			view.Update(c.peer)
			drawn, _ := view.Get(ball)
			raw, _ := height.Get(c.peer, ball)
			if measuring {
				slowest, fastest, leap = min(slowest, drawn-last), max(fastest, drawn-last), max(leap, raw-lastRaw)
			}
			last, lastRaw = drawn, raw
		}
	}
	r.run(3 * time.Second)
	measuring = true
	for i := range 6 {
		r.must(r.clients[i%3].peer.Give(ball, r.clients[(i+1)%3].peer.Domain()))
		r.run(2 * time.Second)
	}
	t.Logf("drawn at %.2f to %.2f of its speed, where the value itself leapt by %v", slowest, fastest, leap)
	if slowest < -0.5 || fastest > leap/3 {
		t.Error("want each leap spread over several frames")
	}
}
