package main

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

func TestBotsFightAndAgreeOnABadNetwork(t *testing.T) {
	for _, authority := range []bool{false, true} {
		t.Run(fmt.Sprint("authority=", authority), func(t *testing.T) {
			sim := netsim.New(t, "network: {latency: 75ms, jitter: 30ms, loss: 5%}")
			var games []*game
			join := func(config peer.Config, control controller) {
				player := sim.Join(config, nil)
				g, err := newGame(player.Peer(), control)
				if err != nil {
					t.Fatal(err)
				}
				games = append(games, g)
				player.Frame = func(_ *peer.Peer, events []peer.Event) {
					if err := g.frame(events); err != nil {
						t.Fatal(err)
					}
				}
			}
			if authority {
				join(peer.Config{Authority: true, NoClientSpawns: true}, nil)
			}
			const bots = 4
			for i := range uint64(bots) {
				join(peer.Config{RangeEvents: true}, newBot(i))
			}
			rode, rooms := 0, map[string]bool{}
			for range 300 {
				sim.Run(200 * time.Millisecond)
				for _, g := range games {
					rooms[g.room] = true
					avatar := g.avatar(g.peer.Domain())
					car, riding := g.loop.World().Parent(avatar)
					at, _ := g.places.Get(avatar)
					if under, _ := g.places.Get(car); riding && math.Abs(at.Distance(under)-2) > 1e-6 {
						t.Fatalf("a rider is drawn at %v, and its car at %v", at, under)
					} else if riding {
						rode++
					}
				}
			}
			for _, g := range games {
				g.control = nil
			}
			sim.Run(5 * time.Second)

			want, hits := games[0].peer, 0
			for _, f := range fighterOf.All(want) {
				hits += f.Hits
			}
			if n := len(maps.Collect(peer.Position.All(want))); n != bots+1 || hits == 0 || rode == 0 || !rooms[cellar] {
				t.Errorf("%d entities are left, after %d hits, %d glimpses of a rider, and visits to %v", n, hits, rode, rooms)
			}
			for _, g := range games {
				w := g.loop.World()
				for e, f := range fighterOf.All(want) {
					at, drawn := g.places.Get(e)
					here := want.ScopeOf(e) == g.room
					if got, _ := fighters.Get(w, e); drawn != here || here && (got != f || at.Distance(whereIs(w, e)) > 1e-6) {
						t.Errorf("domain %v has %v wrong:\n%s", g.peer.Domain(), e, strings.Join(g.picture(), "\n"))
					}
				}
			}
		})
	}
}

func TestCommandPlaysOverWebRTC(t *testing.T) {
	var out bytes.Buffer
	a := arena{Bots: 1, Duration: time.Second}
	if err := a.Run(t.Context(), cli.Streams{Out: &out}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "  @ ") {
		t.Errorf("the player has no avatar:\n%s", &out)
	}
}
