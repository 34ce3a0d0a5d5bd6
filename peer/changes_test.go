package peer_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

type write struct {
	Entity peer.Entity
	Health int
}

func watchHealth(p *player) *[]write {
	var seen []write
	p.frame = func() {
		for e, h := range health.Changes(p.Peer) {
			seen = append(seen, write{e, h})
		}
	}
	return &seen
}

func TestChangesHasEveryWriteThatCameBetweenTwoUpdates(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	lamp := r.spawn(a, peer.ByRequest, health.With(0))
	seen := watchHealth(c)
	c.machine.Stall(900 * time.Millisecond)
	door, err := a.Spawn(health.With(1))
	must(t, err, a.Commit())
	want := []write{{door, 1}, {lamp, 1}, {door, 2}, {lamp, 0}, {lamp, 5}, {lamp, 0}}
	for _, w := range want[1:4] {
		must(t, health.Set(a.Peer, w.Entity, w.Health), a.Commit())
	}
	must(t, health.Set(a.Peer, lamp, 5), a.Give(lamp, b.Domain()))
	r.soon(func() bool { return b.Holds(lamp) })
	must(t, health.Set(b.Peer, lamp, 0))
	equal(t, "during the stall", *seen, nil)
	r.Run(2 * time.Second)
	equal(t, "writes", *seen, want)
	equal(t, "skipped", c.saw(peer.Skipped), nil)
}

func TestAGameIsToldWhenChangesCannotHaveEveryWrite(t *testing.T) {
	r := newRoom(t, steady)
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	var herd []peer.Entity
	for range 1000 {
		e, err := a.Spawn()
		must(t, err)
		herd = append(herd, e)
	}
	r.Settle()
	seen := watchHealth(b)
	b.machine.Stall(10 * time.Second)
	const rounds = 67
	for n := range rounds {
		for _, e := range herd {
			must(t, health.Set(a.Peer, e, n))
		}
		r.Run(100 * time.Millisecond)
	}
	r.soon(func() bool { return len(*seen) > 0 })
	equal(t, "skipped", b.saw(peer.Skipped), []peer.Event{{Kind: peer.Skipped}})
	equal(t, "the last write", (*seen)[len(*seen)-1].Health, rounds-1)
}

func TestAGameThatCatchesUpFromASnapshotIsToldThatWritesWereSkipped(t *testing.T) {
	r, a, _, c := trio(t, peer.Config{})
	lamp := r.spawn(a, health.With(0))
	r.Isolate(c.machine)
	for n := range 60 {
		must(t, health.Set(a.Peer, lamp, n))
		r.Run(time.Second)
	}
	r.Heal()
	r.soon(func() bool { return get(health, c, lamp) == 59 })
	equal(t, "told", len(c.saw(peer.Skipped)) > 0, true)
}
