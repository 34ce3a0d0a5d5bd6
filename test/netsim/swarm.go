package netsim

import (
	"context"
	"iter"
	"runtime"
	"sync"
)

// lookAhead is how many seeds may be finished while an earlier one still runs.
const lookAhead = 256

// Outcome is one seed's run in a swarm.
type Outcome struct {
	Seed     uint64
	Scenario *Scenario
	Report   *Report
}

// Swarm runs the scenario that draw, such as [Random], gives for each seed from
// first to last. It runs so many jobs at once, or one for each core, and yields
// in order of seed. It ends early if ctx does.
func Swarm(ctx context.Context, first, last uint64, jobs int, draw func(seed uint64) *Scenario) iter.Seq[Outcome] {
	if jobs <= 0 {
		jobs = runtime.GOMAXPROCS(0)
	}
	return func(yield func(Outcome) bool) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()

		pending, slots := make(chan chan Outcome, lookAhead), make(chan struct{}, jobs)
		running.Go(func() {
			defer close(pending)
			for seed := first; seed >= first && seed <= last; seed++ {
				result := make(chan Outcome, 1)
				select {
				case pending <- result:
				case <-ctx.Done():
					return
				}
				slots <- struct{}{}
				running.Go(func() {
					defer func() { <-slots }()
					s := draw(seed)
					report, _ := s.Run(ctx, Options{}) // only ctx can stop a virtual run
					result <- Outcome{seed, s, report}
				})
			}
		})
		for result := range pending {
			if outcome := <-result; outcome.Report == nil || !yield(outcome) {
				return
			}
		}
	}
}
