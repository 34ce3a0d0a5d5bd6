package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/test/netsim"
)

var errInterrupted = errors.New("interrupted before the end")

// seeded names a scenario, and maybe another seed for it.
type seeded struct {
	Scenario string  `arg:"" help:"A built-in name, a swarm's seed as in swarm-17, or a YAML or JSON file."`
	Seed     *uint64 `placeholder:"N" help:"Replace the scenario's seed."`
}

func (c *seeded) with(peers *int, topology string) (*netsim.Scenario, error) {
	changes := netsim.Changes{Seed: c.Seed, Topology: topology}
	if peers != nil {
		if changes.Peers = *peers; *peers < 1 {
			return nil, cli.Usage(fmt.Errorf("--peers: %d is too few; a room needs at least 1", *peers))
		}
	}
	s, err := netsim.Load(c.Scenario)
	if err == nil {
		s, err = s.With(changes)
	}
	return s, blame(err)
}

// chosen is one scenario, with the flags' changes.
type chosen struct {
	seeded
	Peers    *int   `placeholder:"N" help:"Replace its number of peers."`
	Topology string `placeholder:"partial|full|star" help:"Replace its topology."`
}

func (c *chosen) load() (*netsim.Scenario, error) { return c.with(c.Peers, c.Topology) }

type run struct {
	chosen
	Live bool   `help:"Run real WebRTC peers and a real signal server, in real time."`
	JSON string `placeholder:"FILE" help:"Write the report as JSON. With -, it is all that goes to stdout."`
	HTML string `placeholder:"FILE" help:"Write the report as one self-contained page."`
}

func (c *run) Run(ctx context.Context, std cli.Streams) error {
	s, err := c.load()
	if err != nil {
		return err
	}
	if err := c.checkOutputs(); err != nil {
		return cli.Usage(err)
	}
	report, err := play(ctx, s, netsim.Options{Live: c.Live, History: c.HTML != ""}, std.Err)
	if err != nil {
		return err
	}
	report.SetReplay(c.command())
	summary := std.Out
	if c.JSON == "-" || c.HTML == "-" {
		summary = std.Err
	}
	return errors.Join(
		report.WriteSummary(summary),
		save(c.JSON, std.Out, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(report)
		}),
		save(c.HTML, std.Out, report.WriteHTML),
		verdict(report),
	)
}

// command is this run's, without its outputs.
func (c *run) command() string {
	command := "netsim run " + shellWord(c.Scenario)
	if c.Seed != nil {
		command += fmt.Sprintf(" --seed %d", *c.Seed)
	}
	if c.Peers != nil {
		command += fmt.Sprintf(" --peers %d", *c.Peers)
	}
	if c.Topology != "" {
		command += " --topology " + shellWord(c.Topology)
	}
	if c.Live {
		command += " --live"
	}
	return command
}

// checkOutputs finds before a long run what would lose its report, or its scenario.
func (c *run) checkOutputs() error {
	if c.JSON != "" && filepath.Clean(c.JSON) == filepath.Clean(c.HTML) {
		return fmt.Errorf("--json and --html both name %s", c.JSON)
	}
	input, _ := os.Stat(c.Scenario) // a built-in has no file
	for _, name := range []string{c.JSON, c.HTML} {
		if name == "" || name == "-" {
			continue
		}
		if folder, err := os.Stat(filepath.Dir(name)); err != nil || !folder.IsDir() {
			return fmt.Errorf("cannot write %s: there is no folder %s", name, filepath.Dir(name))
		}
		if existing, err := os.Stat(name); err == nil && existing.IsDir() {
			return fmt.Errorf("cannot write %s: it is a folder", name)
		} else if os.SameFile(existing, input) {
			return fmt.Errorf("cannot write %s: it is the scenario", name)
		}
	}
	return nil
}

// play runs a scenario under a progress bar.
func play(ctx context.Context, s *netsim.Scenario, options netsim.Options, progress io.Writer) (*netsim.Report, error) {
	bar := newBar(progress)
	defer bar.clear()
	options.Progress = func(elapsed time.Duration, _ []netsim.PeerStatus) {
		bar.show(elapsed.Seconds()/s.Duration().Seconds(), fmt.Sprintf("%v of %v", elapsed.Truncate(time.Second), s.Duration()))
	}
	report, err := s.Run(ctx, options)
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return report, blame(err)
}

func verdict(report *netsim.Report) error {
	if report.Passed() {
		return nil
	}
	return errors.New("the run failed")
}

// save writes to a file, to stdout for "-", or nowhere for "".
func save(name string, stdout io.Writer, write func(io.Writer) error) error {
	switch name {
	case "":
		return nil
	case "-":
		return write(stdout)
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(write(buffered), buffered.Flush(), file.Close())
}
