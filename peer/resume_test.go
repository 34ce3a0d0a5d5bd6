package peer_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func (r room) load(save []byte, cfg peer.Config) *player {
	r.t.Helper()
	p := &player{}
	p.machine = r.Load(save, cfg, p.play)
	return p
}

// campaign is what must outlast each session.
type campaign struct {
	*rand.Rand
	t    *testing.T
	save []byte
	// world is as it was saved, at tick.
	world map[peer.Entity]described
	tick  peer.Tick
	// spawned has every id that was ever minted, with its maker.
	spawned map[peer.Entity]peer.PlayerID
	domains map[peer.PlayerID]peer.Domain
}

// session has some of five friends resume the campaign, play, and save it.
func (c *campaign) session() {
	r := newRoom(c.t, fmt.Sprintf("{seed: %d, network: {latency: 10ms..40ms, loss: 2%%}}", 1+c.IntN(1000)))
	var players []*player
	for i, friend := range c.Perm(5)[:1+c.IntN(4)] {
		cfg := peer.Config{Key: key(uint64(friend))}
		if i == 0 && c.save != nil {
			players = append(players, r.load(c.save, cfg))
		} else {
			players = append(players, r.join(cfg))
		}
	}
	r.Run(time.Second)
	r.Settle()
	for _, p := range players {
		c.checkResumed(p)
	}
	for range 40 {
		c.act(players[c.IntN(len(players))])
		r.Run(30 * time.Millisecond)
	}
	r.Settle()
	if len(players) > 1 && c.IntN(2) == 0 { // One has gone to bed, perhaps the host.
		early := c.IntN(len(players))
		players[early].machine.Leave()
		players = slices.Delete(players, early, early+1)
		r.Run(3 * time.Second)
	}
	saver := players[c.IntN(len(players))]
	c.save, c.world, c.tick = saved(c.t, saver.Peer), describe(saver.Peer), saver.Tick()
}

func (c *campaign) checkResumed(p *player) {
	equal(c.t, "the world", describe(p.Peer), c.world)
	if d, known := c.domains[p.Player()]; known && d != p.Domain() || p.Tick() < c.tick {
		c.t.Errorf("a player had domain %d at tick %d, and has %d at tick %d", d, c.tick, p.Domain(), p.Tick())
	}
	c.domains[p.Player()] = p.Domain()
	for e, was := range c.world {
		equal(c.t, "the maker", info(p.Peer, e).Player, c.spawned[e])
		if was.Info.Policy == peer.Pinned && c.spawned[e] == p.Player() && !p.Holds(e) {
			c.t.Errorf("%v has not come back to its player", e)
		}
	}
}

func (c *campaign) act(p *player) {
	all := append(slices.Collect(p.Entities()), 0)
	e, other := all[c.IntN(len(all))], all[c.IntN(len(all))]
	switch writable := p.Holds(e) || info(p.Peer, e).Policy == peer.Shared; {
	case !writable || c.IntN(4) == 0:
		e, err := p.Spawn(peer.Policy(c.IntN(4)), peer.DestroyOnLeave(false), peer.At(c.Float64(), 0), target.With(other))
		must(c.t, err)
		if _, used := c.spawned[e]; used {
			c.t.Fatalf("%v was minted again", e)
		}
		c.spawned[e] = p.Player()
	case c.IntN(2) == 0:
		must(c.t, p.Despawn(e))
	default:
		must(c.t, health.Set(p.Peer, e, c.IntN(100)), heading.Set(p.Peer, e, c.Float64()), target.Set(p.Peer, e, other))
	}
}

func TestACampaignIsTheSameUnderEachNewHost(t *testing.T) {
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := campaign{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, spawned: map[peer.Entity]peer.PlayerID{}, domains: map[peer.PlayerID]peer.Domain{}}
			for range 6 {
				c.session()
			}
		})
	}
}

