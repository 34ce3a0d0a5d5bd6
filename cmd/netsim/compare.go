package main

import (
	"context"
	"errors"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/test/netsim"
)

type compare struct {
	seeded
	Peers    []int    `placeholder:"N" help:"The peer counts to compare."`
	Topology []string `placeholder:"NAME" help:"The topologies to compare. With neither flag: partial, full and star."`
}

// Run succeeds whatever the verdicts, which are in the table: a scenario's
// expectations are meant for its own topology and size.
func (c *compare) Run(ctx context.Context, std cli.Streams) error {
	scenarios, err := c.variants()
	if err != nil {
		return err
	}
	var reports []*netsim.Report
	for _, s := range scenarios {
		report, err := play(ctx, s, netsim.Options{}, std.Err)
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	return netsim.Compare(std.Out, reports...)
}

func (c *compare) variants() ([]*netsim.Scenario, error) {
	const mostColumns = 12
	var counts []*int
	for i := range c.Peers {
		counts = append(counts, &c.Peers[i])
	}
	topologies := c.Topology
	switch {
	case len(counts) == 0 && len(topologies) == 0:
		counts, topologies = []*int{nil}, []string{"partial", "full", "star"}
	case len(counts) == 0:
		counts = []*int{nil}
	case len(topologies) == 0:
		topologies = []string{""}
	}
	if len(counts)*len(topologies) > mostColumns {
		return nil, cli.Usage(errors.New("that is more than 12 runs, which is all that fit side by side"))
	}
	var scenarios []*netsim.Scenario
	for _, peers := range counts {
		for _, topology := range topologies {
			s, err := c.with(peers, topology)
			if err != nil {
				return nil, err
			}
			scenarios = append(scenarios, s)
		}
	}
	return scenarios, nil
}
