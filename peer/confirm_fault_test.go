package peer_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestARoomOfTwoGoesOnAfterEitherCrashes(t *testing.T) {
	for crashes := range 2 {
		t.Run(fmt.Sprint(crashes), func(t *testing.T) {
			r, all := party(t, 2, peer.Config{})
			victim, survivor := all[crashes], all[1-crashes]
			chest := r.mint(victim, peer.Shared)
			// The victim is told yes, and crashes before the survivor can hear that it was.
			call := victim.deposit(chest, 1)
			for !call.Done() {
				r.Run(time.Millisecond)
			}
			must(t, call.Err())
			victim.machine.Crash()
			r.Run(2 * time.Second)
			other := r.mint(survivor, coins.With(2))
			everywhere(r, coins, chest, 1)
			everywhere(r, coins, other, 2)
			equal(t, "rollbacks", len(survivor.saw(peer.RolledBack)), 0)
		})
	}
}

func TestARoomThatShrinksKeepsItsQuorum(t *testing.T) {
	r, all := party(t, 6, peer.Config{AloneAfter: -1})
	last := all[5]
	chest := r.mint(last, peer.Shared)
	for i, p := range all[:5] {
		if i%2 == 0 {
			p.machine.Leave()
		} else {
			p.machine.Crash()
		}
		must(t, r.decide(last.deposit(chest, 1)))
		r.Run(6 * time.Second)
	}
	everywhere(r, coins, chest, 5)
}

func TestAMinorityFailsByNameUntilItGoesOnAlone(t *testing.T) {
	for _, begun := range []bool{true, false} {
		t.Run(fmt.Sprint("the log has begun: ", begun), func(t *testing.T) {
			r, all := party(t, 5, peer.Config{})
			few, many := all[0], all[4]
			chest := r.spawn(few, peer.Shared)
			if begun {
				must(t, r.decide(few.deposit(chest, 0)))
			}
			r.Partition(machines(all[:2]...), machines(all[2:]...))
			r.Run(4 * time.Second)
			equal(t, "quorums", []bool{few.HasQuorum(), many.HasQuorum()}, []bool{false, true})
			fails(t, "the minority", r.await(few.deposit(chest, 1)), peer.ErrNoQuorum)
			must(t, r.await(many.deposit(chest, 100)))

			all[1].GoAlone()
			alone := all[1].deposit(chest, 1)
			r.Run(50 * time.Millisecond)
			equal(t, "pending", all[1].Stats().Confirming, 1)
			must(t, r.await(alone))
			equal(t, "pending", all[1].Stats().Confirming, 0)
			must(t, r.await(all[1].Confirm(func() error { return second(all[1].Spawn(peer.Keyed("boss"), peer.Kind("boss"))) })))

			r.Heal()
			r.Run(20 * time.Second)
			everywhere(r, coins, chest, 100)
			fails(t, "the call that had succeeded", alone.Err(), peer.ErrRolledBack)
			for i, p := range all {
				equal(t, "is told of a rollback", len(p.saw(peer.RolledBack)) == 1, i < 2)
				equal(t, "bosses", len(ofKind(p.Peer, "boss")), 0)
				equal(t, "the key is taken", isThere(p.Keyed("boss")), false)
			}
			must(t, r.await(few.deposit(chest, 1)))
		})
	}
}

func TestARollbackBringsBackWhatWasTaken(t *testing.T) {
	r, all := party(t, 3, peer.Config{AloneAfter: 2 * time.Second})
	loner := all[2]
	sword, bag := r.mint(all[0], peer.Shared, peer.Kind("sword"), health.With(1)), r.spawn(loner)
	r.Isolate(loner.machine)
	r.Run(3 * time.Second)
	must(t, r.decide(loner.take(sword, bag)))
	r.Run(70 * time.Second) // The loner has long since despawned the body.
	r.Heal()
	r.Run(50 * time.Second)
	equal(t, "the loner's bag", get(sack, loner, bag), nil)
	must(t, health.Set(loner.Peer, sword, 2))
	r.Run(time.Second)
	everywhere(r, health, sword, 2)
}

func TestTheLogThatKeptItsQuorumWinsThoughItsSideIsSmaller(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	chest := r.mint(all[0], peer.Shared)
	all = append(all, r.join(peer.Config{})) // A room of four keeps its committee of three.
	r.Partition(machines(all[0], all[3]), machines(all[1], all[2]))
	r.Run(5 * time.Second)
	all[0].GoAlone()
	must(t, r.await(all[0].deposit(chest, 1)), r.await(all[1].deposit(chest, 100)))
	r.Heal()
	r.Run(20 * time.Second)
	equal(t, "the host", all[1].Host(), all[0].Domain())
	everywhere(r, coins, chest, 100)
}

