package peer_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func (r room) leave(p *player) (took time.Duration) {
	r.t.Helper()
	start := r.Now()
	p.machine.Leave()
	r.Until(time.Minute, func() bool { return p.State() == peer.Closed })
	return r.Now() - start
}

func TestALeaveWaitsForAsLongAsItMakesProgress(t *testing.T) {
	r := newRoom(t, "network: {latency: 30ms, uplink: 64kB/s}")
	cfg := peer.Config{LeaveTimeout: 2 * time.Second}
	stays, leaver := r.join(cfg), r.join(cfg)
	for i := range byte(3) { // One transaction, so no acknowledgement of it shows the progress.
		must(t, second(leaver.Spawn(peer.Kind("map"), peer.DestroyOnLeave(false), scroll.With(incompressible(i, 200_000)))))
	}
	if took := r.leave(leaver); took < 4*cfg.LeaveTimeout {
		t.Errorf("it left in %v, too soon to have sent it all", took)
	}
	must(t, leaver.Err(), leaver.Close())
	equal(t, "maps that arrived", len(ofKind(stays.Peer, "map")), 3)
}

func TestALeaveThatCannotDeliverSaysSo(t *testing.T) {
	for _, cutOffFor := range []time.Duration{0, 10 * time.Second} {
		r, _, _, leaver := trio(t, peer.Config{})
		r.Isolate(leaver.machine)
		r.Run(cutOffFor)
		must(t, second(leaver.Spawn(peer.ByRequest)))
		if took := r.leave(leaver); took > 6*time.Second {
			t.Errorf("with nobody in reach it waited %v", took)
		}
		fails(t, "Err", leaver.Err(), peer.ErrUndelivered)
		fails(t, "Close", leaver.Close(), peer.ErrUndelivered)
	}
}

func TestALeaveRidesOutABlip(t *testing.T) {
	r, a, _, leaver := trio(t, peer.Config{})
	r.Isolate(leaver.machine)
	e, err := leaver.Spawn(peer.ByRequest)
	leaver.machine.Leave()
	r.Run(1500 * time.Millisecond)
	r.Heal()
	r.soon(func() bool { return leaver.State() == peer.Closed })
	must(t, err, leaver.Err())
	r.soon(func() bool { return exists(a.Peer, e) })
}

func TestTheLastToLeaveOwesNobodyAnything(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	for _, p := range []*player{a, b, c} {
		must(t, second(p.Spawn(peer.ByRequest)))
		if took := r.leave(p); took > 2*time.Second {
			t.Errorf("a leave on a steady network took %v", took)
		}
		must(t, p.Err(), p.Close())
	}
}

func TestPlayersWhoAllLeaveAtOnceDoNotKeepEachOtherWaiting(t *testing.T) {
	for _, c := range []struct {
		players int
		busy    bool
		within  time.Duration
	}{{2, false, time.Second}, {3, false, 2 * time.Second}, {2, true, 5 * time.Second}, {4, true, 5 * time.Second}, {12, true, 5 * time.Second}} {
		for seed := 1; seed <= 5; seed++ {
			r := newRoom(t, fmt.Sprintf("{seed: %d, network: {latency: 10ms..60ms, jitter: 10ms, loss: 1%%}}", seed))
			var all []*player
			var items []peer.Entity
			for range c.players {
				p := r.join(peer.Config{})
				all, items = append(all, p), append(items, r.spawn(p, peer.ByRequest))
				must(t, second(p.Spawn(peer.ByProximity, peer.At(0, 0))), second(p.Spawn(peer.DestroyOnLeave(false))))
			}
			chest := r.mint(all[0], peer.Shared)
			r.Run(5 * time.Second)
			for i, p := range all {
				if c.busy {
					p.deposit(chest, 1)
					p.Request(items[(i+1)%len(items)])
					must(t, peer.NewChannel[string]("chat").Broadcast(p.Peer, "gg"))
				}
				p.machine.Leave()
			}
			start := r.Now()
			for _, p := range all {
				r.Until(time.Minute, func() bool { return p.State() == peer.Closed })
				must(t, p.Err())
			}
			if took := r.Now() - start; took > c.within {
				t.Errorf("seed %d: %+v took %v", seed, c, took)
			}
		}
	}
}
