package netsim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

type transcript struct {
	*testing.T
	said string
}

func (t *transcript) Errorf(format string, args ...any) { t.said += fmt.Sprintf(format, args...) }

func TestExploreShrinksTheFaultThatBreaksAGamesInvariant(t *testing.T) {
	// This game wrongly takes it that nobody ever goes.
	out := &transcript{T: t}
	netsim.Explore(out, 1, 20, func(t netsim.T, scenario string) {
		netsim.Play(t, scenario, func(*netsim.Sim, int) (peer.Config, netsim.Frame) {
			return peer.Config{TickRate: 10}, func(_ *peer.Peer, events []peer.Event) {
				for _, e := range events {
					if e.Kind == peer.Left {
						t.Fatalf("a player has gone")
					}
				}
			}
		})
	})
	if !strings.Contains(out.said, "a player has gone") || strings.Count(out.said, "{at:") > 2 || strings.Contains(out.said, "clocks:") {
		t.Errorf("want the game's own failure, and a scenario with little left but the fault; got:\n%s", out.said)
	}
}