func TestASaveOpenedOnItsLiveWorldYieldsAndKeepsWhatWasSpawnedSince(t *testing.T) {
	for name, loader := range map[string]uint64{"by a stranger": 9, "by the player who had hosted from it": 1} {
		t.Run(name, func(t *testing.T) {
			first := offline(t, peer.Config{Key: key(1)})
			boss, err := first.Spawn(peer.Kind("boss"), peer.ByRequest)
			must(t, err, second(first.Spawn(peer.Kind("tree"), peer.Shared, health.With(1))))
			save := saved(t, first)

			r := newRoom(t, steady)
			host, friend := r.load(save, peer.Config{Key: key(1)}), r.join(peer.Config{})
			tree, hut := ofKind(host.Peer, "tree")[0], r.spawn(host, peer.Kind("hut"), peer.ByRequest)
			room := setPhase(t, host.Peer, "live")
			must(t, host.Despawn(boss), health.Set(host.Peer, tree, 2))
			r.Settle()
			host.machine.Crash()
			r.Run(time.Minute) // The boss is forgotten by now.

			var cart, horse peer.Entity
			late := &player{}
			late.frame = func() {
				if cart == 0 {
					cart, _ = late.Spawn(peer.Kind("cart"), peer.ByRequest, target.With(tree))
					horse, _ = late.Spawn(peer.Kind("horse"), target.With(cart))
					setPhase(t, late.Peer, "stale")
				}
				for _, e := range ofKind(late.Peer, "cart") {
					must(t, health.Set(late.Peer, e, 1))
				}
			}
			late.machine = r.Load(save, peer.Config{Key: key(loader)}, late.play)
			r.Run(3 * time.Second)
			r.Settle()

			equal(t, "the cart first had the hut's id", cart == hut, loader == 1)
			now := map[peer.Entity]peer.Entity{cart: cart, horse: horse}
			for _, e := range late.saw(peer.Rebound) {
				now[e.Was] = e.Entity
			}
			equal(t, "the cart kept its id", now[cart] == cart, loader != 1)
			want := map[peer.Entity]string{room: peer.ScopeKind, tree: "tree", hut: "hut", now[cart]: "cart", now[horse]: "horse"}
			for _, p := range []*player{friend, late} {
				kinds := map[peer.Entity]string{}
				for e := range p.Entities() {
					kinds[e] = info(p.Peer, e).Kind
				}
				equal(t, "the world", kinds, want)
			}
			r.inPhase("live")
			everywhere(r, health, tree, 2)
			everywhere(r, target, now[cart], tree)
			everywhere(r, target, now[horse], now[cart])
			equal(t, "the cart was acquired anew", slices.Contains(late.story(now[cart]), "acquired"), false)
		})
	}
}

func TestASaveOpenedOnAnotherWorldBringsAllThatItHas(t *testing.T) {
	first := offline(t, peer.Config{Key: key(1)})
	village(t, first)
	r, a, _, _ := trio(t, peer.Config{})
	r.spawn(a, peer.Kind("well"))
	r.Run(20 * time.Second)
	late := &player{}
	late.frame = func() { late.frame, _ = nil, second(late.Spawn(peer.Kind("cart"))) }
	late.machine = r.Load(saved(t, first), peer.Config{Key: key(1)}, late.play)
	r.Run(3 * time.Second)
	r.Settle()
	for _, kind := range []string{"hero", "wolf", "key", "score", "well", "cart"} {
		equal(t, kind, []int{len(ofKind(a.Peer, kind)), len(ofKind(late.Peer, kind))}, []int{1, 1})
	}
}

func TestALoaderThatRestartsGetsBackWhatItLoadedAndWhatItSpawned(t *testing.T) {
	first := offline(t, peer.Config{Key: key(1)})
	village(t, first)
	r := newRoom(t, steady)
	host := r.load(saved(t, first), peer.Config{Key: key(1)})
	hero, pet := ofKind(host.Peer, "hero")[0], r.spawn(host, health.With(1))
	r.join(peer.Config{})
	r.Settle()
	host.machine.Restart()
	r.passes(hero, host)
	r.passes(pet, host)
	r.Run(time.Minute)
	everywhere(r, health, pet, 1)
	everywhere(r, health, hero, 100)
}

