package peer_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestEventsSayWhatComesIntoRangeAndLeavesIt(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{InterestRadius: 100, RangeEvents: true})
	me, wolf := r.avatar(a, 0), r.spawn(b, peer.At(500, 0))
	want := func(when string, inRange bool, story ...string) {
		t.Helper()
		forgetEvents(a)
		r.Run(2 * time.Second)
		equal(t, when, a.story(wolf), story)
		equal(t, when, a.InRange(wolf), inRange)
		equal(t, "its own avatar", a.story(me), nil)
	}
	move := func(x float64) { must(t, peer.Position.Set(b.Peer, wolf, peer.Vec{X: x})) }
	move(105)
	want("just outside", false)
	move(99)
	want("just inside", true, "approached")
	move(105)
	want("at the edge", true)
	must(t, peer.Position.Set(a.Peer, me, peer.Vec{X: -50}))
	want("walked away from", false, "receded")
	must(t, a.SetInterestRadius(200))
	want("with a wider radius", true, "approached")
	move(1000)
	want("far off", false, "receded")
	must(t, a.KeepNear(wolf, true))
	want("kept near", true, "approached")
	must(t, b.Move(wolf, "cave"))
	want("in another scope", false, "vanished", "receded")
}

func TestSteeringInterestRefusesWhatIsOutOfBounds(t *testing.T) {
	p := offline(t, peer.Config{})
	var all []peer.Entity
	for range peer.MaxKeptNear + 1 {
		e, err := p.Spawn(peer.Urgency(7))
		must(t, err)
		all = append(all, e)
	}
	for _, e := range all[1:] {
		must(t, p.KeepNear(e, true))
	}
	fails(t, "one more kept near", p.KeepNear(all[0], true), peer.ErrTooLarge)
	must(t, p.Despawn(all[1]), p.KeepNear(all[1], false), p.KeepNear(all[0], true))
	fails(t, "no urgency", p.SetUrgency(all[0], 0), peer.ErrInvalid)
	fails(t, "too much", p.SetUrgency(all[0], peer.MaxUrgency+1), peer.ErrInvalid)
	equal(t, "urgency", info(p, all[0]).Urgency, 7)
	fails(t, "a radius", p.SetInterestRadius(math.NaN()), peer.ErrInvalid)
}

func TestWhatIsKeptNearOrRidesBesideComesAtTheFullRate(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{InterestRadius: 100})
	me := r.avatar(a, 0)
	r.avatar(c, 0)
	friend := r.avatar(b, 5000)
	torch := r.spawn(b, peer.ChildOf(friend), peer.At(1, 0), heading.With(0))
	b.frame = func() { must(t, heading.Set(b.Peer, torch, float64(b.Tick()))) }
	fast := func(p *player) bool {
		r.Run(2 * time.Second)
		forgetEvents(p)
		r.Run(2 * time.Second)
		return len(p.saw(peer.Changed)) > 30
	}
	equal(t, "far off", fast(a), false)
	must(t, a.KeepNear(friend, true))
	equal(t, "kept near", fast(a), true)
	equal(t, "for another", fast(c), false)
	must(t, a.KeepNear(friend, false))
	equal(t, "let go", fast(a), false)
	must(t, a.Attach(me, friend), peer.Position.Set(a.Peer, me, peer.Vec{}))
	equal(t, "riding on it", fast(a), true)
}

func TestFocusDoesNotCountForAnHeir(t *testing.T) {
	for name, lose := range map[string]func(*player, peer.Entity){
		"leave":   func(p *player, _ peer.Entity) { p.machine.Leave() },
		"crash":   func(p *player, _ peer.Entity) { p.machine.Crash() },
		"stall":   func(p *player, _ peer.Entity) { p.machine.Stall(time.Minute) },
		"release": func(p *player, body peer.Entity) { must(t, p.Release(body)) },
	} {
		t.Run(name, func(t *testing.T) {
			r, host, near, owner := trio(t, peer.Config{})
			r.avatar(host, 0)
			r.avatar(near, 480)
			body, wolf := r.spawn(owner, peer.Focus, peer.At(500, 0), peer.ByRequest), r.spawn(owner, peer.At(499, 0), peer.ByProximity)
			lose(owner, body)
			r.Run(8 * time.Second)
			equal(t, "the host holds the body, and the nearest the wolf", host.Holds(body) && near.Holds(wolf), true)

			must(t, r.await(near.Request(body)), near.Give(body, host.Domain()))
			r.soon(func() bool { return host.Holds(wolf) })
		})
	}
}

func TestUrgentEntityGetsMoreOfAThinUplink(t *testing.T) {
	r := newRoom(t, steady)
	watcher, thin := r.join(peer.Config{}), r.join(peer.Config{Uplink: 8000})
	boss := r.spawn(thin, peer.ByRequest, peer.Urgency(10), heading.With(0))
	for range 300 {
		must(t, second(thin.Spawn(peer.ByRequest, heading.With(0))))
	}
	rng := rand.New(rand.NewPCG(1, 1))
	thin.frame = func() {
		for e := range thin.Held() {
			must(t, heading.Set(thin.Peer, e, rng.Float64()))
		}
	}
	r.Run(8 * time.Second)
	forgetEvents(watcher)
	r.Run(4 * time.Second)
	all := watcher.saw(peer.Changed)
	urgent := len(slices.DeleteFunc(slices.Clone(all), func(e peer.Event) bool { return e.Entity != boss }))
	if usual := float64(len(all)-urgent) / 300; usual == 0 || float64(urgent) < 3*usual {
		t.Errorf("the urgent entity came %d times, and the others %.1f each", urgent, usual)
	}
}
