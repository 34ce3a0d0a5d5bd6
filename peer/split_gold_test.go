package peer_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

var (
	goldSeeds = flag.Int("gold", 24, "how many seeds the test of gold across splits runs")
	gold      = peer.NewComponent[int]("gold")
)

// miser moves gold between its purse and chests, drops some as coins and picks coins up. It ignores Voided.
type miser struct {
	random *rand.Rand
	busy   *bool
	purse  peer.Entity
	// hosts has when it was told of each new host.
	hosts []time.Duration
}

func (m *miser) frame(p *peer.Peer, events []peer.Event) {
	for _, e := range events {
		if e.Kind == peer.Rebound && e.Was == m.purse {
			m.purse = e.Entity
		}
		if e.Kind == peer.HostChanged {
			m.hosts = append(m.hosts, p.Time())
		}
	}
	if !*m.busy || m.random.IntN(12) > 0 || !p.Holds(m.purse) {
		return
	}
	things := slices.Concat(ofKind(p, "chest"), ofKind(p, "coin"))
	thing := things[m.random.IntN(len(things))]
	if !p.Holds(thing) {
		if m.random.IntN(3) == 0 {
			p.Request(thing)
		}
		return
	}
	_ = p.Atomically(func() error {
		mine, _ := gold.Get(p, m.purse)
		there, _ := gold.Get(p, thing)
		switch amount := m.random.IntN(21) - 10; {
		case info(p, thing).Kind == "coin":
			return errors.Join(p.Despawn(thing), gold.Set(p, m.purse, mine+there))
		case amount > 7:
			return errors.Join(second(p.Spawn(peer.Kind("coin"), peer.ByRequest, gold.With(amount))), gold.Set(p, m.purse, mine-amount))
		case amount < -8:
			return errors.Join(gold.Set(p, m.purse, mine+amount), gold.Set(p, thing, there-amount), p.Lock(thing, !info(p, thing).Locked))
		default:
			return errors.Join(gold.Set(p, m.purse, mine+amount), gold.Set(p, thing, there-amount))
		}
	})
}

func TestGoldIsConservedAcrossSplitsAndCrashes(t *testing.T) {
	for seed := range uint64(*goldSeeds) {
		t.Run(fmt.Sprint(seed+1), func(t *testing.T) {
			t.Parallel()
			playWithGold(t, seed+1)
		})
	}
}

func playWithGold(t *testing.T, seed uint64) {
	const chests, each = 6, 100
	random, busy := rand.New(rand.NewPCG(seed, 0)), false
	sim := netsim.New(t, fmt.Sprintf("seed: %d\nnetwork: %s", seed, []string{"broadband", "wifi"}[random.IntN(2)]))
	players := 2 + random.IntN(4)
	var misers []*miser
	for range players {
		m := &miser{random: rand.New(rand.NewPCG(random.Uint64(), 0)), busy: &busy}
		purse, err := sim.Join(peer.Config{}, m.frame).Peer().Spawn(peer.DestroyOnLeave(false), gold.With(each))
		must(t, err)
		m.purse, misers = purse, append(misers, m)
	}
	for range chests {
		must(t, second(sim.Peers()[random.IntN(players)].Spawn(peer.Kind("chest"), peer.ByRequest, gold.With(each))))
	}
	sim.Settle()
	busy = true

	alive := slices.Clone(sim.Players())
	lengths := []time.Duration{300 * time.Millisecond, 1500 * time.Millisecond, 4 * time.Second, 9 * time.Second, 30 * time.Second}
	run := func() { sim.Run(time.Duration((0.5 + random.Float64()) * float64(lengths[random.IntN(len(lengths))]))) }
	for range 2 + random.IntN(5) {
		random.Shuffle(len(alive), func(i, j int) { alive[i], alive[j] = alive[j], alive[i] })
		switch fault := random.IntN(10); {
		case len(alive) < 2:
		case fault < 5:
			side := alive[:1+random.IntN(len(alive)-1)]
			t.Logf("%v: isolate %v", sim.Now(), numbers(side))
			sim.Isolate(side...)
		case fault < 6:
			t.Logf("%v: crash %v", sim.Now(), numbers(alive[:1]))
			alive[0].Crash()
			alive = alive[1:]
		case fault < 7:
			t.Logf("%v: suspend %v", sim.Now(), numbers(alive[:1]))
			alive[0].Suspend(lengths[random.IntN(len(lengths))])
		default:
			t.Logf("%v: heal", sim.Now())
			sim.Heal()
		}
		run()
	}
	t.Logf("%v: heal", sim.Now())
	sim.Heal()
	run()
	busy = false
	sim.Run(5 * time.Second)
	sim.Settle()
	sim.Run(5 * time.Second)
	for _, player := range alive {
		total := 0
		for _, n := range gold.All(player.Peer()) {
			total += n
		}
		if want := (players + chests) * each; total != want {
			t.Fatalf("player %d of %d sees %d gold, want %d", player.Number(), players, total, want)
		}
	}
	const flaps = 6
	for i, m := range misers {
		for j := flaps; j < len(m.hosts); j++ {
			if took := m.hosts[j] - m.hosts[j-flaps]; took < 3*time.Second {
				t.Fatalf("player %d saw the host change %d times in %v", i, flaps, took)
			}
		}
	}
}

func numbers(players []*netsim.Player) (list []int) {
	for _, p := range players {
		list = append(list, p.Number())
	}
	return list
}
