package peer_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

var familySeeds = flag.Int("family-seeds", 3, "how many seeds the random test of families plays")

func standsAt(p *peer.Peer, e peer.Entity) peer.Vec {
	at, _ := p.WorldPosition(e)
	return at
}

// caravan spawns a cart at 100 with a lamp on a pole, held by driver, and a passenger that rider holds.
func (r room) caravan(driver, rider *player, opts ...peer.SpawnOption) (cart, pole, lamp, passenger peer.Entity) {
	r.t.Helper()
	cart = r.spawn(driver, append(opts, peer.At(100, 0))...)
	pole = r.spawn(driver, peer.ChildOf(cart), peer.At(1, 0))
	lamp = r.spawn(driver, peer.ChildOf(pole), peer.At(0, 2))
	return cart, pole, lamp, r.spawn(rider, peer.ChildOf(cart), peer.At(-1, 0))
}

// asOne has each player check in every frame that it has all of a family or none, in one scope, and holds all of some parts or none.
func asOne(t *testing.T, players []*player, parts []peer.Entity, riders ...peer.Entity) {
	type state struct {
		Exists, Seen bool
		Scope        string
	}
	for _, p := range players {
		of := func(e peer.Entity) state { return state{exists(p.Peer, e), p.Sees(e), p.ScopeOf(e)} }
		p.frame = func() {
			for _, e := range slices.Concat(parts, riders) {
				if of(e) != of(parts[0]) || slices.Contains(parts, e) && p.Holds(e) != p.Holds(parts[0]) {
					t.Fatalf("domain %d has half a family: %+v and %+v", p.Domain(), info(p.Peer, e), info(p.Peer, parts[0]))
				}
			}
		}
	}
}

func TestAttachingAndDetachingLeaveAnEntityWhereItIs(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	cart, boat := r.spawn(a, peer.At(100, 0)), r.spawn(a, peer.At(0, 50))
	box := r.spawn(b, peer.At(101, 1))
	c.frame = func() { equal(t, "its place", standsAt(c.Peer, box), peer.Vec{X: 101, Y: 1}) }
	for _, step := range []struct {
		change func() error
		parent peer.Entity
		local  peer.Vec
	}{
		{func() error { return b.Attach(box, cart) }, cart, peer.Vec{X: 1, Y: 1}},
		{func() error { return b.Attach(box, boat) }, boat, peer.Vec{X: 101, Y: -49}},
		{func() error { return b.Detach(box) }, 0, peer.Vec{X: 101, Y: 1}},
	} {
		was := info(c.Peer, box).Parent
		forgetEvents(c)
		must(t, step.change())
		r.Run(time.Second)
		everywhere(r, peer.Position, box, step.local)
		equal(t, "its parent", info(c.Peer, box).Parent, step.parent)
		equal(t, "events", c.saw(peer.Reparented), []peer.Event{{Kind: peer.Reparented, Entity: box, Was: was}})
		equal(t, "the boat has it", slices.Contains(slices.Collect(c.Children(boat)), box), step.parent == boat)
	}
}

func TestAttachRefusesCyclesAndLargeFamilies(t *testing.T) {
	p := offline(t, peer.Config{})
	spawn := func(opts ...peer.SpawnOption) peer.Entity {
		e, err := p.Spawn(opts...)
		must(t, err)
		return e
	}
	chain := []peer.Entity{spawn()}
	for i := range peer.MaxFamilyDepth {
		chain = append(chain, spawn(peer.ChildOf(chain[i])))
	}
	fails(t, "to itself", p.Attach(chain[0], chain[0]), peer.ErrInvalid)
	fails(t, "to its descendant", p.Attach(chain[1], chain[5]), peer.ErrInvalid)
	fails(t, "to nothing", p.Attach(chain[1], 0), peer.ErrNoEntity)
	fails(t, "to a local entity", p.Attach(spawn(), spawn(peer.Local)), peer.ErrInvalid)
	fails(t, "one more below", second(p.Spawn(peer.ChildOf(chain[peer.MaxFamilyDepth]))), peer.ErrTooLarge)
	fails(t, "one more above", p.Attach(chain[0], spawn()), peer.ErrTooLarge)
	fails(t, "a child to another scope", p.Move(chain[1], "cave"), peer.ErrDenied)
	for range peer.MaxFamilySize - len(chain) {
		spawn(peer.ChildOf(chain[0]))
	}
	fails(t, "one more beside", p.Attach(spawn(), chain[1]), peer.ErrTooLarge)
	must(t, p.Attach(chain[5], chain[0])) // Within a full family.
	equal(t, "after the refusals", info(p, chain[1]).Parent, chain[0])
}

