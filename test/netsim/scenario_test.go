package netsim_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

func parse(t *testing.T, text string) *netsim.Scenario {
	t.Helper()
	s, err := netsim.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t testing.TB, s *netsim.Scenario, options netsim.Options) *netsim.Report {
	t.Helper()
	report, err := s.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func mustPass(t testing.TB, report *netsim.Report) {
	t.Helper()
	if !report.Passed() {
		t.Error(strings.Join(report.Failures(), "\n"))
	}
}

func number(t *testing.T, report *netsim.Report, field string) float64 {
	t.Helper()
	v, ok := report.Number(field)
	if !ok {
		t.Fatalf("%s has no samples", field)
	}
	return v
}

// The larger built-ins take too long for a unit test. BenchmarkBuiltins runs them.
func TestSmallBuiltinsAndPastFailuresPass(t *testing.T) {
	past, _ := filepath.Glob("testdata/regressions/*.yaml")
	for _, name := range append(netsim.Builtins(), past...) {
		s, err := netsim.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		if s.Peers() <= 8 && s.Duration() < time.Minute || strings.HasSuffix(name, ".yaml") {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				mustPass(t, run(t, s, netsim.Options{}))
			})
		}
	}
}

func BenchmarkBuiltins(b *testing.B) {
	for _, name := range netsim.Builtins() {
		b.Run(name, func(b *testing.B) {
			s, err := netsim.Load(name)
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				mustPass(b, run(b, s, netsim.Options{}))
			}
		})
	}
}

func TestASeedGivesTheSameReportHoweverItIsWatched(t *testing.T) {
	s := parse(t, `
peers: 8
duration: 14s
warmup: 3s
network: {profile: wifi, duplicate: 2%}
clocks: {offset: 10s, drift: 100ppm}
mesh: {degree: 3}
world: {npcs: 20, shared: 2, items: 2, litter: 2, rooms: 2, interest_radius: 300}
events:
  - {at: 4s, partition: [0-2, rest]}
  - {at: 5s, crash: [giver]}
  - {at: 7s, heal: true}
  - {at: 8s, join: 2}
  - {at: 10s, leave: [host]}`)
	encode := func(s *netsim.Scenario, options netsim.Options) string {
		data, err := json.MarshalIndent(run(t, s, options), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	first := encode(s, netsim.Options{})
	if diff := cmp.Diff(first, encode(s, netsim.Options{History: true, Trace: &netsim.Trace{Out: new(bytes.Buffer)}})); diff != "" {
		t.Errorf("(-first +again):\n%s", diff)
	}
	other, _ := s.With(netsim.Changes{Seed: new(uint64(2))})
	if hash := func(report string) string { return strings.Split(report, "trace_hash")[1][:24] }; hash(first) == hash(encode(other, netsim.Options{})) {
		t.Error("another seed gave the same trace")
	}
}

// With two peers and a fixed latency, each figure can be worked out by hand.
func TestTheObserversFiguresFollowTheNetwork(t *testing.T) {
	report := run(t, parse(t, "{peers: 2, duration: 25s, warmup: 5s, network: {latency: 100ms}, world: {size: 200, npcs: 10}}"), netsim.Options{})
	mustPass(t, report)
	for field, bounds := range map[string][2]float64{
		"transactions.latency_ms.p50": {100, 160}, // one trip, and at most the wait for a packet
		"streams.near_age_ms.p50":     {100, 170}, // one trip, and half the time between updates
		"ownership.gap_ms.p50":        {100, 190}, // one trip, and a frame at each end
		"upload_bytes_per_s.mean":     {20 * 145, 60 * 400},
		"mesh.join_ms.max":            {1600, 4000}, // eight round trips come before the first packet
		"mesh.links":                  {1, 1},
		"mesh.max_hops":               {1, 1},
		"transactions.sent":           {2 * 2 * 20, 1000},
	} {
		if got := number(t, report, field); got < bounds[0] || got > bounds[1] {
			t.Errorf("%s is %v, want %v to %v", field, got, bounds[0], bounds[1])
		}
	}
}

func TestPeersThatCannotLinkDoNotConverge(t *testing.T) {
	report := run(t, parse(t, "{peers: 2, duration: 3s, network: {blocked_pairs: 100%}, world: {npcs: 1}}"), netsim.Options{})
	if failures := report.Failures(); report.Passed() || !strings.HasPrefix(failures[0], "converged at 33.000s") {
		t.Errorf("failures are %q, want that they did not converge", failures)
	}
}

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	published, err := os.ReadFile("scenario.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(published), string(netsim.Schema())); diff != "" {
		t.Errorf("run: go run ./cmd/netsim schema > test/netsim/scenario.schema.json\n%s", diff)
	}
}

func TestARunFreesThePeersThatHaveGone(t *testing.T) {
	var gone []weak.Pointer[peer.Peer]
	s := parse(t, "{peers: 4, duration: 12s, world: {npcs: 2, items: 1}, events: [{at: 4s, crash: [1]}, {at: 4s, leave: [2]}, {at: 9s, join: 1}]}")
	mustPass(t, run(t, s, netsim.Options{Progress: func(now time.Duration, peers []netsim.PeerStatus) {
		switch now {
		case 3 * time.Second:
			gone = append(gone, weak.Make(peers[1].Peer), weak.Make(peers[2].Peer))
		case 11 * time.Second:
			runtime.GC()
			gone = slices.DeleteFunc(gone, func(p weak.Pointer[peer.Peer]) bool { return p.Value() == nil })
		}
	}}))
	if gone == nil || len(gone) > 0 {
		t.Errorf("%d of the 2 are still in memory, or none was seen", len(gone))
	}
}

// The file has every key, as the first release wrote it.
func TestAScenarioOfTheFirstReleaseOpensWhole(t *testing.T) {
	const path = "testdata/version1.yaml"
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := netsim.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(stored), string(s.YAML())); diff != "" {
		t.Errorf("(-stored +read):\n%s", diff)
	}
}
