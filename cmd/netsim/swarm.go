package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/test/netsim"
)

const (
	maxSeeds = 100_000_000
	// swarmGC trades memory for speed: each run's heap is small and short-lived.
	swarmGC = 800
)

// seeds is a range, as in "1..100", or one seed.
type seeds struct{ first, last uint64 }

func (s *seeds) UnmarshalText(text []byte) error {
	from, to, isRange := strings.Cut(string(text), "..")
	if !isRange {
		to = from
	}
	first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 64)
	last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 64)
	switch {
	case err1 != nil || err2 != nil || first > last:
		return fmt.Errorf("%q is not a range of seeds, such as 1..100", text)
	case last-first >= maxSeeds:
		return fmt.Errorf("%s is more than %d seeds", text, maxSeeds)
	}
	s.first, s.last = first, last
	return nil
}

type swarm struct {
	Seeds    seeds  `required:"" placeholder:"A..B" help:"The seeds to run, both ends included."`
	Scenario string `placeholder:"NAME" help:"Run this scenario with each seed, instead of a random one."`
	Out      string `default:"netsim-failures" placeholder:"DIR" help:"Where shrunk scenarios go (${default})."`
	Shrink   int    `default:"5" placeholder:"N" help:"Shrink the first N failures (${default}). Each takes up to 200 runs."`
	FailFast bool   `help:"Stop at the first seed that fails."`
	Paths    bool   `help:"Say how often each rare path was entered, and fail if one never was."`
	Jobs     int    `placeholder:"N" help:"Seeds to run at once. The default is one for each core."`
}

func (c *swarm) Run(ctx context.Context, std cli.Streams) error {
	draw, err := c.drawer()
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(swarmGC))
	}
	bar, total := newBar(std.Err), c.Seeds.last-c.Seeds.first+1
	var passed, failed int
	var unsaved error
	entered := coverage{}
	for outcome := range netsim.Swarm(ctx, c.Seeds.first, c.Seeds.last, c.Jobs, draw) {
		entered.add(outcome.Report)
		if outcome.Report.Passed() {
			passed++
		} else {
			failed++
			bar.clear()
			unsaved = errors.Join(unsaved, c.explain(ctx, std, outcome, failed <= c.Shrink))
			if c.FailFast {
				break
			}
		}
		bar.show(float64(passed+failed)/float64(total), fmt.Sprintf("%d of %d seeds, %d failed", passed+failed, total, failed))
	}
	bar.clear()
	fmt.Fprintf(std.Out, "%d passed, %d failed\n", passed, failed)
	var unreached error
	if c.Paths {
		unreached = entered.write(std.Out)
	}
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case failed > 0:
		return errors.Join(errors.New("not every seed passed"), unsaved, unreached)
	}
	return unreached
}

func (c *swarm) drawer() (func(seed uint64) *netsim.Scenario, error) {
	if c.Scenario == "" {
		return netsim.Random, nil
	}
	s, err := netsim.Load(c.Scenario)
	return func(seed uint64) *netsim.Scenario {
		reseeded, _ := s.With(netsim.Changes{Seed: &seed}) // any seed is valid
		return reseeded
	}, blame(err)
}

// explain prints a failure, and the commands that replay it.
func (c *swarm) explain(ctx context.Context, std cli.Streams, outcome netsim.Outcome, shrink bool) error {
	replay := outcome.Scenario.Name()
	if c.Scenario != "" {
		replay = fmt.Sprintf("%s --seed %d", shellWord(c.Scenario), outcome.Seed)
	}
	fmt.Fprintf(std.Out, "seed %d: %s\n  netsim run %s\n", outcome.Seed, outcome.Report.Failures()[0], replay)
	if !shrink {
		return nil
	}
	fmt.Fprintf(std.Err, "shrinking seed %d\n", outcome.Seed)
	small := outcome.Scenario.Shrink(ctx, outcome.Report)
	file := filepath.Join(c.Out, fmt.Sprintf("seed-%d.yaml", outcome.Seed))
	if err := errors.Join(os.MkdirAll(c.Out, 0o750), os.WriteFile(file, small.YAML(), 0o600)); err != nil {
		return err
	}
	fmt.Fprintf(std.Out, "  netsim run %s  # shrunk to %d peers and %v\n", shellWord(file), small.Peers(), small.Duration())
	return nil
}

func shellWord(word string) string {
	if !strings.ContainsAny(word, " \t\n'\"\\$`&|;<>()*?[]#~!{}") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