func TestFailedAtomicallyPutsAFamilyBack(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	cart, pole, lamp, passenger := r.caravan(a, b)
	fails(t, "the attempt", a.Atomically(func() error {
		must(t, a.Detach(lamp), a.Travel(cart, "cave", peer.Vec{}), a.Despawn(cart))
		equal(t, "the passenger exists", exists(a.Peer, passenger), false)
		return peer.ErrDenied
	}), peer.ErrDenied)
	forgetEvents(a, b)
	r.Run(time.Second)
	equal(t, "children", slices.Collect(a.Children(cart)), slices.Sorted(slices.Values([]peer.Entity{pole, passenger})))
	equal(t, "the lamp", standsAt(a.Peer, lamp), peer.Vec{X: 101, Y: 2})
	equal(t, "events", slices.Concat(a.events, b.events), nil)
}

func TestLateJoinerGetsAFamilyWhole(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	early := r.spawn(b, peer.At(90, 0)) // It comes before its parent in a snapshot.
	cart, pole, lamp, passenger := r.caravan(a, b)
	must(t, b.Attach(early, lamp))
	r.Run(time.Second)
	late := &player{}
	asOne(t, []*player{late}, []peer.Entity{cart, pole, lamp}, passenger, early)
	r.Join(peer.Config{}, late.play)
	equal(t, "its place", standsAt(late.Peer, early), peer.Vec{X: 90})
}

func TestFamilyTravelsGivesAndDespawnsAsOne(t *testing.T) {
	r := newRoom(t, rough)
	a, b, c := r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})
	for _, p := range []*player{a, b, c} {
		r.enter(p, "road")
	}
	cart, pole, lamp, passenger := r.caravan(a, b, peer.ByRequest, peer.In("road"))
	must(t, b.SetFocus(passenger, true))
	tag, err := c.Spawn(peer.Local, peer.ChildOf(passenger))
	must(t, err)
	asOne(t, []*player{a, b, c}, []peer.Entity{cart, pole, lamp}, passenger)
	forgetEvents(a, b, c)

	must(t, a.Travel(cart, "inn", peer.Vec{X: 5}))
	r.Run(2 * time.Second)
	equal(t, "the rider entered", b.saw(peer.Entered)[0].Scope, "inn")
	equal(t, "what the rider saw of the cart", b.story(cart), nil)
	equal(t, "the lamp", standsAt(b.Peer, lamp), peer.Vec{X: 6, Y: 2})
	equal(t, "what the other saw of the passenger", c.story(passenger), []string{"vanished"})
	equal(t, "it sees its own tag", c.Sees(tag), false)

	r.enter(c, "inn")
	must(t, a.Give(cart, c.Domain()))
	r.passes(lamp, c)
	must(t, c.Despawn(cart))
	c.frame()
	r.Run(time.Second)
	equal(t, "the passenger's story", c.story(passenger), []string{"vanished", "appeared", "despawned"})
	equal(t, "its holder's", b.story(passenger), []string{"despawned"})
	equal(t, "the tag exists", exists(c.Peer, tag), false)
}

