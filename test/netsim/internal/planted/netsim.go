package planted

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Netsim is a command from [Build].
type Netsim struct{ command, bug string }

// With returns the command with the named bug switched on, in every method where it was planted.
func (n Netsim) With(bug string) Netsim { return Netsim{n.command, bug} }

// Output runs the command and returns its stdout. A run that fails is no error.
func (n Netsim) Output(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	run := exec.CommandContext(t.Context(), n.command, args...)
	run.Env, run.Stderr = append(os.Environ(), "PLANTED_BUG="+n.bug), &stderr
	output, err := run.Output()
	if status := run.ProcessState.ExitCode(); status != 0 && status != 1 {
		t.Fatalf("netsim %s: %v\n%s", args, err, &stderr)
	}
	return output
}

// Failures runs a scenario, given as YAML, and returns the checks that failed.
func (n Netsim) Failures(t *testing.T, scenario string) (checks []string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "scenario.yaml")
	check(t, os.WriteFile(file, []byte(scenario), 0o600))
	var report struct{ Failures []struct{ Check string } }
	check(t, json.Unmarshal(n.Output(t, "run", file, "--json", "-"), &report))
	for _, f := range report.Failures {
		checks = append(checks, f.Check)
	}
	return checks
}
