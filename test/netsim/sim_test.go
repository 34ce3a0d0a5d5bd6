package netsim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

func TestAFrameRunsOnceInEachTick(t *testing.T) {
	sim := netsim.New(t, "{network: wifi, clocks: {offset: 10s, drift: 300ppm}}")
	sim.Join(peer.Config{}, nil)
	player := sim.Join(peer.Config{}, nil)
	sim.Run(2 * time.Second)
	var frames, steps int
	player.Frame = func(p *peer.Peer, _ []peer.Event) { frames, steps = frames+1, steps+p.Steps() }
	sim.Run(10 * time.Second)
	if frames != steps || frames < 598 || frames > 602 {
		t.Errorf("10 s took %d frames of %d steps, want about 600 of each", frames, steps)
	}
	frames = 0
	player.Stall(time.Second)
	player.Suspend(2 * time.Second)
	if sim.Run(3 * time.Second); frames < 58 || frames > 62 {
		t.Errorf("%d frames in 3 s, of which it was stopped for 2", frames)
	}
}

func TestTheNetworkChangesInMidRun(t *testing.T) {
	sim := netsim.New(t, "network: {latency: 20ms}")
	a, b := sim.Join(peer.Config{}, nil), sim.Join(peer.Config{}, nil)
	trip := func() time.Duration {
		start := sim.Now()
		e, err := a.Peer().Spawn()
		if err != nil {
			t.Fatal(err)
		}
		sim.Until(time.Second, func() bool { _, ok := b.Peer().Info(e); return ok })
		return sim.Now() - start
	}
	before := trip()
	sim.Do("access: {peers: [1], latency: 200ms}")
	if after := trip(); before > 100*time.Millisecond || after < 220*time.Millisecond {
		t.Errorf("a spawn took %v, and %v with 200 ms more latency", before, after)
	}
}

func TestFaultsFromGo(t *testing.T) {
	sim := netsim.New(t, "")
	a, b, c := sim.Join(peer.Config{}, nil), sim.Join(peer.Config{}, nil), sim.Join(peer.Config{}, nil)
	members := func(p *netsim.Player) int { return len(p.Peer().Members()) }
	if sim.Host() != a || members(a) != 3 {
		t.Fatalf("the founder is not the host of three")
	}
	sim.Isolate(c)
	sim.Until(5*time.Second, func() bool { return members(a) == 2 && members(c) == 1 })
	sim.Heal()
	sim.Until(10*time.Second, func() bool { return members(a) == 3 && members(c) == 3 })

	domain, old := b.Peer().Domain(), b.Peer()
	if b.Restart(); b.Peer() == old || b.Peer().Domain() != domain {
		t.Errorf("restarted in domain %d, want a new peer in %d", b.Peer().Domain(), domain)
	}
	a.Leave()
	c.Crash()
	if sim.Settle(); len(sim.Peers()) != 1 || sim.Host() != b {
		t.Errorf("%d peers are left, want one, as the host", len(sim.Peers()))
	}
}

func TestARefusedPeerKeepsItsError(t *testing.T) {
	sim := netsim.New(t, "")
	sim.Join(peer.Config{}, nil)
	odd := sim.Start(peer.Config{TickRate: 30}, nil)
	sim.Until(time.Minute, func() bool { return odd.Err() != nil })
	if !errors.Is(odd.Err(), peer.ErrTickRate) {
		t.Errorf("refused with %v, want %v", odd.Err(), peer.ErrTickRate)
	}
}

func TestAJumpMovesOnlyTheWallClock(t *testing.T) {
	sim := netsim.New(t, "")
	p := sim.Join(peer.Config{}, nil)
	wall, room := p.Wall(), p.Peer().Time()
	sim.Do("{clock_jump: [0], by: -1h}")
	if moved := p.Wall().Sub(wall); moved != -time.Hour || p.Peer().Time() != room {
		t.Errorf("the wall clock moved by %v, and room time by %v", moved, p.Peer().Time()-room)
	}
}

// complaints is a test that is meant to fail.
type complaints struct {
	*testing.T
	text string
}

func (c *complaints) Fatalf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestSettleSaysHowWorldsDiffer(t *testing.T) {
	test := &complaints{T: t}
	sim := netsim.New(test, "")
	a, _ := sim.Join(peer.Config{}, nil), sim.Join(peer.Config{}, nil)
	ball, _ := a.Peer().Spawn(peer.Kind("ball"), peer.At(0, 0))
	a.Frame = func(p *peer.Peer, _ []peer.Event) { _ = peer.Position.Set(p, ball, peer.Vec{X: float64(p.Tick())}) }
	if sim.Settle(); !strings.Contains(test.text, "no agreement within 30s: peer 1 has entity") || !strings.Contains(test.text, "(ball) at") {
		t.Errorf("a ball that never rests gave %q", test.text)
	}
}
