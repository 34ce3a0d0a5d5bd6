package peer_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// furnish has a player spawn a chest in each scope that it opens.
func furnish(t *testing.T, p *player) {
	done := 0
	p.frame = func() {
		for _, e := range p.saw(peer.Opened)[done:] {
			done++
			must(t, second(p.Spawn(peer.Kind("chest"), peer.ByRequest, peer.In(e.Scope), label.With(e.Scope))))
		}
	}
}

func chests(p *player) (scopes []string) {
	for _, e := range ofKind(p.Peer, "chest") {
		scopes = append(scopes, get(label, p, e))
	}
	slices.Sort(scopes)
	return scopes
}

func scopeOf(t *testing.T, p *player, path string) peer.Entity {
	t.Helper()
	e, ok := p.Scope(path)
	if !ok {
		t.Fatalf("domain %d has no scope %q", p.Domain(), path)
	}
	return e
}

func TestTwoPlayersEnteringAnEmptyRoomAtOnceSpawnItsContentsOnce(t *testing.T) {
	r := newRoom(t, rough)
	host, a, b := r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})
	furnish(t, a)
	furnish(t, b)
	var want []string
	for i := range 5 {
		world := fmt.Sprint("world", i)
		want = append(want, world, world+"/cave")
		must(t, a.Enter(world+"/cave"), b.Enter(world+"/cave"))
		r.Run(1500 * time.Millisecond)
	}
	r.enter(a, "world0/cave") // It has been opened, and has stood empty since.
	r.Settle()
	equal(t, "chests", chests(host), want)
	equal(t, "times entered", []int{len(a.saw(peer.Entered)), len(b.saw(peer.Entered))}, []int{6, 5})
}

func TestAScopeAndItsStateAreInherited(t *testing.T) {
	r, host, first, next := trio(t, peer.Config{})
	last := r.join(peer.Config{})
	for _, p := range []*player{first, next, last} {
		r.enter(p, "world")
	}
	world := scopeOf(t, first, "world")
	must(t, label.Set(first.Peer, world, "raining"))
	fails(t, "a subscriber's write", label.Set(next.Peer, world, "dry"), peer.ErrNotHolder)
	item := r.spawn(last, peer.ByRequest, peer.In("world"))
	fails(t, "a request from outside", r.await(host.Request(item)), peer.ErrDenied)
	must(t, last.Release(item))
	r.passes(item, first)

	r.enter(first, "")
	r.passes(world, next)
	r.passes(item, next)
	next.machine.Crash()
	r.passes(world, last)
	r.passes(item, last)
	r.enter(last, "")
	r.passes(world, host)
	r.passes(item, host)
	everywhere(r, label, world, "raining")
}

func TestARoomsHolderTakesOverItsCreaturesAndGivesThemBack(t *testing.T) {
	r, _, keeper, visitor := trio(t, peer.Config{})
	r.enter(keeper, "world")
	r.enter(visitor, "world")
	bat := r.spawn(keeper, peer.ByProximity, peer.In("world/cave"), peer.At(0, 0), health.With(9))
	crow := r.spawn(keeper, peer.ByProximity, peer.In("world"), peer.At(0, 0))
	r.enter(visitor, "world/cave")
	r.passes(bat, visitor)
	equal(t, "the world's own creature", keeper.Holds(crow), true)
	must(t, keeper.Move(crow, "world/cave"))
	r.passes(crow, visitor)
	must(t, health.Set(visitor.Peer, bat, 4))
	r.enter(visitor, "world")
	r.passes(bat, keeper)
	r.passes(crow, keeper)
	everywhere(r, health, bat, 4)
	equal(t, "events", keeper.story(bat), []string{"lost", "acquired"})
}

func TestLeavingViewIsNotADespawn(t *testing.T) {
	r, _, a, b := trio(t, peer.Config{})
	r.enter(a, "north")
	r.enter(b, "north")
	wolf := r.spawn(a, peer.In("north"), health.With(1))
	r.enter(b, "south")
	must(t, health.Set(a.Peer, wolf, 2))
	r.Settle()
	equal(t, "out of view", []any{len(b.saw(peer.Changed)), get(health, b, wolf)}, []any{0, 2})
	for _, step := range []func() error{
		func() error { return b.Subscribe("north", true) },
		func() error { return b.Subscribe("north", false) },
		func() error { return a.Move(wolf, "south") },
		func() error { return a.Move(wolf, "north") },
		func() error { return a.Move(wolf, "") },
	} {
		must(t, step())
		r.Settle()
	}
	equal(t, "events", b.story(wolf), []string{"spawned", "vanished", "appeared", "vanished", "appeared", "vanished", "appeared"})
	i := slices.IndexFunc(a.Members(), func(m peer.Member) bool { return m.Domain == b.Domain() })
	equal(t, "where the other is", a.Members()[i].Scope, "south")
}

