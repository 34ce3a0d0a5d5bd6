// Soak runs a room for a long time under churn. It fails if an invariant breaks,
// or if anything that should be flat grows. docs/performance.md is its manual.
package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/internal/front/cli"
)

type flags struct {
	Engine   string        `arg:"" enum:"virtual,live" help:"virtual: 32 simulated peers for six hours. live: 16 WebRTC peers on loopback for two hours."`
	Duration time.Duration `help:"Run for this long instead, from 1m to 16h. Growth is judged only from 2h."`
	Seed     uint64        `default:"1" help:"The scenario's seed."`
	Update   page.Page     `placeholder:"FILE" help:"Write the result into this page."`
	Profile  string        `placeholder:"FILE" help:"Write a heap profile of the last sample, for go tool pprof."`
	Show     bool          `help:"Print the scenario, for netsim trace, and do not run it."`
}

func main() {
	runtime.MemProfileRate = profileRate
	cli.Program{
		Name:        "soak",
		Description: "Run a room for a long time under churn, and check that nothing breaks or grows.",
		Grammar:     new(flags),
		Examples: `
go run ./soak virtual --update ../docs/performance.md
go run ./soak live
go run -race ./soak live --duration 2m`,
	}.Main()
}

func (f *flags) Run(ctx context.Context, std cli.Streams) error {
	p := map[string]plan{"virtual": virtualPlan, "live": livePlan}[f.Engine]
	p.duration, p.seed = cmp.Or(f.Duration, p.duration), f.Seed
	if p.duration < time.Minute || p.duration > 16*time.Hour {
		return cli.Usage(fmt.Errorf("--duration is %v; want 1m to 16h", p.duration))
	}
	if f.Show {
		_, err := std.Out.Write(p.scenario())
		return err
	}
	part := "soak-" + f.Engine
	if f.Update != "" {
		if _, err := f.Update.Read(part); err != nil {
			return cli.Usage(err)
		}
	}
	s := &soak{plan: p, progress: std.Err, profile: f.Profile}
	if err := s.run(ctx); err != nil {
		return err
	}
	text, verdict := s.judge()
	fmt.Fprint(std.Out, text)
	if f.Update != "" {
		figure, err := f.Update.Figure(part, "What the process held during the soak", s.plot())
		if err != nil {
			return err
		}
		if err := f.Update.Write(part, text+"\n"+figure); err != nil {
			return err
		}
	}
	return verdict
}
