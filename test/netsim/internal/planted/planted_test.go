package planted

import (
	"flag"
	"regexp"
	"slices"
	"testing"
)

var swarm = flag.Bool("swarm", false, "also count the seeds that the swarm takes to catch each bug")

// Each bug comes with the invariant that must catch it, and a scenario that needs what it breaks.
type plantedCase struct {
	Bug
	invariant, scenario string
}

var cases = slices.Concat(meshCases, gossipCases, charterCases, roomCases, deliveryCases, confirmCases)

func TestNetsimCatchesPlantedBugs(t *testing.T) {
	// Digests would mend what the broken merge does, so it comes without them.
	bugs := []Bug{{"the last write to arrive wins", "gossip", "Gossip.tendAudit", `return`}}
	for _, c := range cases {
		bugs = append(bugs, c.Bug)
	}
	sound := Build(t, bugs...)
	for _, c := range cases {
		t.Run(c.Package, func(t *testing.T) {
			t.Parallel()
			if failed := sound.Failures(t, c.scenario); len(failed) > 0 {
				t.Errorf("without the bug, %q failed", failed)
			}
			if failed := sound.With(c.Name).Failures(t, c.scenario); !slices.Contains(failed, c.invariant) {
				t.Errorf("when %s, %q failed, want %s", c.Name, failed, c.invariant)
			}
			if *swarm {
				hunt(t, sound, c.Name)
			}
		})
	}
}

// hunt logs the first seed at which the swarm catches a bug.
func hunt(t *testing.T, sound Netsim, bug string) {
	t.Helper()
	output := sound.With(bug).Output(t, "swarm", "--seeds", "1..200", "--fail-fast", "--shrink", "0", "--jobs", "1")
	caught := regexp.MustCompile(`^seed (\d+): (\S+)`).FindSubmatch(output)
	if caught == nil {
		t.Fatalf("the swarm missed that %s: %s", bug, output)
	}
	if output = sound.Output(t, "swarm", "--seeds", string(caught[1]), "--shrink", "0"); string(output) != "1 passed, 0 failed\n" {
		t.Fatalf("the seed that failed does so without the bug too: %s", output)
	}
	t.Logf("%s: caught at seed %s, by %s", bug, caught[1], caught[2])
}