func TestACallThatWasSentWaitsForItsOutcome(t *testing.T) {
	r, all := party(t, 3, peer.Config{AloneAfter: -1})
	p := all[2]
	chest := r.mint(p, peer.Shared)
	call := p.deposit(chest, 1)
	r.Run(20 * time.Millisecond)
	r.Isolate(p.machine)
	r.Run(time.Minute)
	equal(t, "pending", call.Pending(), true)
	r.Heal()
	must(t, r.decide(call))
	r.Run(time.Second)
	everywhere(r, coins, chest, 1)
}

func TestARestartedGameLooksUpItsCall(t *testing.T) {
	outcomes := map[bool]int{}
	for _, crashAfter := range []time.Duration{0, 25 * time.Millisecond, 80 * time.Millisecond} {
		r, all := party(t, 3, peer.Config{})
		p := all[2]
		chest := r.mint(all[0], peer.Shared)
		pay := func() *peer.Call { return p.ConfirmAs("wages", func() error { return p.earn(chest, 5) }) }
		pay()
		r.Run(crashAfter)
		p.machine.Crash()
		p.machine.Restart()
		r.Run(100 * time.Millisecond)
		r.soon(p.machine.Ready)

		err := r.decide(p.Outcome("wages"))
		outcomes[err == nil]++
		if err != nil {
			fails(t, "a call that was lost", err, peer.ErrNotConfirmed)
			must(t, r.decide(pay()))
		}
		fails(t, "the same id again", r.decide(pay()), peer.ErrConflict)
		fails(t, "another player's id", r.decide(all[1].Outcome("wages")), peer.ErrNotConfirmed)
		everywhere(r, coins, chest, 5)
	}
	equal(t, "both outcomes were seen", len(outcomes), 2)
}

func TestALeaverLearnsItsOutcome(t *testing.T) {
	r, all := party(t, 2, peer.Config{AloneAfter: -1})
	chest := r.mint(all[0], peer.Shared)
	call := all[0].deposit(chest, 1)
	all[0].Leave()
	must(t, r.await(call))
	r.Run(3 * time.Second)
	must(t, r.await(all[1].deposit(chest, 1)))
	equal(t, "coins", get(coins, all[1], chest), 2)
}

func TestWritesToAScarceEntityWaitForItsBody(t *testing.T) {
	for _, spawnerCrashes := range []bool{false, true} {
		r, all := party(t, 3, peer.Config{})
		host, spawner := all[0], all[2]
		r.mint(host, peer.Shared)
		// The host leads, so it sees the boss before the spawner has been told yes and sent the body.
		var boss peer.Entity
		added := 0
		host.frame = func() {
			if e, spawned := host.Keyed("boss"); spawned && added < 20 {
				if added == 0 && spawnerCrashes {
					spawner.machine.Crash()
				}
				boss, added = e, added+1
				must(t, kills.Add(host.Peer, boss, 1), label.Set(host.Peer, boss, "angry"))
			}
		}
		spawner.Confirm(func() error { return second(spawner.Spawn(peer.Keyed("boss"), peer.Shared, health.With(9))) })
		r.Run(15 * time.Second)
		everywhere(r, peer.NewComponent[int]("kills"), boss, 20)
		everywhere(r, label, boss, "angry")
		everywhere(r, health, boss, 9)
	}
}

func TestLargeTransactionsCrossASlowNetworkAndReachANewcomer(t *testing.T) {
	r := newRoom(t, "network: {latency: 40ms, loss: 1%, uplink: 150kB/s}")
	var all []*player
	for range 4 {
		all = append(all, r.join(peer.Config{}))
	}
	p, scroll := all[3], peer.NewComponent[[]byte]("scroll", peer.Confirmed)
	random, texts := rand.NewChaCha8([32]byte{}), map[peer.Entity][]byte{}
	must(t, r.decide(p.Confirm(func() error {
		for range 2 {
			text := make([]byte, 200<<10)
			_, _ = random.Read(text)
			e, err := p.Spawn(peer.Shared, scroll.With(text))
			if err != nil {
				return err
			}
			texts[e] = text
		}
		return nil
	})))
	r.Run(10 * time.Second)
	late := r.join(peer.Config{})
	for e, text := range texts {
		for _, p := range append(all, late) {
			equal(t, "the scroll is whole", bytes.Equal(get(scroll, p, e), text), true)
		}
	}
}
