package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/internal/front/cli"
)

const small = "peers: 3\nduration: 8s\nworld: {size: 100, npcs: 4}\n"

// command runs netsim in a folder that holds the scenario as s.yaml.
func command(ctx context.Context, t *testing.T, scenario, line string) (status int, stdout, stderr string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("s.yaml", []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	var out, errs strings.Builder
	status = program().Run(ctx, strings.Fields(line), cli.Streams{Out: &out, Err: &errs})
	return status, out.String(), errs.String()
}

func TestWhatEachCommandSays(t *testing.T) {
	for _, tc := range []struct {
		extra, line string
		status      int
		want        string // on stdout, or for bad input on stderr
	}{
		{"", "list", 0, "split-brain"},
		{"", "show s.yaml --seed 9", 0, "seed: 9\npeers: 3"},
		{"", "run s.yaml --peers 2 --topology star", 0, "PASSED  s: 2 peers, star mesh"},
		{"expect: {mesh.links: 99}", "run s.yaml", 1, "expected == 99, got 3"},
		{"", "compare s.yaml --peers 2,4 --topology full", 0, "full"},
		{"", "swarm --seeds 1..3 --scenario s.yaml", 0, "3 passed, 0 failed\n"},
		{"", "run twelv", 2, `did you mean "twelve"?`},
		{"", "run s.yaml --peers 0", 2, "--peers: 0 is too few"},
		{"", "run s.yaml --peers 1000000", 2, "must be from 1 to 512"},
		{"", "run s.yaml --topology ring", 2, "use one of partial, full, star"},
		{"", "run s.yaml --json s.yaml", 2, "it is the scenario"},
		{"", "run s.yaml --html nowhere/r.html", 2, "there is no folder nowhere"},
		{"", "swarm --seeds 9..1", 2, "not a range of seeds"},
		{"events: [{at: 1s, crash: 2}]", "run s.yaml --peers 2", 2, "s.yaml:4: crash: there is no peer 2"},
		{"events: [{at: 1s, suspend: 2, for: 1s}]", "run s.yaml --live", 2, "s.yaml:4: suspend: the live engine cannot"},
	} {
		t.Run(tc.line, func(t *testing.T) {
			status, said, stderr := command(t.Context(), t, small+tc.extra, tc.line)
			if tc.status == cli.ExitUsage {
				said = stderr
			}
			if status != tc.status || !strings.Contains(said, tc.want) {
				t.Errorf("exit %d with %q and on stderr %q, want exit %d with %q", status, said, stderr, tc.status, tc.want)
			}
		})
	}
}

func TestJSONIsAllThatGoesToStdout(t *testing.T) {
	status, stdout, _ := command(t.Context(), t, small, "run s.yaml --json - --html r.html")
	var report struct {
		Passed   bool
		Failures []string
	}
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || status != 0 || !report.Passed || report.Failures == nil {
		t.Errorf("exit %d, error %v, with %s", status, err, stdout)
	}
	if page, err := os.ReadFile("r.html"); err != nil || !strings.Contains(string(page), `"tenures":[[{"peer":0`) {
		t.Errorf("the page lacks its history: %v", err)
	}
}

func TestATraceKeepsToItsFilters(t *testing.T) {
	_, stdout, _ := command(t.Context(), t, small, "trace s.yaml --entity npc1 --peer 1,2 --to 7s")
	if strings.Count(stdout, "\n") < 10 {
		t.Fatalf("the trace is only %q", stdout)
	}
	for line := range strings.Lines(stdout) {
		if who := strings.Fields(line)[2]; !strings.Contains(line, "npc1") || who != "1" && who != "2" {
			t.Fatalf("the trace has %q", line)
		}
	}
}

func TestASwarmsFailureIsShrunkAndReplays(t *testing.T) {
	status, stdout, _ := command(t.Context(), t, small+`expect: {mesh.links: 0}`, "swarm --seeds 4 --scenario s.yaml")
	for _, want := range []string{"netsim run s.yaml --seed 4\n", "netsim run netsim-failures/seed-4.yaml  # shrunk to 2 peers", "\n0 passed, 1 failed\n"} {
		if status != 1 || !strings.Contains(stdout, want) {
			t.Fatalf("exit %d with %q, want exit 1 with %q", status, stdout, want)
		}
	}
	shrunk, err := os.ReadFile("netsim-failures/seed-4.yaml")
	if status, stdout, _ = command(t.Context(), t, string(shrunk), "run s.yaml"); err != nil || status != 1 || !strings.Contains(stdout, "mesh.links") {
		t.Errorf("the shrunk scenario gave exit %d with %q (error %v)", status, stdout, err)
	}
}

func TestAnInterruptedRunIsUnfinished(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, line := range []string{"run s.yaml --json -", "swarm --seeds 1..1000"} {
		if status, stdout, stderr := command(ctx, t, small, line); status != 1 || strings.Contains(stdout, "{") || !strings.Contains(stderr, "interrupted") {
			t.Errorf("%s: exit %d with %q and %q", line, status, stdout, stderr)
		}
	}
}
