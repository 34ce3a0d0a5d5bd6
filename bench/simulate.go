package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/dunlin/dunlin/bench/internal/machine"
	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/test/netsim"
)

// outcome is a scenario's report, and what the run cost.
type outcome struct {
	*netsim.Report
	cost machine.Cost
}

func (r run) play(s *netsim.Scenario, options netsim.Options) (outcome, error) {
	elapsed := machine.Stopwatch()
	report, err := s.Run(r, options)
	o := outcome{report, elapsed()}
	if err == nil {
		fmt.Fprintf(r.progress, "%s: %v %s\n", s.Name(), o.cost, strings.Join(o.Failures(), "; "))
	}
	return o, err
}

// value returns a field of the report, with bytes as kilobytes, or NaN if it had no samples.
func (o outcome) value(field string) float64 {
	v, ok := o.Number(field)
	switch {
	case !ok:
		return math.NaN()
	case strings.HasPrefix(field, "upload_bytes"):
		return v / 1000
	}
	return v
}

func (o outcome) cells(fields ...string) (cells []string) {
	for _, field := range fields {
		cells = append(cells, page.Number(o.value(field)))
	}
	return cells
}
