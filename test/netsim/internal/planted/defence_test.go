package planted

import (
	"fmt"
	"slices"
	"testing"
)

// Each defence comes with a cheat that it stops, and the check that fails without it.
type defence struct {
	off        Bug
	how, check string
}

var defences = slices.Concat(meshDefences, gossipDefences, charterDefences)

const cheating = `
peers: 12
duration: 19s
warmup: %s
mesh: {degree: 4}
network: {latency: 10ms..60ms, jitter: 10ms, uplink: 256kB/s}
access: [{peers: [6], uplink: 10MB/s}]
clocks: {offset: 10s}
world: {npcs: 6, shared: 2, items: 2}
events: [{at: 8s, cheat: [6], how: %s}]
expect:
  cheats.attempted: ">= 20"
  cheats.succeeded: "== 0"
  clock.spread_ms.p99: "<= 16"
  transactions.latency_ms.p99: "<= 1000"
  streams.near_age_ms.p99: "<= 1000"`

func defenceBugs() []Bug {
	bugs := slices.Clone(secondLines)
	for _, d := range defences {
		bugs = append(bugs, d.off)
	}
	return bugs
}

func TestEachCheatWorksOnceItsDefenceIsOff(t *testing.T) {
	sound := Build(t, defenceBugs()...)
	for _, d := range defences {
		t.Run(d.off.Name, func(t *testing.T) {
			t.Parallel()
			warmup := "8s"
			if d.how == "drop" || d.how == "sybil" {
				warmup = "14s" // Each stops relaying, and it takes a few seconds to find such a neighbour out.
			}
			scenario := fmt.Sprintf(cheating, warmup, d.how)
			if failed := sound.Failures(t, scenario); len(failed) > 0 {
				t.Errorf("with the defence on, %q failed", failed)
			}
			if failed := sound.With(d.off.Name).Failures(t, scenario); !slices.Contains(failed, d.check) {
				t.Errorf("%q failed, want %s", failed, d.check)
			}
		})
	}
}
