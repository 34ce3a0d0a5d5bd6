package swarm

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
)

func TestDrawnScenariosAreSoundAndUseEveryFault(t *testing.T) {
	actions := map[string]bool{}
	for seed := range uint64(500) {
		s := Draw(seed)
		if err := s.Check(); err != nil || !Fair(s) {
			t.Fatalf("seed %d is unfair or invalid: %v\n%s", seed, err, s.YAML())
		}
		if !bytes.Equal(clone(s).YAML(), Draw(seed).YAML()) {
			t.Fatalf("seed %d is not the same when drawn again and saved", seed)
		}
		for _, e := range s.Events {
			actions[e.Action()] = true
		}
	}
	want := strings.Fields("access ban cheat clock_jump crash cut heal join leave network partition pass_host restart roam signal stall suspend")
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(actions))); diff != "" {
		t.Errorf("actions (-want +drawn):\n%s", diff)
	}
}

func TestShrinkingKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	big, err := scenario.Parse("big", []byte(`
peers: 9
network: {profile: wifi, duplicate: 1%}
clocks: {offset: 10s}
world: {rooms: 3, shared: 2}
events:
  - {at: 3s, stall: [1], for: 2s}
  - {at: 5s, partition: [0-5, 6-8]}
  - {at: 6s, crash: [7]}
  - {at: 9s, heal: true}`))
	if err != nil {
		t.Fatal(err)
	}
	small := Shrink(big, func(s *scenario.Scenario) bool {
		has := func(action string) bool {
			return slices.ContainsFunc(s.Events, func(e scenario.Event) bool { return e.Action() == action })
		}
		return has("partition") && has("crash") && s.World.NPCs >= 3
	})
	const want = `name: big
peers: 2
duration: 6s
warmup: 6s
world:
  npcs: 3
  transactions: 0
events:
  - {at: 5s, partition: [[0], [1]]}
  - {at: 6s, crash: [1]}
`
	if diff := cmp.Diff(want, string(small.YAML())); diff != "" {
		t.Errorf("(-want +shrunk):\n%s", diff)
	}
}

func TestAScenarioThatCannotFormOneMeshIsUnfair(t *testing.T) {
	for text, fair := range map[string]bool{
		"peers: 3": true,
		"peers: 2": false,
		"peers: 3\nevents: [{at: 1s, crash: [host]}]": false,
		"peers: 4\nevents: [{at: 1s, crash: [host]}]": true,
	} {
		s, err := scenario.Parse("nats", []byte(text+"\naccess: [{peers: [0, 1], nat: strict}]"))
		if err != nil || Fair(s) != fair {
			t.Errorf("%q: fair is not %v (error %v)", text, fair, err)
		}
	}
}
