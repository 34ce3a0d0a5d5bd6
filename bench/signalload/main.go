// Command signalload measures matchbox-compatible servers side by side. It
// starts each as a process on loopback, loads them in turn, and prints a
// Markdown table. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/bench/internal/machine"
	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/internal/front/cli"
)

type command struct {
	Servers  []string      `arg:"" type:"existingfile" help:"Server programs. Each is given an address to listen on."`
	Rounds   int           `default:"5" help:"How often each server runs each load. The table has the medians."`
	Duration time.Duration `default:"2s" help:"How long one load lasts."`
	Pairs    int           `default:"100" help:"Rooms under load, of two sockets each."`
	Size     int           `default:"500" help:"Bytes of data in a signal."`
	Rate     int           `default:"5000" help:"Signals a second in the steady load."`
	Idle     int           `default:"20000" help:"Idle sockets to weigh, if the limit on open files allows."`
	Update   string        `type:"existingfile" placeholder:"FILE" help:"Also put the table between this file's signal markers."`
}

func main() {
	cli.Program{
		Name:        "signalload",
		Description: "Measure signal servers side by side.",
		Examples:    "go -C bench run ./signalload $PWD/bin/signal $PWD/bin/matchbox_server",
		Grammar:     &command{},
	}.Main()
}

func (c *command) Run(ctx context.Context, std cli.Streams) error {
	if min(c.Rounds, c.Pairs, c.Rate, c.Idle) < 1 || c.Duration <= 0 || c.Size < minSize || c.Size > maxSize {
		return cli.Usage(fmt.Errorf("every number must be more than zero, and --size from %d to %d", minSize, maxSize))
	}
	idle, err := fitIdle(c.Idle)
	if err != nil {
		return err
	}
	loads := []load{
		{name: "Ping-pong", window: 1},
		{name: "Bursts of 16", window: 16},
		{name: "Batches of 16", window: 16, batched: true},
		{name: fmt.Sprintf("Steady %s/s", page.Number(float64(c.Rate))), rate: c.Rate},
	}
	r := newReport(c.Servers)

	// Taking turns spreads whatever else the machine is doing over all of them.
	for round := range c.Rounds {
		for _, l := range loads {
			for turn := range c.Servers {
				i := (round + turn) % len(c.Servers)
				fmt.Fprintf(std.Err, "round %d of %d: %s on %s\n", round+1, c.Rounds, l.name, c.Servers[i])
				err := withServer(ctx, c.Servers[i], func(p *process) error {
					outcome, err := l.run(ctx, p, c.Pairs, c.Size, c.Duration)
					r.addLoad(i, l, outcome)
					return err
				})
				if err != nil {
					return err
				}
			}
		}
	}
	for i, server := range c.Servers {
		fmt.Fprintf(std.Err, "%d idle sockets on %s\n", idle, server)
		err := withServer(ctx, server, func(p *process) error {
			each, err := weighIdle(ctx, p, idle)
			r.add(i, fmt.Sprintf("%s idle sockets: KiB each", page.Number(float64(idle))), each/1024)
			return err
		})
		if err != nil {
			return err
		}
	}

	table := r.markdown() + fmt.Sprintf("\n%d rounds of %v, %d pairs, %d bytes of data. %s.\n", c.Rounds, c.Duration, c.Pairs, c.Size, machine.Describe())
	_, err = fmt.Fprint(std.Out, table)
	if c.Update != "" {
		err = errors.Join(err, page.Page(c.Update).Write("signal", table))
	}
	return err
}
