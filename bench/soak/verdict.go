package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/bench/internal/machine"
	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/bench/internal/plot"
	"github.com/dunlin/dunlin/lww"
)

const (
	// allowedGrowth is from the second quarter of a run to the last, between their medians.
	allowedGrowth = 1.15
	// A room keeps tombstones and expired seats for half an hour, so a shorter run is still filling in its second quarter.
	longEnough    = 2 * time.Hour
	playerDomains = int(lww.PredictedDomain) - 1
)

// gauge is one thing that is sampled.
type gauge struct {
	name, unit string
	of         func(sample) float64
}

var (
	heap        = gauge{"heap", "MB", func(s sample) float64 { return s.heapMB }}
	simulator   = gauge{"simulator's records", "MB", func(s sample) float64 { return s.simulatorMB }}
	goroutines  = gauge{"goroutines", "", func(s sample) float64 { return s.goroutines }}
	descriptors = gauge{"file descriptors", "", func(s sample) float64 { return s.descriptors }}
)

func (g gauge) values(samples []sample) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = g.of(s)
	}
	return values
}

// levels returns the medians of the second quarter and the last.
func (g gauge) levels(samples []sample) (early, late float64) {
	median := func(samples []sample) float64 {
		return slices.Sorted(slices.Values(g.values(samples)))[len(samples)/2]
	}
	n := len(samples)
	return median(samples[n/4 : n/2]), median(samples[n*3/4:])
}

// judge returns the result as Markdown, and an error that names what was missed.
func (s *soak) judge() (string, error) {
	var rows [][]string
	var missed []error
	check := func(what string, met bool, format string, args ...any) {
		measured := fmt.Sprintf(format, args...)
		if rows = append(rows, []string{what, measured, page.Verdict(met)}); !met {
			missed = append(missed, fmt.Errorf("missed: %s: %s", what, measured))
		}
	}
	count := func(field string) string {
		n, _ := s.report.Number(field)
		return page.Number(n)
	}

	check("every invariant holds", s.report.Passed(), "%d failures in %s transactions and %s handoffs",
		len(s.report.Failures()), count("transactions.sent"), count("ownership.handoffs"))
	for _, failure := range s.report.Failures() {
		missed = append(missed, errors.New(failure))
	}
	if joins, reused := len(s.domains), s.reused(); joins > playerDomains {
		check("more players than the 2,045 domains", reused > 0, "%s players; %s domains used again", page.Number(float64(joins)), page.Number(float64(reused)))
	}
	gauges := []gauge{heap, goroutines, descriptors}
	if !s.live {
		gauges = gauges[:1]
		check("a counter runs out, and its peer plays on", s.spent == idsSpent && s.moves > 0,
			"%s ids spent by one peer; changes of domain: %d", page.Number(float64(s.spent)), s.moves)
	}
	for _, g := range gauges {
		if s.duration >= longEnough && len(s.samples) == samples {
			early, late := g.levels(s.samples)
			check(g.name+": flat", late <= early*allowedGrowth, "%s", strings.TrimSpace(page.Number(early)+", then "+page.Number(late)+" "+g.unit))
		}
	}
	return fmt.Sprintf("%s\n%d peers at a time and %s in all, for %s minutes, with seed %d. It took %v on %s.\n",
		page.Table(3, []string{"check", "measured", "verdict"}, rows),
		s.peers, page.Number(float64(len(s.domains))), page.Number(s.duration.Minutes()), s.seed, s.cost, machine.Describe()), errors.Join(missed...)
}

func (s *soak) reused() (domains int) {
	for _, users := range s.users {
		if users > 1 {
			domains++
		}
	}
	return domains
}

func (s *soak) plot() []byte {
	unit, across := time.Hour, "simulated hours"
	if s.live {
		unit, across = time.Minute, "minutes"
	}
	times := gauge{of: func(s sample) float64 { return float64(s.at) / float64(unit) }}.values(s.samples)
	panel := func(title string, gauges ...gauge) plot.Panel {
		p := plot.Panel{Title: title, Across: across, X: times}
		for _, g := range gauges {
			p.Series = append(p.Series, plot.Series{Name: g.name, Y: g.values(s.samples)})
		}
		return p
	}
	if s.live {
		return plot.Draw(panel("Live heap, MB", heap, simulator), panel("Goroutines", goroutines), panel("File descriptors", descriptors))
	}
	return plot.Draw(panel("Live heap of all the peers, MB", heap), panel("The simulator's own, MB", simulator))
}
