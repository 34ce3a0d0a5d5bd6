package peer_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// take moves gold from a chest into a purse, as one group.
func take(p *player, chest, purse peer.Entity, amount int) error {
	return p.Atomically(func() error {
		return errors.Join(gold.Set(p.Peer, chest, get(gold, p, chest)-amount), gold.Set(p.Peer, purse, get(gold, p, purse)+amount))
	})
}

// heal ends a split, and waits until all that it left has been decided.
func (r room) heal() {
	r.Heal()
	r.Run(6 * time.Second)
	r.Settle()
}

// cutOff isolates a player, and waits until another has taken over what it held.
func (r room) cutOff(p *player, held peer.Entity, heir *player) {
	r.Isolate(p.machine)
	r.Until(15*time.Second, func() bool { return heir.Holds(held) })
}

func TestAGroupStandsUnlessTheLargerSideChangedAPartOfIt(t *testing.T) {
	for _, apart := range []time.Duration{time.Second, 50 * time.Second} {
		for _, conflict := range []bool{false, true} {
			r, host, _, ada := trio(t, peer.Config{DropAfter: 20 * time.Second})
			chest, purse := r.spawn(ada, peer.ByRequest, gold.With(10)), r.spawn(ada, gold.With(0), health.With(0))
			r.cutOff(ada, chest, host)
			must(t, take(ada, chest, purse, 7))
			r.Run(100 * time.Millisecond)
			// She spends some of it on a sword, and apart from all that, heals.
			var sword peer.Entity
			must(t, ada.Atomically(func() (err error) {
				sword, err = ada.Spawn(peer.ByRequest)
				return errors.Join(err, gold.Set(ada.Peer, purse, get(gold, ada, purse)-5))
			}))
			must(t, ada.Atomically(func() error { return health.Set(ada.Peer, purse, 9) }))
			want := map[peer.Entity]int{chest: 3, purse: 2}
			var undone []peer.Event
			if conflict {
				must(t, gold.Set(host.Peer, chest, 1))
				want = map[peer.Entity]int{chest: 1, purse: 0}
				undone = []peer.Event{
					{Kind: peer.Undone, Entity: chest, Components: []string{"gold"}}, {Kind: peer.Undone, Entity: purse, Components: []string{"gold"}},
					{Kind: peer.Undone, Entity: purse, Components: []string{"gold"}}, {Kind: peer.Undone, Entity: sword, Spawn: true},
				}
			}
			r.Run(apart)
			r.heal()
			for e, amount := range want {
				everywhere(r, gold, e, amount)
			}
			everywhere(r, health, purse, 9)
			equal(t, "the sword", exists(host.Peer, sword), !conflict)
			equal(t, "what Ada's game is told", ada.saw(peer.Undone, peer.Voided), undone)
		}
	}
}

func TestADespawnInAVoidGroupIsUndone(t *testing.T) {
	r, host, _, ada := trio(t, peer.Config{})
	chest, coin := r.spawn(ada, peer.ByRequest, gold.With(0)), r.spawn(ada, peer.ByRequest, gold.With(5))
	ring := r.spawn(ada, gold.With(20))
	r.cutOff(ada, chest, host)
	must(t, ada.Atomically(func() error { return errors.Join(ada.Despawn(coin), ada.Despawn(ring), gold.Set(ada.Peer, chest, 25)) }))
	must(t, gold.Set(host.Peer, chest, 1))
	r.heal()
	for e, amount := range map[peer.Entity]int{chest: 1, coin: 5, ring: 20} {
		everywhere(r, gold, e, amount)
	}
	equal(t, "Ada has her ring", ada.Holds(ring), true)
}

func TestADespawnIsUndoneThoughTheHostChangesMeanwhile(t *testing.T) {
	r, host, next, ada := trio(t, peer.Config{})
	chest, coin := r.spawn(ada, peer.ByRequest, gold.With(0)), r.spawn(ada, gold.With(5))
	r.cutOff(ada, chest, host)
	must(t, ada.Atomically(func() error { return errors.Join(ada.Despawn(coin), gold.Set(ada.Peer, chest, 5)) }))
	must(t, gold.Set(host.Peer, chest, 1))
	r.Heal()
	r.Until(15*time.Second, func() bool { return len(host.Members()) == 3 && ada.State() != peer.Isolated })
	for _, p := range slices.Repeat([]*player{host, next}, 20) {
		r.soon(func() bool { return p.Host() == p.Domain() })
		must(t, p.PassHost(host.Domain()+next.Domain()-p.Domain()))
		r.soon(func() bool { return p.Host() != p.Domain() })
	}
	r.heal()
	everywhere(r, gold, coin, 5)
}

func TestAGroupIsUndoneThoughItsAuthorHasGone(t *testing.T) {
	for _, apart := range []time.Duration{time.Second, 40 * time.Second} {
		r, host, _, ada := trio(t, peer.Config{})
		witness := r.join(peer.Config{})
		r.join(peer.Config{})
		chest, purse := r.spawn(ada, peer.ByRequest, gold.With(10)), r.spawn(ada, peer.DestroyOnLeave(false), gold.With(0))
		crate, sack := r.spawn(ada, peer.ByRequest, gold.With(10)), r.spawn(ada, peer.DestroyOnLeave(false), gold.With(0))
		r.Isolate(ada.machine, witness.machine)
		r.Until(15*time.Second, func() bool { return host.Holds(chest) })
		must(t, take(ada, chest, purse, 7), take(ada, crate, sack, 4), gold.Set(host.Peer, chest, 1))
		r.Run(time.Second)
		ada.machine.Crash()
		r.Run(apart)
		r.heal()
		everywhere(r, gold, chest, 1)
		everywhere(r, gold, purse, 0)
		equal(t, "the gold in the crate and the sack", get(gold, host, crate)+get(gold, host, sack), 10)
	}
}