func TestAWorldGetsTheAbstractStateAndARoomThePhysicsToo(t *testing.T) {
	r, inWorld, mover, inRoom := trio(t, peer.Config{})
	limbs := peer.NewComponent[int]("limbs", peer.Physics)
	r.enter(inWorld, "world")
	r.enter(mover, "world/cave")
	r.enter(inRoom, "world/cave")
	e := r.spawn(mover, peer.In("world/cave"), heading.With(0), limbs.With(0))
	mover.frame = func() {
		must(t, heading.Set(mover.Peer, e, float64(mover.Tick())), limbs.Set(mover.Peer, e, int(mover.Tick())))
	}
	r.Run(4 * time.Second)
	updates := func(p *player, name string) int {
		return len(slices.DeleteFunc(p.saw(peer.Changed), func(e peer.Event) bool { return !slices.Contains(e.Components, name) }))
	}
	if abstract, physics := updates(inRoom, "heading"), updates(inRoom, "limbs"); abstract < 70 || physics < 70 {
		t.Errorf("the room got %d and %d updates in 4 s, want about 80 of each", abstract, physics)
	}
	if abstract, physics := updates(inWorld, "heading"), updates(inWorld, "limbs"); abstract < 3 || abstract > 6 || physics != 0 {
		t.Errorf("the world got %d abstract and %d physics updates in 4 s, want about 4 and none", abstract, physics)
	}
}

func TestAScopeOpenedOnBothSidesOfAPartitionIsOneScopeWithBothContents(t *testing.T) {
	r, a, _, lone := trio(t, peer.Config{})
	furnish(t, a)
	furnish(t, lone)
	r.Isolate(lone.machine)
	r.enter(a, "cave")
	r.enter(lone, "cave")
	cave := scopeOf(t, a, "cave")
	r.Settle()
	r.soon(func() bool { return len(ofKind(a.Peer, peer.ScopeKind)) == 1 })
	equal(t, "the scope", scopeOf(t, lone, "cave"), cave)
	equal(t, "chests", chests(a), []string{"cave", "cave"})
}

func TestBadScopePaths(t *testing.T) {
	p := offline(t, peer.Config{})
	for _, path := range []string{"/a", "a/", "a//b", "a\n"} {
		fails(t, "enter "+path, p.Enter(path), peer.ErrInvalid)
		fails(t, "subscribe to "+path, p.Subscribe(path, true), peer.ErrInvalid)
		fails(t, "spawn in "+path, second(p.Spawn(peer.In(path))), peer.ErrInvalid)
	}
}

func TestScopeCannotBeDespawned(t *testing.T) {
	r, a, _, _ := trio(t, peer.Config{})
	r.enter(a, "cave")
	cave, _ := a.Scope("cave")
	fails(t, "despawn", a.Despawn(cave), peer.ErrDenied)
	fails(t, "attach", a.Attach(cave, r.spawn(a)), peer.ErrDenied)
}

func TestTravelIsWholeOrNothing(t *testing.T) {
	r := newRoom(t, rough)
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	must(t, b.Subscribe("hall", true), b.Subscribe("cave", true))
	r.enter(a, "hall")
	avatar := r.spawn(a, peer.In("hall"), peer.At(1, 0))
	places := map[string]peer.Vec{"hall": {X: 1}, "cave": {X: 70}}
	b.frame = func() { equal(t, "its place", standsAt(b.Peer, avatar), places[b.ScopeOf(avatar)]) }

	fails(t, "to no place", a.Travel(avatar, "cave", peer.Vec{X: math.NaN()}), peer.ErrInvalid)
	fails(t, "with another's", b.Travel(avatar, "cave", peer.Vec{}), peer.ErrNotHolder)
	forgetEvents(a, b)
	r.Run(time.Second)
	equal(t, "after the refusals", slices.Concat(a.saw(peer.Entered), b.saw(peer.Entered)), nil)

	for _, scope := range []string{"cave", "hall", "cave"} {
		forgetEvents(a)
		must(t, a.Travel(avatar, scope, places[scope]))
		r.Run(time.Second)
		equal(t, "its scope", b.ScopeOf(avatar), scope)
		equal(t, "the player's", a.saw(peer.Entered)[0].Scope, scope)
		equal(t, "what it saw of its avatar", a.story(avatar), nil)
	}
}

