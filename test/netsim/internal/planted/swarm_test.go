package planted

import (
	"flag"
	"regexp"
	"slices"
	"testing"
)

var swarm = flag.Bool("swarm", false, "count the seeds that the swarm takes to catch each bug")

func TestTheSwarmCatchesPlantedBugs(t *testing.T) {
	if !*swarm {
		t.Skip("it takes minutes; pass -swarm")
	}
	// Few seeds have a cheater, so 200 do not draw every cheat. They draw these.
	hunted := []string{anyRepair, noSeat}
	bugs := slices.Concat(caseBugs(), defenceBugs())
	for _, c := range cases {
		hunted = append(hunted, c.Name)
	}
	sound := Build(t, bugs...)
	for _, bug := range hunted {
		t.Run(bug, func(t *testing.T) {
			t.Parallel()
			hunt(t, sound, bug)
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
