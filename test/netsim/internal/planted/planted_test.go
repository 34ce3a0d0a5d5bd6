package planted

import (
	"slices"
	"testing"
)

// Each bug comes with the invariant that must catch it, and a scenario that needs what it breaks.
type plantedCase struct {
	Bug
	invariant, scenario string
}

var cases = slices.Concat(meshCases, gossipCases, charterCases, roomCases, deliveryCases, groupCases, confirmCases)

func caseBugs() []Bug {
	// A second defence would cover each of these bugs, so it goes too: the digests, and the tombstones kept for those who are away.
	bugs := []Bug{
		{"the last write to arrive wins", "gossip", "Gossip.tendAudit", `return`},
		{"a save is loaded as a new world", "ownership", "Leases.forget", `
			l.store.Prune(now, func(_ *lww.Lease, live bool) time.Duration { if live { return forEver }; return time.Second })
			return`},
	}
	for _, c := range cases {
		bugs = append(bugs, c.Bug)
	}
	return bugs
}

func TestNetsimCatchesPlantedBugs(t *testing.T) {
	sound := Build(t, caseBugs()...)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if failed := sound.Failures(t, c.scenario); len(failed) > 0 {
				t.Errorf("without the bug, %q failed", failed)
			}
			if failed := sound.With(c.Name).Failures(t, c.scenario); !slices.Contains(failed, c.invariant) {
				t.Errorf("when %s, %q failed, want %s", c.Name, failed, c.invariant)
			}
		})
	}
}
