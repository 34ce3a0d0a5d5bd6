package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/test/netsim"
)

// demoScenario adds no delay and no loss. The clocks are set wrong, so that the
// peers have something to agree on.
const demoScenario = `
peers: %d
duration: %v
warmup: %v
mesh: {degree: %d, max_links: %d}
network: {latency: 0s}
clocks: {offset: 10s, drift: 100ppm}
`

const (
	demoWarmup = 5 * time.Second
	// plainEvery is how often the table is printed where it cannot be redrawn.
	plainEvery = 5 * time.Second
)

func (c *demoCommand) Run(ctx context.Context, std cli.Streams, mesh *meshFlags) error {
	text := fmt.Sprintf(demoScenario, c.Peers, c.Duration, max(min(demoWarmup, c.Duration/2), 0), mesh.Degree, mesh.MaxLinks)
	scenario, err := netsim.Parse("demo", []byte(text))
	if err != nil {
		return flagError(err)
	}
	page, err := openInspector(mesh.Inspect, std)
	if err != nil {
		return err
	}
	defer page.close()

	table := &demoTable{out: std.Out, of: c.Duration}
	if c.JSON {
		table.out = std.Err
	}
	report, err := scenario.Run(ctx, netsim.Options{Live: true, Progress: func(elapsed time.Duration, peers []netsim.PeerStatus) {
		if len(peers) > 0 {
			page.show(peers[0].Peer)
		}
		table.draw(elapsed, peers)
	}})
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted before the peers' worlds were compared")
	case errors.Is(err, netsim.ErrScenario):
		return flagError(err)
	case err != nil:
		return err
	}
	return c.conclude(report, std.Out, table.out)
}

// flagError rewords "demo:2: max_links: ..." for one who typed flags, not a file.
func flagError(err error) error {
	_, cause, _ := strings.Cut(err.Error(), ": ")
	return cli.Usage(errors.New("--" + strings.ReplaceAll(cause, "_", "-")))
}

func (c *demoCommand) conclude(report *netsim.Report, stdout, screen io.Writer) error {
	fmt.Fprintln(screen)
	if err := report.WriteSummary(screen); err != nil {
		return err
	}
	if c.JSON {
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(report); err != nil {
			return err
		}
	}
	if !report.Passed() {
		return errors.New("the demo failed")
	}
	_, err := fmt.Fprintln(screen, "\nEvery peer holds the same world.")
	return err
}

// demoTable shows the peers: redrawn in place on a terminal, else as plain lines.
type demoTable struct {
	out     io.Writer
	of      time.Duration
	lines   int // that the last drawing took
	drawnAt time.Duration
	sent    map[int]uint64 // by each peer, as of then
}

func (t *demoTable) draw(elapsed time.Duration, peers []netsim.PeerStatus) {
	height, every := t.height(), time.Second/2
	if height == 0 {
		every = min(plainEvery, t.of/2)
	}
	if elapsed/max(every, 1) == t.drawnAt/max(every, 1) {
		return
	}
	lines := t.rows(elapsed, peers)
	if height == 0 {
		fmt.Fprintf(t.out, "%s\n\n", strings.Join(lines, "\n"))
		return
	}
	if room := max(height-2, 3); len(lines) > room {
		lines = append(lines[:room], fmt.Sprintf("and %d more", len(lines)-room))
	}
	fmt.Fprintf(t.out, "%s\x1b[J%s\n", strings.Repeat("\x1b[A", t.lines), strings.Join(lines, "\n"))
	t.lines = len(lines)
}

// height is the terminal's, or 0 if the table does not go to one.
func (t *demoTable) height() int {
	file, ok := t.out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	_, height, _ := term.GetSize(int(file.Fd())) // it fails on anything else
	return max(height, 0)
}

func (t *demoTable) rows(elapsed time.Duration, peers []netsim.PeerStatus) []string {
	var links int
	var mean time.Duration
	for _, p := range peers {
		links, mean = links+p.Links, mean+p.Clock/time.Duration(len(peers))
	}
	phase := fmt.Sprintf("%v of %v", elapsed.Truncate(time.Second), t.of)
	if elapsed > t.of+time.Second/2 {
		phase = "comparing worlds"
	}
	lines := []string{
		fmt.Sprintf("%s: %d WebRTC peers, %d of %d possible links", phase, len(peers), links/2, len(peers)*(len(peers)-1)/2),
		"peer  domain  links  clock offset  entities held    kB/s",
	}
	sent := map[int]uint64{}
	for _, p := range peers {
		sent[p.Number] = p.BytesSent
		rate := float64(p.BytesSent-min(t.sent[p.Number], p.BytesSent)) / (elapsed - t.drawnAt).Seconds() / 1000
		lines = append(lines, fmt.Sprintf("%4d  %6d  %5d  %+9.2f ms  %13d  %6.1f",
			p.Number, p.Domain, p.Links, (p.Clock-mean).Seconds()*1000, p.Held, rate))
	}
	t.drawnAt, t.sent = elapsed, sent
	return lines
}
