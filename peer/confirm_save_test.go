package peer_test

import (
	"bytes"
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestASaveKeepsConfirmedStateCountersAndMaps(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	a, b := all[0], all[1]
	boss, chest := r.mint(a, peer.Keyed("boss"), peer.Shared), r.mint(b, peer.Shared, coins.With(5), health.With(2))
	bag := r.spawn(a)
	must(t, r.decide(a.ConfirmAs("kill", func() error {
		return errors.Join(a.Despawn(boss), sack.Set(a.Peer, bag, []string{"crown"}))
	})))
	must(t, kills.Add(a.Peer, chest, 1), kills.Add(b.Peer, chest, 2))
	for i := range 300 {
		must(t, tiles.Set(b.Peer, chest, i, "rock"))
	}
	r.Run(time.Second)
	var file bytes.Buffer
	must(t, a.Save(&file))

	saved, err := peer.ReadSave(&file)
	must(t, err, peer.Migrate(saved, coins, coins, func(_ peer.Entity, old int) (int, error) { return old * 10, nil }))
	p, err := saved.Load(peer.Config{Key: key(1)})
	must(t, err)
	defer p.Close()
	loaded := &player{Peer: p}
	must(t, kills.Add(p, chest, 4))
	again := p.Confirm(func() error { return second(p.Spawn(peer.Keyed("boss"))) })
	kill, deposit := p.Outcome("kill"), loaded.deposit(chest, 1)
	p.Update()

	fails(t, "the dead boss's key", again.Err(), peer.ErrConflict)
	fails(t, "despawning a scarce entity", p.Despawn(chest), peer.ErrDenied)
	equal(t, "calls that have ended", []bool{kill.Done(), deposit.Done()}, []bool{true, true})
	must(t, kill.Err(), deposit.Err())
	equal(t, "the boss exists", exists(p, boss), false)
	equal(t, "the bag", get(sack, loaded, bag), []string{"crown"})
	equal(t, "coins, health, kills and tiles",
		[]int{get(coins, loaded, chest), get(health, loaded, chest), int(kills.Get(p, chest)), len(maps.Collect(tiles.All(p, chest)))},
		[]int{51, 2, 7, 300})

	_, err = saved.Load(peer.Config{Validate: func(name string, _ peer.Raw) error {
		if name == "coins" {
			return errors.New("no coins")
		}
		return nil
	}})
	fails(t, "a confirmed value against the rules", err, peer.ErrBadSave)
}

func TestASaveOpenedOnItsLiveWorldUndoesNothingThatWasConfirmed(t *testing.T) {
	r, all := party(t, 2, peer.Config{})
	a := all[0]
	sword, chest := r.mint(a, peer.Keyed("sword"), peer.Kind("sword"), peer.Shared), r.mint(a, peer.Shared)
	var file bytes.Buffer
	must(t, a.Save(&file), r.decide(a.take(sword, chest)))
	r.Run(20 * time.Second)

	late := &player{}
	late.machine = r.Load(file.Bytes(), peer.Config{}, late.play)
	r.Run(15 * time.Second)
	everywhere(r, sack, chest, []string{"sword"})
	for _, p := range append(all, late) {
		equal(t, "swords", ofKind(p.Peer, "sword"), nil)
		equal(t, "is told of a rollback", len(p.saw(peer.RolledBack)) > 0, p == late)
	}
	must(t, r.decide(late.deposit(chest, 1)))
}

func TestAPlayerWhoseWorldLosesToASaveKeepsTheCallsThatTheSaveIncludes(t *testing.T) {
	r, all := party(t, 1, peer.Config{})
	a := all[0]
	chest := r.mint(a, peer.Shared)
	before := a.deposit(chest, 1)
	var file bytes.Buffer
	must(t, r.decide(before), a.Save(&file))
	after := a.deposit(chest, 10)
	must(t, r.decide(after))

	a.machine.Suspend(40 * time.Second)
	loader, friend := &player{}, &player{}
	loader.machine = r.Load(file.Bytes(), peer.Config{}, loader.play)
	r.Run(5 * time.Second)
	friend.machine = r.Join(peer.Config{}, friend.play)
	r.Run(time.Minute)
	must(t, before.Err())
	fails(t, "the call after the save", after.Err(), peer.ErrRolledBack)
}

func TestTwoWorldsThatMergeHaveOneOfAKeyedSpawn(t *testing.T) {
	fill := func(p *peer.Peer) *peer.Call {
		return p.Confirm(func() error { return second(p.Spawn(peer.Keyed("map"), peer.Kind("map"), peer.Shared)) })
	}
	other := offline(t, peer.Config{})
	fill(other)
	other.Update()
	var file bytes.Buffer
	must(t, other.Save(&file))

	r, all := party(t, 2, peer.Config{})
	must(t, r.decide(fill(all[1].Peer)))
	late := &player{}
	late.machine = r.Load(file.Bytes(), peer.Config{}, late.play)
	r.Run(time.Second)
	all = append(all, late)
	for _, p := range all {
		p.frame = func() { equal(t, "maps in a frame", len(ofKind(p.Peer, "map")), 1) }
	}
	r.Run(15 * time.Second)
	for _, p := range all {
		equal(t, "the map", ofKind(p.Peer, "map"), ofKind(late.Peer, "map"))
	}
}

func TestASaveKeepsTheAnswersToCallsThatLeftNothingBehind(t *testing.T) {
	r, all := party(t, 1, peer.Config{})
	a := all[0]
	spark := r.mint(a, peer.Shared)
	last := a.Confirm(func() error { return a.Despawn(spark) })
	must(t, r.decide(last))
	r.Run(time.Minute)
	file := saved(t, a.Peer)

	a.machine.Suspend(40 * time.Second)
	loader, friend := &player{}, &player{}
	loader.machine = r.Load(file, peer.Config{}, loader.play)
	r.Run(5 * time.Second)
	friend.machine = r.Join(peer.Config{}, friend.play)
	must(t, r.decide(loader.Confirm(func() error { return second(loader.Spawn(peer.Shared)) })))
	r.Run(time.Minute)
	must(t, last.Err())
}