func TestFamilyKeepsOneHolderThroughEveryHandoff(t *testing.T) {
	for name, c := range map[string]struct {
		policy peer.Policy
		cause  func(r room, holder, next *player, cart peer.Entity)
	}{
		"a request":       {peer.ByRequest, func(r room, _, next *player, cart peer.Entity) { must(t, r.await(next.Request(cart))) }},
		"a release":       {peer.ByRequest, func(_ room, holder, _ *player, cart peer.Entity) { must(t, holder.Release(cart)) }},
		"a stall":         {peer.ByRequest, func(_ room, holder, _ *player, _ peer.Entity) { holder.machine.Stall(time.Minute) }},
		"a leave":         {peer.ByRequest, func(_ room, holder, _ *player, _ peer.Entity) { holder.machine.Leave() }},
		"a crash":         {peer.ByRequest, func(_ room, holder, _ *player, _ peer.Entity) { holder.machine.Crash() }},
		"a nearer player": {peer.ByProximity, func(r room, _, next *player, _ peer.Entity) { r.avatar(next, 100) }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoom(t, rough)
			next, holder, rider := r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})
			cart, pole, lamp, passenger := r.caravan(holder, rider, c.policy)
			mixed := r.spawn(holder, peer.ChildOf(lamp), peer.ByProximity, peer.At(900, 0))
			asOne(t, []*player{next, holder, rider}, []peer.Entity{cart, pole, lamp, mixed}, passenger)
			c.cause(r, holder, next, cart)
			r.soon(func() bool { return next.Holds(mixed) })
			r.Run(time.Second)
			equal(t, "the rider holds its own", rider.Holds(passenger), true)
			equal(t, "its place", standsAt(next.Peer, passenger), peer.Vec{X: 99})
		})
	}
}

func TestRidersDieWithTheirVehicleButNotWithItsPlayer(t *testing.T) {
	for name, end := range map[string]func(driver *player, cart peer.Entity){
		"despawn":       func(driver *player, cart peer.Entity) { must(t, driver.Despawn(cart)) },
		"leave":         func(driver *player, _ peer.Entity) { driver.machine.Leave() },
		"movable leave": func(driver *player, _ peer.Entity) { driver.machine.Leave() },
		"crash":         func(driver *player, _ peer.Entity) { driver.machine.Crash() },
		"movable crash": func(driver *player, _ peer.Entity) { driver.machine.Crash() },
	} {
		t.Run(name, func(t *testing.T) {
			r, a, driver, rider := trio(t, peer.Config{})
			policy := peer.Pinned
			if strings.HasPrefix(name, "movable") {
				policy = peer.ByRequest
			}
			cart, pole, _, passenger := r.caravan(driver, rider, policy, peer.DestroyOnLeave(true))
			cargo := r.spawn(driver, peer.ChildOf(pole), peer.ByRequest, peer.At(0, 0))
			must(t, peer.Position.Set(driver.Peer, cart, peer.Vec{X: 200}))
			r.Run(time.Second)
			forgetEvents(a, rider)
			end(driver, cart)
			r.Run(8 * time.Second)
			for _, p := range []*player{a, rider} {
				equal(t, "the cart's parts exist", exists(p.Peer, cart) || exists(p.Peer, pole), false)
				if name == "despawn" {
					equal(t, "its story", p.story(passenger), []string{"despawned"})
					equal(t, "the cargo exists", exists(p.Peer, cargo), false)
					continue
				}
				equal(t, "its story", p.story(passenger), []string{"reparented"})
				equal(t, "its place", get(peer.Position, p, passenger), peer.Vec{X: 199})
				equal(t, "the cargo's", get(peer.Position, p, cargo), peer.Vec{X: 201})
			}
		})
	}
}

func TestTwoWhoAttachToEachOtherAtOnceEndInOneFamily(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	x, y := r.spawn(a, peer.At(10, 0)), r.spawn(b, peer.At(20, 0))
	hat := r.spawn(b, peer.ChildOf(y), peer.At(0, 1))
	must(t, a.Attach(x, hat), b.Attach(y, x))
	r.Run(2 * time.Second)
	for _, p := range r.Peers() {
		equal(t, "places", []peer.Vec{standsAt(p, x), standsAt(p, y), standsAt(p, hat)}, []peer.Vec{{X: 10}, {X: 20}, {X: 20, Y: 1}})
		equal(t, "parents", []peer.Entity{info(p, x).Parent, info(p, y).Parent}, []peer.Entity{info(a.Peer, x).Parent, info(a.Peer, y).Parent})
		equal(t, "one is the root", (info(p, x).Parent == 0) != (info(p, y).Parent == 0), true)
	}
}

