package nets

import (
	"encoding/base64"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pion/transport/v5/vnet"

	"github.com/dunlin/dunlin/internal/platform/rtc/natlab"
)

var (
	homes     = []natlab.NAT{natlab.Home, natlab.Home, natlab.Home}
	symmetric = []natlab.NAT{natlab.Symmetric, natlab.Symmetric, natlab.Symmetric}
)

func TestOnlyPlayersBehindSymmetricNATsKeepRelayedPorts(t *testing.T) {
	for want, nats := range map[bool][]natlab.NAT{false: homes, true: symmetric} {
		play(t, nats, func(g *game) {
			g.run(5 * time.Second)
			if got := g.relay.Allocations(); (got > 0) != want {
				g.t.Errorf("the relay has %d allocations; want some: %t", got, want)
			}
			g.spread(time.Second, "later")
		})
	}
}

func TestAPlayerWhoChangesNetworksNeverLeaves(t *testing.T) {
	play(t, homes, func(g *game) {
		g.run(5 * time.Second)
		mover := g.players[2]
		mover.machine.moved.Store(g.world.Behind(natlab.Symmetric))
		g.world.Filter(func(c vnet.Chunk) bool { return !touches(c, "203.0.113.4") })
		mover.line.cut()
		g.spread(5*time.Second, "moved")
		g.run(6 * time.Second)
		if g.lefts > 0 {
			g.t.Errorf("there were %d Left events", g.lefts)
		}
	})
}

func TestWritesFlowSoonAfterTheHostsBlackout(t *testing.T) {
	for _, length := range []time.Duration{1500 * time.Millisecond, 5 * time.Second, 25 * time.Second} {
		play(t, homes, func(g *game) {
			var dark atomic.Bool
			g.world.Filter(func(c vnet.Chunk) bool { return !dark.Load() || !touches(c, "203.0.113.2") })
			dark.Store(true)
			g.run(length)
			dark.Store(false)
			g.spread(3*time.Second, "back")
		})
	}
}

func TestLargeValuesCrossANarrowPath(t *testing.T) {
	noise := make([]byte, 20_000) // which cannot be compressed into one packet
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, nats := range [][]natlab.NAT{homes, symmetric} {
		play(t, nats, func(g *game) {
			const mtu, ipAndUDP = 1100, 28
			var dropped atomic.Bool
			g.world.Filter(func(c vnet.Chunk) bool {
				fits := len(c.UserData())+ipAndUDP <= mtu || !touches(c, "203.0.113.4")
				dropped.CompareAndSwap(false, !fits)
				return fits
			})
			g.spread(3*time.Second, base64.StdEncoding.EncodeToString(noise))
			if !dropped.Load() {
				g.t.Error("no packet was too large, so the path was not tested")
			}
		})
	}
}