func TestEmptyScopeSleeps(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{SleepEmptyScopes: true})
	r.enter(b, "world/cave")
	bat := r.spawn(b, peer.In("world/cave"), peer.ByProximity)
	wing, sky, sun := r.spawn(b, peer.ChildOf(bat)), r.spawn(a, peer.In("world")), r.spawn(a)
	want := func(when string, awake ...peer.Entity) {
		t.Helper()
		r.Run(time.Second)
		for _, e := range []peer.Entity{bat, wing, sky, sun} {
			simulated := slices.ContainsFunc(r.Peers(), func(p *peer.Peer) bool { return slices.Contains(slices.Collect(p.Held()), e) })
			if want := slices.Contains(awake, e); simulated != want || info(c.Peer, e).Asleep == want {
				t.Errorf("%s, %v is simulated: %t, and is %+v", when, e, simulated, info(c.Peer, e))
			}
		}
	}
	want("with a player in the cave", bat, wing, sky, sun)
	r.enter(b, "world/village")
	want("with one next door", sky, sun)
	must(t, c.Subscribe("world/cave", true))
	r.enter(b, "")
	want("with one watching the cave", bat, wing, sun)
	c.machine.Crash()
	c = b
	r.Run(3 * time.Second)
	want("with nobody", sun)
}

func TestClearEmptiesAScopeAtOnceWhoeverHoldsWhatIsInIt(t *testing.T) {
	r := newRoom(t, rough)
	host, b, c, stalled := r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})
	for _, p := range []*player{b, c, stalled} {
		r.enter(p, "match/arena")
	}
	in := peer.In("match/arena")
	cart := r.spawn(b, in, peer.ByRequest)
	must(t, b.Lock(cart, true))
	doomed := []peer.Entity{cart, r.spawn(c, peer.ChildOf(cart)), r.spawn(c, in, peer.Shared), r.spawn(stalled, in), r.spawn(host, peer.In("match"))}
	spared := []peer.Entity{r.spawn(b), r.spawn(c, peer.In("matchbox"))}
	arena, _ := b.Scope("match/arena")
	must(t, health.Set(b.Peer, arena, 3))
	stalled.machine.Stall(4 * time.Second)
	fails(t, "by a guest", b.Clear("match").Err(), peer.ErrDenied)
	fails(t, "the root", host.Clear("").Err(), peer.ErrInvalid)

	for round := range 2 {
		forgetEvents(host, b, c, stalled)
		for _, p := range []*player{host, b, c, stalled} {
			p.frame = func() {
				for _, e := range doomed {
					if exists(p.Peer, e) != exists(p.Peer, doomed[0]) {
						t.Fatalf("domain %d has a part of what was cleared", p.Domain())
					}
				}
				if p == c && len(c.saw(peer.Cleared)) == 0 { // It fires to the last.
					must(t, second(c.Spawn(in, peer.Kind("bullet"))))
				}
			}
		}
		must(t, r.await(host.Clear("match")))
		r.Run(5 * time.Second)
		for _, p := range []*player{host, b, c, stalled} {
			equal(t, "what is left", slices.DeleteFunc(slices.Collect(p.Entities()), func(e peer.Entity) bool { return info(p.Peer, e).Kind == peer.ScopeKind }),
				slices.Sorted(slices.Values(spared)))
			equal(t, "the scopes that it heard were cleared", len(p.saw(peer.Cleared)), 2)
			equal(t, "the scope's own state", get(health, p, arena), 0)
		}
		if opened := slices.Concat(b.saw(peer.Opened), c.saw(peer.Opened), stalled.saw(peer.Opened)); len(opened) != 2 {
			t.Errorf("in round %d the two scopes were opened by %v", round, opened)
		}
	}
}

func TestSupervisorCannotFakeAClear(t *testing.T) {
	r, _, b, c := trio(t, peer.Config{})
	r.enter(b, "cave")
	r.enter(c, "cave")
	mine := r.spawn(c, peer.In("cave"))
	cave, _ := b.Scope("cave")
	for _, round := range []uint32{1, 2, 1000} {
		must(t, b.ForgeRound(cave, round))
		r.Run(500 * time.Millisecond)
	}
	equal(t, "events", c.saw(peer.Cleared), nil)
	equal(t, "its entity exists", exists(c.Peer, mine), true)
}