func TestScarceChildIsPutDownWhenItsParentDies(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	cart := r.spawn(a, peer.At(100, 0))
	var gems []peer.Entity
	for _, p := range []*player{a, b} {
		var gem peer.Entity
		must(t, r.await(p.Confirm(func() (err error) {
			gem, err = p.Spawn(peer.ByRequest, peer.At(101, 0))
			return err
		})))
		r.soon(func() bool { return p.Holds(gem) })
		must(t, p.Attach(gem, cart))
		gems = append(gems, gem)
	}
	r.Run(time.Second)
	forgetEvents(a, b)
	must(t, a.Despawn(cart))
	r.Run(time.Second)
	for _, gem := range gems {
		everywhere(r, peer.Position, gem, peer.Vec{X: 101})
	}
	equal(t, "despawned", slices.Concat(a.saw(peer.Despawned), b.saw(peer.Despawned)), []peer.Event{{Kind: peer.Despawned, Entity: cart}})
}

func TestFamilyComesBackFromASave(t *testing.T) {
	p := offline(t, peer.Config{})
	cart, err := p.Spawn(peer.ByRequest, peer.In("road"), peer.At(100, 0))
	must(t, err, second(p.Spawn(peer.Kind("lamp"), peer.ChildOf(cart), peer.At(1, 2))), p.Move(cart, "inn"))
	loaded := load(t, saved(t, p), peer.Config{})
	lamp := ofKind(loaded, "lamp")[0]
	equal(t, "its place", []any{info(loaded, lamp).Parent, loaded.ScopeOf(lamp), standsAt(loaded, lamp)}, []any{cart, "inn", peer.Vec{X: 101, Y: 2}})
}

// Four players rearrange the world at random, through a split and a crash. Afterwards all have the same families, each whole.
func TestFamiliesSettleAlikeAfterRandomPlayAndFaults(t *testing.T) {
	for seed := range uint64(*familySeeds) {
		r := newRoom(t, fmt.Sprintf("{seed: %d, network: {latency: 10ms..60ms, jitter: 20ms, loss: 3%%}}", seed+1))
		rng := rand.New(rand.NewPCG(seed, 0))
		var players []*player
		for range 4 {
			players = append(players, r.join(peer.Config{}))
		}
		for _, p := range players {
			p.frame = func() {
				all := append(slices.Collect(p.Entities()), 0)
				e, other := all[rng.IntN(len(all))], all[rng.IntN(len(all))]
				// Many of these are refused, which changes nothing.
				switch rng.IntN(60) {
				case 0:
					_, _ = p.Spawn(peer.Policy(rng.IntN(4)), peer.At(rng.Float64(), 0))
				case 1, 2, 3, 4, 5:
					_ = p.Attach(e, other)
				case 6:
					_ = p.Detach(e)
				case 7:
					_ = p.Give(e, players[rng.IntN(4)].Domain())
				case 8:
					_ = p.Move(e, []string{"", "cave"}[rng.IntN(2)])
				case 9:
					if rng.IntN(3) == 0 {
						_ = p.Despawn(e)
					}
				}
			}
		}
		r.Run(4 * time.Second)
		r.Isolate(players[rng.IntN(4)].machine)
		r.Run(time.Duration(1+rng.IntN(7)) * time.Second)
		r.Heal()
		r.Run(4 * time.Second)
		players[rng.IntN(4)].machine.Crash()
		r.Run(time.Second)
		for _, p := range players {
			p.frame = nil
		}
		r.Run(15 * time.Second)

		describe := func(p *peer.Peer) (lines []string) {
			for e := range p.Entities() {
				i := info(p, e)
				at, placed := p.WorldPosition(e)
				if !placed && i.Kind != peer.ScopeKind {
					t.Errorf("seed %d: domain %d has %v with no root: %+v", seed, p.Domain(), e, i)
				}
				lines = append(lines, fmt.Sprint(e, i.Parent, i.Holder, i.Scope, at))
			}
			return lines
		}
		for _, p := range r.Peers()[1:] {
			equal(t, fmt.Sprint("seed ", seed), describe(p), describe(r.Peers()[0]))
		}
	}
}