func TestInATieEachEntityGoesToTheSideThatChangedIt(t *testing.T) {
	r := newRoom(t, "")
	host, guest := r.join(peer.Config{}), r.join(peer.Config{})
	item := func(p *player) peer.Entity { return r.spawn(p, peer.ByRequest, gold.With(0)) }
	hers, both, lantern, hostsLantern := item(host), item(host), item(guest), item(host)
	purse := r.spawn(host, gold.With(0))
	must(t, guest.Lock(lantern, true), host.Lock(hostsLantern, true))
	r.Settle()
	r.cutOff(guest, lantern, host)
	r.soon(func() bool { return guest.Holds(hers) })
	must(t, gold.Set(guest.Peer, hers, 2), gold.Set(guest.Peer, both, 2), gold.Set(guest.Peer, lantern, 2), gold.Set(guest.Peer, hostsLantern, 2))
	must(t, gold.Set(host.Peer, both, 1), take(host, lantern, purse, 1))
	r.heal()
	for e, amount := range map[peer.Entity]int{hers: 2, both: 1, lantern: 2, hostsLantern: 0, purse: 0} {
		everywhere(r, gold, e, amount)
	}
	equal(t, "the guest has her lantern", []bool{guest.Holds(lantern), info(host.Peer, lantern).Locked}, []bool{true, true})
}

func TestFakingASplitGainsNothingThatWasNotHeld(t *testing.T) {
	r, host, other, troll := trio(t, peer.Config{})
	chest, purse := r.spawn(host, peer.ByRequest, gold.With(10)), r.spawn(troll, gold.With(0))
	sword := r.spawn(other, peer.ByRequest)
	r.Isolate(troll.machine)
	r.Until(15*time.Second, func() bool { return troll.Holds(chest) })
	must(t, take(troll, chest, purse, 10), troll.Despawn(sword))
	r.heal()
	everywhere(r, gold, chest, 10)
	everywhere(r, gold, purse, 0)
	equal(t, "the holders", []bool{host.Holds(chest), other.Holds(sword)}, []bool{true, true})
}

func TestAVoidGroupsWriteToASharedEntityIsUndone(t *testing.T) {
	r, host, _, ada := trio(t, peer.Config{})
	chest, bank := r.spawn(ada, peer.ByRequest, gold.With(10)), r.spawn(host, peer.Shared, gold.With(0))
	r.cutOff(ada, chest, host)
	must(t, take(ada, chest, bank, 7), gold.Set(host.Peer, chest, 1))
	r.heal()
	everywhere(r, gold, bank, 0)
}

func TestAWriteThatWentWithAGiftIsReportedIfItIsVoided(t *testing.T) {
	r, host, _, ada := trio(t, peer.Config{})
	bo := r.join(peer.Config{})
	r.join(peer.Config{})
	chest := r.spawn(ada, peer.ByRequest, gold.With(0))
	r.Isolate(ada.machine, bo.machine)
	r.Until(15*time.Second, func() bool { return host.Holds(chest) })
	must(t, gold.Set(ada.Peer, chest, 2), ada.Give(chest, bo.Domain()), gold.Set(host.Peer, chest, 1))
	r.heal()
	equal(t, "what Ada is told", ada.saw(peer.Voided), []peer.Event{{Kind: peer.Voided, Entity: chest, Components: []string{"gold"}}})
}

func TestALeaseThatWasSeizedStaysVoidWhenItsRoomMergesIntoAnother(t *testing.T) {
	r, host, _, ada := trio(t, peer.Config{})
	lantern := r.spawn(ada, peer.ByRequest, peer.At(1, 1))
	must(t, ada.Lock(lantern, true))
	r.Settle()
	ada.machine.Suspend(10 * time.Second)
	r.Run(15 * time.Second)
	must(t, peer.Position.Set(host.Peer, lantern, peer.Vec{X: 9}))
	r.Settle()

	// The room sleeps, so the next to come find nobody, and found a larger one.
	for _, p := range r.Players() {
		p.Suspend(25 * time.Second)
	}
	strangers := []*player{r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})}
	forgetEvents(ada)
	r.Until(time.Minute, func() bool { return len(ada.Members()) == 7 })
	r.heal()
	equal(t, "the host", host.Host(), strangers[0].Domain())
	everywhere(r, peer.Position, lantern, peer.Vec{X: 9})
	equal(t, "the lantern is locked, or was Ada's again", []bool{info(host.Peer, lantern).Locked, len(ada.saw(peer.Acquired)) > 0}, []bool{false, false})
}

func TestAGroupFallsIfItsAuthorRestartsOnASideThatLacksIt(t *testing.T) {
	r, host, other, friend := trio(t, peer.Config{})
	ada := r.join(peer.Config{Key: key(1)})
	chest, purse := r.spawn(ada, peer.ByRequest, gold.With(10)), r.spawn(ada, peer.DestroyOnLeave(false), gold.With(0))
	r.Partition(machines(host, other), machines(friend, ada))
	r.Run(6 * time.Second)
	must(t, take(ada, chest, purse, 7))
	r.soon(func() bool { return get(gold, friend, purse) == 7 })

	ada.machine.Crash()
	r.Partition(machines(host, other, ada), machines(friend))
	ada.machine.Restart()
	r.soon(func() bool { return ada.Holds(purse) })
	r.heal()
	everywhere(r, gold, purse, 0)
	everywhere(r, gold, chest, 10)
}