func TestAWorldOverOnePlayersQuotaIsLoadedPlayedAndJoined(t *testing.T) {
	r, blob := newRoom(t, "network: lan"), peer.NewComponent[[]byte]("blob").With(make([]byte, 250_000))
	players := []*player{r.join(peer.Config{}), r.join(peer.Config{})}
	for range 55 {
		for _, p := range players {
			must(t, second(p.Spawn(peer.Shared, blob)))
		}
		r.Run(200 * time.Millisecond)
	}
	r.Settle()

	next := newRoom(t, "network: lan")
	host := next.load(saved(t, players[1].Peer), peer.Config{})
	must(t, second(host.Spawn(blob)))
	guest := next.join(peer.Config{})
	next.Settle()
	equal(t, "entities", len(slices.Collect(guest.Entities())), 111)
	equal(t, "offences", guest.saw(peer.Misbehaved), nil)
}

func TestAnySaveOfAWorldYieldsToAHostThatIsPlayingItAlone(t *testing.T) {
	cfg := peer.Config{Key: key(1)}
	first := offline(t, cfg)
	boss, err := first.Spawn(peer.Kind("boss"), peer.ByRequest)
	must(t, err)
	older := saved(t, first)
	last := saved(t, load(t, older, cfg))
	for _, opened := range []string{"an older save", "the same save", "a save of this session"} {
		t.Run(opened, func(t *testing.T) {
			r := newRoom(t, steady)
			host := r.load(last, cfg)
			r.Run(2 * time.Second)
			save := map[string][]byte{"an older save": older, "the same save": last, "a save of this session": saved(t, host.Peer)}[opened]
			must(t, host.Despawn(boss))
			r.Run(time.Second)
			friend := r.load(save, peer.Config{Key: key(2)})
			r.Run(3 * time.Second)
			r.Settle()
			equal(t, "the host, and whether the boss lives", []any{friend.Host(), exists(host.Peer, boss)}, []any{host.Domain(), false})
		})
	}
}

func TestALoadersSpawnsOutliveItsCopyOfTheWorldEvenIfOthersHaveJoinedIt(t *testing.T) {
	r, host, _, _ := trio(t, peer.Config{})
	r.spawn(host, peer.Kind("tree"), peer.Shared)
	save := saved(t, host.Peer)
	r.Run(20 * time.Second)

	r.Do("signal: down")
	r.Do("signal: up")
	r.Do("{suspend: all, for: 10s}")
	loader := r.load(save, peer.Config{})
	must(t, second(loader.Spawn(peer.Kind("cart"), peer.ByRequest)))
	guest := r.join(peer.Config{})
	equal(t, "the guest's host", guest.Host(), loader.Domain())
	r.Run(15 * time.Second)
	r.Settle()
	for _, p := range r.Peers() {
		equal(t, "trees and carts", []int{len(ofKind(p, "tree")), len(ofKind(p, "cart"))}, []int{1, 1})
	}
}

func TestALoadersGroupsFallWholeWithItsCopyOfTheWorld(t *testing.T) {
	r, host, _, _ := trio(t, peer.Config{})
	chest := r.spawn(host, peer.ByRequest, gold.With(10))
	var purse, coin peer.Entity
	loader := &player{}
	loader.frame = func() {
		switch {
		case purse == 0:
			purse, _ = loader.Spawn(peer.Kind("purse"), gold.With(1))
		case coin == 0:
			must(t, take(loader, chest, purse, 7), loader.Atomically(func() (err error) {
				coin, err = loader.Spawn(peer.ByRequest, gold.With(5))
				return errors.Join(err, gold.Set(loader.Peer, purse, get(gold, loader, purse)-5))
			}))
		}
	}
	loader.machine = r.Load(saved(t, host.Peer), peer.Config{}, loader.play)
	r.Run(5 * time.Second)
	r.Settle()
	equal(t, "the gold", maps.Collect(gold.All(host.Peer)), map[peer.Entity]int{chest: 10, ofKind(host.Peer, "purse")[0]: 1})
}
