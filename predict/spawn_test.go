package predict_test

import (
	"maps"
	"math"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// fire makes each client fire on one and the same tick, and returns their
// predicted shots, each with a sprite.
func (r *room) fire(clients ...*player) []peer.Entity {
	tick := clients[0].loop.World().Tick() + 5
	for _, c := range clients {
		c.input = func(send func(peer.Entity, move)) {
			if c.loop.World().Tick()+1 == tick {
				send(c.avatar, move{Fire: true})
			}
		}
	}
	r.run(10 * frame)
	var fired []peer.Entity
	for _, c := range clients {
		w := c.loop.World()
		g, _ := guns.Get(w, c.avatar)
		key, _ := w.Key(g.Last)
		want := predict.Key{Cause: predict.Cause{Tick: tick, Author: c.peer.Domain(), Entity: c.avatar}}
		if !w.Exists(g.Last) || g.Last.Domain() != peer.PredictedDomain || key != want {
			r.t.Fatalf("predicted %v under %+v, want %+v", g.Last, key, want)
		}
		sprite.Set(w, g.Last, "mine")
		fired = append(fired, g.Last)
	}
	return fired
}

// wantRebound checks that c's predicted shot has become the authority's.
func (r *room) wantRebound(c *player, provisional peer.Entity, want shot) {
	r.t.Helper()
	w := c.loop.World()
	actual, _ := gunOf.Get(r.authority.peer, c.avatar)
	if g, _ := guns.Get(w, c.avatar); g != actual || g.Last.Domain() != peer.AuthorityDomain || g.Fired != 1 {
		r.t.Errorf("the gun is %+v, and the authority's %+v", g, actual)
	}
	for _, e := range []peer.Entity{provisional, actual.Last} {
		s, _ := shots.Get(w, e)
		if name, _ := sprite.Get(w, e); s != want || name != "mine" {
			r.t.Errorf("%v is %+v with sprite %q, want %+v", e, s, name, want)
		}
	}
}

func (p *player) shotCount() int { return len(maps.Collect(shots.All(p.loop.World()))) }

func TestConfirmedSpawnIsReboundWithNoRollback(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		c := r.clients[0]
		before := c.loop.Stats()
		e := r.fire(c)[0]
		last := -1.0
		c.afterFrame = func() {
			g, _ := guns.Get(c.loop.World(), c.avatar)
			drawn, _ := c.view.Get(g.Last)
			if c.shotCount() != 1 || last >= 0 && math.Abs(drawn.Y-last-1) > 0.3 {
				t.Errorf("%d shots, drawn at %v after %v", c.shotCount(), drawn.Y, last)
			}
			last = drawn.Y
		}
		r.run(time.Second)
		r.wantRebound(c, e, shot{Shooter: c.avatar, Speed: 1})

		c.afterFrame = nil
		r.run(2 * time.Second)
		if got := c.loop.Stats(); got.Rollbacks != before.Rollbacks || got.Ghosts != 0 || c.shotCount() != 0 {
			t.Errorf("%d shots are left, after %+v", c.shotCount(), got)
		}
	})
}

func TestRefusedSpawnIsRemovedAsAGhost(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		r.authority.refuse = true
		c := r.clients[0]
		e := r.fire(c)[0]
		r.run(50 * frame)
		if g, _ := guns.Get(c.loop.World(), c.avatar); !c.loop.World().Exists(e) || g != (gun{}) {
			t.Errorf("before its time is up, the shot should be there and the gun, %+v, put back", g)
		}
		r.run(10 * frame)
		if c.shotCount() != 0 || c.loop.Stats().Ghosts != 1 {
			t.Errorf("%d shots are left, after %+v", c.shotCount(), c.loop.Stats())
		}
	})
}

func TestMismatchedSpawnIsOverwritten(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		r.authority.shotSpeed = 0.5
		c := r.clients[0]
		e := r.fire(c)[0]
		r.run(1500 * ms)
		r.wantRebound(c, e, shot{Shooter: c.avatar, Speed: 0.5})

		w := c.loop.World()
		key, _ := w.Key(e)
		if at, _ := position.Get(w, e); at.Y != 0.5*float64(w.Tick()-key.Tick) || c.shotCount() != 1 || c.loop.Stats().Ghosts != 0 {
			t.Errorf("%d shots, at %v after %d ticks, with %+v", c.shotCount(), at.Y, w.Tick()-key.Tick, c.loop.Stats())
		}
	})
}

func TestTwoClientsFireOnOneTick(t *testing.T) {
	withTwoAndEightClients(t, func(t *testing.T, r *room) {
		fired := r.fire(r.clients[:2]...)
		r.run(time.Second)
		for i, c := range r.clients[:2] {
			r.wantRebound(c, fired[i], shot{Shooter: c.avatar, Speed: 1})
			if c.shotCount() != 2 {
				t.Errorf("client %d has %d shots", i, c.shotCount())
			}
		}
	})
}

func TestEachPeerConfirmsItsOwnSpawns(t *testing.T) {
	r := newPeerRoom(t, 3)
	for _, c := range r.clients {
		c.once(c.avatar, move{Fire: true})
	}
	r.run(time.Second)
	for _, c := range r.clients {
		for _, other := range r.clients {
			g, _ := guns.Get(other.loop.World(), c.avatar)
			if s, _ := shots.Get(other.loop.World(), g.Last); g.Last.Domain() != c.peer.Domain() || s.Shooter != c.avatar || other.shotCount() != 3 {
				t.Errorf("%v sees %d shots, and %+v and %+v for %v", other.peer.Domain(), other.shotCount(), g, s, c.avatar)
			}
		}
	}
}
