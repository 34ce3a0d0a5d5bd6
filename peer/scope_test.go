package peer_test

import (
	"fmt"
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
