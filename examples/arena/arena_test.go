package main

import (
	"bytes"
	"fmt"
	"maps"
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
				join(peer.Config{}, newBot(i))
			}
			sim.Run(30 * time.Second)
			for _, g := range games {
				g.control = nil
			}
			sim.Run(5 * time.Second)

			want := games[0].loop.World()
			hits := 0
			for _, f := range fighters.All(want) {
				hits += f.Hits
			}
			if n := len(maps.Collect(position.All(want))); n != bots || hits == 0 {
				t.Errorf("%d entities are left, with %d hits", n, hits)
			}
			for _, g := range games[1:] {
				w := g.loop.World()
				if !maps.Equal(maps.Collect(fighters.All(w)), maps.Collect(fighters.All(want))) ||
					!maps.Equal(maps.Collect(g.view.All()), maps.Collect(position.All(want))) {
					t.Errorf("domain %v differs:\n%s\n%s", g.peer.Domain(), strings.Join(g.picture(), "\n"), strings.Join(games[0].picture(), "\n"))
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
