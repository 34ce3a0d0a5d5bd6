// Bench measures Dunlin beside its baselines, and writes the tables and plots of
// docs/performance.md. It is a module of its own, so that games do not inherit libp2p.
package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/dunlin/dunlin/bench/internal/machine"
	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/internal/front/cli"
)

type flags struct {
	Parts []string  `arg:"" optional:"" enum:"topologies,scenarios,crowds,seeds,gossipsub,reality,world,asteroids" help:"Run only these: ${enum}."`
	Page  page.Page `default:"../docs/performance.md" help:"The page to write into."`
}

// run is one use of the command.
type run struct {
	context.Context
	page     page.Page
	progress io.Writer
}

// parts each return the Markdown that stands under their name in the page.
var parts = []struct {
	name    string
	measure func(run) (string, error)
}{
	{"topologies", topologies},
	{"scenarios", scenarios},
	{"crowds", crowds},
	{"seeds", seeds},
	{"gossipsub", gossipSub},
	{"reality", reality},
	{"world", world},
	{"asteroids", asteroids},
}

func main() {
	cli.Program{
		Name:        "bench",
		Description: "Measure Dunlin beside its baselines, and write the results into the docs.",
		Grammar:     new(flags),
		Examples: `
go -C bench run .
go -C bench run . gossipsub world`,
	}.Main()
}

func (f *flags) Run(ctx context.Context, std cli.Streams) error {
	for _, part := range parts {
		if len(f.Parts) > 0 && !slices.Contains(f.Parts, part.name) {
			continue
		}
		if _, err := f.Page.Read(part.name); err != nil {
			return cli.Usage(err)
		}
		text, err := part.measure(run{ctx, f.Page, std.Err})
		if err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
		text += fmt.Sprintf("\nFrom `go -C bench run . %s`, on %s.\n", part.name, machine.Describe())
		fmt.Fprintln(std.Out, text)
		if err := f.Page.Write(part.name, text); err != nil {
			return err
		}
	}
	return nil
}
