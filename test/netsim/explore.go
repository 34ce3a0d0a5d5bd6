package netsim

import (
	"fmt"
	"strings"

	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
	"github.com/dunlin/dunlin/test/netsim/internal/swarm"
)

// Explore tries a game's own test on the random networks and faults of the seeds from first to last.
// The trial is given each scenario as text for [Play], and checks the game's invariants with the
// t that it is given. It must start afresh each time. At the first seed that fails or panics,
// Explore shrinks the scenario, and fails the test with the smallest one that still does.
func Explore(t T, first, last uint64, trial func(t T, scenario string)) {
	t.Helper()
	for seed := first; seed >= first && seed <= last; seed++ {
		s := swarm.DrawFaults(seed)
		failures := try(s, trial)
		if failures == nil {
			continue
		}
		small := swarm.Shrink(s, func(candidate *scenario.Scenario) bool {
			theirs := try(candidate, trial)
			if theirs != nil {
				failures = theirs
			}
			return theirs != nil
		})
		t.Errorf("netsim: seed %d fails: %s\nso does this smaller scenario, which netsim.Play replays:\n%s", seed, strings.Join(failures, "\n"), small.YAML())
		return
	}
}

// recorder is a [T] that keeps its failures.
type recorder struct{ failures []string }

// fatal ends a trial, as Fatalf ends a test.
type fatal struct{}

func (*recorder) Helper() {}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	panic(fatal{})
}

func try(s *scenario.Scenario, trial func(T, string)) (failures []string) {
	r := new(recorder)
	defer func() {
		if cause := recover(); cause != nil && cause != (fatal{}) {
			r.Errorf("panic: %v", cause)
		}
		failures = r.failures
	}()
	trial(r, string(s.YAML()))
	return nil
}
