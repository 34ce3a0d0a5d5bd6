package netsim

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/engine"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
	"github.com/dunlin/dunlin/test/netsim/internal/scenario"
	"github.com/dunlin/dunlin/test/netsim/internal/swarm"
)

// Options say how to run a scenario. The zero value runs it in virtual time.
type Options struct {
	// Live runs real WebRTC peers and a real signal server, in this process and in real time.
	Live bool
	// History keeps the charts and the replay for [Report.WriteHTML].
	History bool
	// Trace, if set, tells what happens as it happens.
	Trace *Trace
	// Progress, if set, is called four times in each simulated second.
	Progress func(elapsed time.Duration, peers []PeerStatus)
}

// Trace asks for a line on each fault, link, event of a game and change of holder.
type Trace struct {
	// Out takes the lines. The trace ignores its errors.
	Out io.Writer
	// Peers keeps only the lines of these peers.
	Peers []int
	// Entities keeps only the lines on these: ids, or names such as "npc7" and "avatar3".
	Entities []string
	// From and To bound the time. A zero To is the end.
	From, To time.Duration
	// Detail adds every packet and transaction, and the peers' debug logs.
	Detail bool
}

func (t *Trace) internal() *observe.Trace {
	if t == nil {
		return nil
	}
	return &observe.Trace{Out: t.Out, Peers: t.Peers, Entities: append([]string(nil), t.Entities...), From: t.From, To: t.To, Detail: t.Detail}
}

// PeerStatus is how one peer that has joined stands.
type PeerStatus struct {
	Number int
	// Peer may be used during the call, and after it only for what any goroutine may do.
	Peer   *peer.Peer
	Domain peer.Domain
	// Links are open links, and Held the entities that it holds.
	Links, Held int
	// Clock is its room time less true time. Only differences between peers mean anything.
	Clock     time.Duration
	BytesSent uint64
}

// Run plays the built-in workload under the scenario. A run that breaks an
// invariant is no error: its report says so. If ctx ends first, there is no report.
func (s *Scenario) Run(ctx context.Context, options Options) (*Report, error) {
	if err := engine.Refuse(s.s, options.Live); err != nil {
		return nil, badScenario{err}
	}
	how := engine.Options{History: options.History, Trace: options.Trace.internal()}
	if options.Live {
		how.Stage = liveStage
	}
	if options.Progress != nil {
		how.Progress = func(room *engine.Room) { options.Progress(room.Now(), status(room)) }
	}
	r, err := engine.Run(ctx, s.s, how)
	if err != nil {
		return nil, err
	}
	return &Report{r}, nil
}

func status(room *engine.Room) []PeerStatus {
	var peers []PeerStatus
	for _, p := range room.Players {
		if !p.Ready() {
			continue
		}
		s := PeerStatus{Number: p.Number, Peer: p.Peer, Domain: p.Peer.Domain(), Links: p.Subject.Degree(), Clock: p.Subject.Lead(), BytesSent: p.Subject.BytesSent()}
		for range p.Peer.Held() {
			s.Held++
		}
		peers = append(peers, s)
	}
	return peers
}

// Shrink looks for a smaller scenario that fails the same check as in a report
// of this one. If ctx ends, it returns the smallest so far.
func (s *Scenario) Shrink(ctx context.Context, failed *Report) *Scenario {
	if failed.Passed() {
		return s
	}
	return &Scenario{swarm.Shrink(s.s, func(candidate *scenario.Scenario) bool {
		r, err := engine.Run(ctx, candidate, engine.Options{})
		return err == nil && !r.Passed && r.Failures[0].Check == failed.r.Failures[0].Check
	})}
}

// Report is what an observer outside the peers measured, against true time.
type Report struct{ r *report.Report }

// Passed reports whether every invariant and every expectation held.
func (r *Report) Passed() bool { return r.r.Passed }

// Failures says what did not hold, when, and on which peer.
func (r *Report) Failures() []string {
	failures := make([]string, len(r.r.Failures))
	for i, f := range r.r.Failures {
		failures[i] = f.String()
	}
	return failures
}

// Number returns a numeric field, such as "clock.spread_ms.p99". It reports
// false if there is no such field, or the run had no samples for it.
func (r *Report) Number(field string) (float64, bool) {
	v := r.r.Values()[field]
	return v.Number, v.Sampled && !v.IsText
}

// RarePaths lists what Dunlin does only when things go wrong, such as "write voided".
func RarePaths() (names []string) {
	for _, path := range report.Paths() {
		names = append(names, string(path))
	}
	return names
}

// Entered returns how often the run took one of the [RarePaths].
func (r *Report) Entered(path string) int { return r.r.RarePaths[report.Path(path)] }

// SetReplay names the command that runs the scenario again, which the summary and the page of a failed run show.
func (r *Report) SetReplay(command string) { r.r.Replay = command }

// MarshalJSON returns the whole report. A virtual run's depends on the scenario and its seed alone.
func (r *Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.r) }

// WriteSummary writes a summary that fits one screen.
func (r *Report) WriteSummary(w io.Writer) error { return r.r.WriteSummary(w) }

// WriteHTML writes one self-contained page. The run needs [Options.History].
func (r *Report) WriteHTML(w io.Writer) error { return r.r.WriteHTML(w) }

// Compare writes the main figures of several reports side by side.
func Compare(w io.Writer, reports ...*Report) error {
	inner := make([]*report.Report, len(reports))
	for i, r := range reports {
		inner[i] = r.r
	}
	return report.WriteComparison(w, inner)
}
