package peer_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestABallPassedToTheNearerPlayerNeverMovesBackwards(t *testing.T) {
	r := newRoom(t, rough)
	var players []*player
	for i := range 4 {
		players = append(players, r.join(peer.Config{}))
		r.avatar(players[i], float64(150*i))
	}
	ball := r.spawn(players[0], peer.ByProximity, peer.At(0, 0))
	steps := 0
	for _, p := range players {
		var last float64
		p.frame = func() {
			at := get(peer.Position, p, ball)
			if at.X < last {
				t.Fatalf("on domain %d the ball went back from %v to %v", p.Domain(), last, at.X)
			}
			if p.Holds(ball) && at.X < 500 {
				at.X, steps = at.X+1, steps+1
				must(t, peer.Position.Set(p.Peer, ball, at))
			}
			last = at.X
		}
	}
	r.soon(func() bool { return get(peer.Position, players[0], ball).X == 500 })
	equal(t, "steps taken to go 500", steps, 500)
	equal(t, "the first holder's events", players[0].story(ball), []string{"lost"})
	equal(t, "the second's", players[1].story(ball), []string{"spawned", "acquired", "lost"})
	equal(t, "the last's", players[3].story(ball), []string{"spawned", "acquired"})
}

func TestAChallengerMustBeClearlyNearerAndWaitASecond(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	holder, challenger := r.avatar(a, 100), r.avatar(b, -86)
	npc := r.spawn(a, peer.ByProximity, peer.At(0, 0))
	r.Run(3 * time.Second)
	equal(t, "held against a player 14% nearer", a.Holds(npc), true)

	must(t, peer.Position.Set(b.Peer, challenger, peer.Vec{X: -84}))
	r.soon(func() bool { return b.Holds(npc) })
	since := r.Now()
	must(t, peer.Position.Set(a.Peer, holder, peer.Vec{X: 1}))
	r.passes(npc, a)
	if kept := r.Now() - since; kept < 900*time.Millisecond || kept > 1500*time.Millisecond {
		t.Errorf("the lease came back after %v, want about a second", kept)
	}
}

func TestDistanceIsIn3DOrTheGamesOwn(t *testing.T) {
	for name, c := range map[string]struct {
		distance func(entity, player peer.Vec) float64
		nearest  int
	}{
		"straight line":  {nil, 1},
		"height is free": {func(e, p peer.Vec) float64 { return math.Hypot(e.X-p.X, e.Y-p.Y) }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r, a, b, above := trio(t, peer.Config{Distance: c.distance})
			r.avatar(a, 90)
			r.avatar(b, 20)
			r.spawn(above, peer.Focus, peer.Position.With(peer.Vec{X: 1, Z: 50}))
			npc := r.spawn(a, peer.ByProximity, peer.At(0, 0))
			r.Run(3 * time.Second)
			equal(t, "holder", info(a.Peer, npc).Holder, []*player{a, b, above}[c.nearest].Domain())
		})
	}
}

func TestMaxHeldCapsWhatAPeerTakes(t *testing.T) {
	r := newRoom(t, steady)
	a, weak, c := r.join(peer.Config{}), r.join(peer.Config{MaxHeld: 3}), r.join(peer.Config{})
	r.avatar(a, 500)
	r.avatar(c, -500)
	r.avatar(weak, 0)
	for range 5 {
		must(t, second(a.Spawn(peer.ByProximity, peer.At(1, 0), health.With(1))), second(c.Spawn(peer.ByProximity, peer.At(-1, 0), health.With(1))))
	}
	r.Run(4 * time.Second)
	forgetEvents(weak)
	r.Run(3 * time.Second)
	equal(t, "held besides its avatar", len(slices.Collect(weak.Held()))-1, 3)
	equal(t, "later handoffs", weak.saw(peer.Acquired, peer.Lost), nil)
}

func TestTheFallbacksForAnEntityThatNobodyIsNear(t *testing.T) {
	for name, c := range map[string]struct {
		fallback       peer.Fallback
		toHost, asleep bool
	}{"stay put": {peer.StayPut, false, false}, "to host": {peer.ToHost, true, false}, "sleep": {peer.Sleep, false, true}} {
		t.Run(name, func(t *testing.T) {
			r, host, b, visitor := trio(t, peer.Config{Range: 50, Fallback: c.fallback})
			r.avatar(host, 900)
			leaver, comer := r.avatar(b, 10), r.avatar(visitor, 200)
			npc := r.spawn(b, peer.ByProximity, peer.At(0, 0))
			must(t, peer.Position.Set(b.Peer, leaver, peer.Vec{X: 500}))
			r.Run(3 * time.Second)
			holder := b
			if c.toHost {
				holder = host
			}
			equal(t, "holder", info(visitor.Peer, npc).Holder, holder.Domain())
			equal(t, "asleep", info(visitor.Peer, npc).Asleep, c.asleep)
			equal(t, "simulated", slices.Contains(slices.Collect(holder.Held()), npc), !c.asleep)

			must(t, peer.Position.Set(visitor.Peer, comer, peer.Vec{X: 49}))
			r.passes(npc, visitor)
			equal(t, "simulated once a player is near", slices.Contains(slices.Collect(visitor.Held()), npc), true)
		})
	}
}

func TestALockedEntityIgnoresANearerPlayer(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	r.avatar(a, 100)
	r.avatar(b, 0)
	npc := r.spawn(a, peer.ByProximity, peer.At(0, 0))
	must(t, a.Lock(npc, true))
	r.Run(3 * time.Second)
	equal(t, "held while locked", a.Holds(npc), true)
	must(t, a.Lock(npc, false))
	r.passes(npc, b)
}

func TestWalkingOutOfRangeSlowsStreamsAndDespawnsNothing(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{InterestRadius: 100})
	walker := r.avatar(a, 0)
	r.avatar(b, 0)
	r.avatar(c, -5000)
	a.frame = func() {
		must(t, peer.Position.Set(a.Peer, walker, peer.Vec{X: get(peer.Position, a, walker).X + 0.5}))
	}
	updatesIn := func(d time.Duration) int {
		before := len(b.saw(peer.Changed))
		r.Run(d)
		return len(b.saw(peer.Changed)) - before
	}
	r.Run(time.Second)
	near := updatesIn(2 * time.Second)
	r.Run(3 * time.Second)
	if far := updatesIn(4 * time.Second); near < 36 || far < 3 || far > 6 {
		t.Errorf("%d updates in 2 s nearby, and %d in 4 s far off; want about 40 and 4", near, far)
	}
	a.frame = nil
	must(t, health.Set(a.Peer, walker, 1))
	r.Until(200*time.Millisecond, func() bool { return get(health, b, walker) == 1 })
	r.Settle()
	equal(t, "events", b.story(walker), []string{"spawned"})
}

func TestMinHoldSetsHowSoonALeaseCanMoveAgain(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{MinHold: 3 * time.Second})
	r.avatar(a, 100)
	r.avatar(b, 0)
	npc := r.spawn(a, peer.ByProximity, peer.At(0, 0))
	r.Run(2800 * time.Millisecond)
	equal(t, "held", a.Holds(npc), true)
	r.Until(500*time.Millisecond, func() bool { return b.Holds(npc) })
}
