// Netsim runs rooms of Dunlin peers on a simulated network, and reports what an
// outside observer measured. docs/netsim.md is its manual.
package main

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/test/netsim"
)

type commands struct {
	List    list    `cmd:"" help:"List the built-in scenarios."`
	Run     run     `cmd:"" help:"Run a scenario, and check its invariants and expectations."`
	Swarm   swarm   `cmd:"" help:"Run a random scenario for each seed, and shrink those that fail."`
	Compare compare `cmd:"" help:"Run a scenario with several topologies or peer counts, side by side."`
	Trace   trace   `cmd:"" help:"Run a scenario, and tell what happens to some peers or entities."`
	Show    show    `cmd:"" help:"Print a scenario as a file to start from."`
	Schema  schema  `cmd:"" help:"Print the JSON Schema of a scenario file."`
}

func program() cli.Program {
	return cli.Program{
		Name:        "netsim",
		Description: "Run Dunlin peers on a simulated network. The same seed gives the same run.",
		Grammar:     new(commands),
		Examples: `
netsim run twelve
netsim run split-brain --seed 7 --html report.html
netsim run storm.yaml --live --json -
netsim swarm --seeds 1..100
netsim compare full-rate --topology partial,full,star
netsim trace split-brain --entity npc7 --from 14s
netsim show churn > storm.yaml`,
	}
}

func main() { program().Main() }

// blame gives a scenario's own faults the exit status of bad input.
func blame(err error) error {
	if errors.Is(err, netsim.ErrScenario) {
		return cli.Usage(err)
	}
	return err
}

type list struct{}

func (list) Run(std cli.Streams) error {
	table := tabwriter.NewWriter(std.Out, 0, 0, 2, ' ', 0)
	for _, name := range netsim.Builtins() {
		s, err := netsim.Load(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", name, s.Description())
	}
	return table.Flush()
}

type show struct {
	chosen
}

func (c *show) Run(std cli.Streams) error {
	s, err := c.load()
	if err != nil {
		return err
	}
	_, err = std.Out.Write(s.YAML())
	return err
}

type schema struct{}

func (schema) Run(std cli.Streams) error {
	_, err := std.Out.Write(netsim.Schema())
	return err
}
