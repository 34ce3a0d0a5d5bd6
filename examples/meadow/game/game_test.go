package game

import (
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// tester plays the meadow in the simulator: it walks to a point, and presses Use when told to.
type tester struct {
	*Game
	machine *netsim.Player
	to      peer.Vec
	use     bool
}

func enter(t *testing.T, sim *netsim.Sim, name string) *tester {
	machine := sim.Join(Config(name), nil)
	g, err := Start(machine.Peer())
	if err != nil {
		t.Fatal(err)
	}
	me := &tester{Game: g, machine: machine, to: g.at(g.me)}
	machine.Frame = func(*peer.Peer, []peer.Event) {
		at := g.at(g.me)
		g.Frame(Input{X: (me.to.X - at.X) / 10, Y: (me.to.Y - at.Y) / 10, Use: me.use})
		me.use = false
	}
	return me
}

func (me *tester) arrived() bool { return distance(me.at(me.me), me.to) < 1 }

func TestOfTwoWhoGrabALanternOneCarriesIt(t *testing.T) {
	sim := netsim.New(t, "network: {latency: 40ms}")
	a, b := enter(t, sim, "a"), enter(t, sim, "b")
	sim.Run(time.Second)
	e, _ := a.nearestLantern()
	a.to, b.to = a.at(e), a.at(e)
	sim.Until(time.Minute, func() bool { return a.arrived() && b.arrived() })
	a.use, b.use = true, true
	sim.Run(time.Second)
	if b.lantern == e {
		a, b = b, a
	}
	if a.lantern != e || b.lantern == e || a.Scene().Action != "Put down" {
		t.Fatalf("they carry %v and %v, and grabbed %v", a.lantern, b.lantern, e)
	}

	a.to = peer.Vec{X: 5, Y: 5}
	sim.Until(time.Minute, func() bool { return a.arrived() && distance(b.at(e), a.to) < reach })
	a.machine.Crash()
	sim.Until(time.Minute, func() bool {
		info, _ := b.p.Info(e)
		return info.Held && !info.Locked
	})
}

func TestSheepWearTheNearestPlayersColourAndOutliveTheFounder(t *testing.T) {
	sim := netsim.New(t, "network: {latency: 40ms}")
	a, b := enter(t, sim, "a"), enter(t, sim, "b")
	a.to, b.to = peer.Vec{Y: Height / 2}, peer.Vec{X: Width, Y: Height / 2}
	sim.Until(time.Minute, func() bool { return a.arrived() && b.arrived() })
	sim.Run(2 * time.Second)
	for _, s := range a.Scene().Sprites {
		if s.Kind == sheep && (s.X < Width/4 && s.Colour != 0 || s.X > Width*3/4 && s.Colour != 1) {
			t.Errorf("a sheep at x = %.0f has colour %d", s.X, s.Colour)
		}
	}

	a.machine.Leave()
	sim.Run(2 * time.Second)
	flock := 0
	for _, s := range b.Scene().Sprites {
		if s.Kind == sheep && s.Colour == 1 {
			flock++
		}
	}
	if flock != 25 {
		t.Errorf("the last player has %d sheep", flock)
	}
}

func TestPlayersWhoStartAtOnceGetOneMeadowAndDifferentColours(t *testing.T) {
	sim := netsim.New(t, "network: {latency: 40ms}")
	var machines []*netsim.Player
	for range 4 {
		machines = append(machines, sim.Join(Config("guest"), nil))
	}
	var games []*Game
	for _, machine := range machines { // No time passes, so none sees another's avatar.
		g, err := Start(machine.Peer())
		if err != nil {
			t.Fatal(err)
		}
		games = append(games, g)
		machine.Frame = func(*peer.Peer, []peer.Event) { g.Frame(Input{}) }
	}
	sim.Run(2 * time.Second)
	for _, g := range games {
		worn := map[int]bool{}
		for _, c := range colour.All(g.p) {
			worn[c] = true
		}
		if things := len(g.Scene().Sprites); len(worn) != len(games) || things != len(games)+30 {
			t.Errorf("%d players wear %v, among %d things", len(games), worn, things)
		}
	}
}

func TestANameIsMended(t *testing.T) {
	for typed, want := range map[string]string{
		"Ada":                    "Ada",
		"  Ada \t\n Lovelace ":   "Ada Lovelace",
		" \u00a0\u200b\u3164":    "",
		"a\xffb":                 "a\ufffdb",
		strings.Repeat("🐑", 200): strings.Repeat("🐑", 31) + "…",
	} {
		if got := MendName(typed); got != want {
			t.Errorf("%q became %q, want %q", typed, got, want)
		}
	}
}
