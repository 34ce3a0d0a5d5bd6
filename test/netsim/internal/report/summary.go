package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// summaryFailures keeps the summary to one screen.
const summaryFailures = 3

// Verdict is "PASSED" or "FAILED".
func (r *Report) Verdict() string {
	if r.Passed {
		return "PASSED"
	}
	return "FAILED"
}

// Period is the time that rates and percentiles cover.
func (r *Report) Period() string { return fmt.Sprintf("%gs to %gs", r.WarmupS, r.DurationS) }

// timing is a distribution under the name that people see.
type timing struct {
	Name string
	Distribution
}

func (r *Report) timings() []timing {
	var sampled []timing
	for _, t := range []timing{
		{"transaction latency", r.Transactions.LatencyMS},
		{"stream age, near", r.Streams.NearAgeMS},
		{"stream age, far", r.Streams.FarAgeMS},
		{"confirmation", r.Economy.LatencyMS},
		{"clock spread", r.Clock.SpreadMS},
		{"handoff gap", r.Ownership.GapMS},
		{"orphan adopted", r.Ownership.OrphanMS},
		{"join (whole run)", r.Mesh.JoinMS},
		{"routes repaired", r.Mesh.RepairMS},
		{"agreed after heal", r.Mesh.AgreeAfterHealMS},
	} {
		if t.Samples > 0 {
			sampled = append(sampled, t)
		}
	}
	return sampled
}

// facts are the figures that are not distributions, as a topic and a line each.
func (r *Report) facts() [][2]string {
	world := "the peers did not agree"
	if r.Converged {
		world = fmt.Sprintf("agreed %.0f ms after the workload stopped", r.ConvergeMS.Value)
	}
	own := &r.Ownership
	facts := [][2]string{
		{"world", world},
		{"mesh", fmt.Sprintf("%d links, degree up to %d, routes up to %d hops", r.Mesh.Links, r.Mesh.MaxDegree, r.Mesh.MaxHops)},
		{"upload", fmt.Sprintf("%s kB/s mean, %s kB/s max, %s packets/s",
			r.Upload.Mean.format("%.1f", 1e-3), r.Upload.Max.format("%.1f", 1e-3), r.PacketsPerS.format("%.0f", 1))},
		{"transactions", fmt.Sprintf("%d sent, %d lost, redundancy %s",
			r.Transactions.Sent, r.Transactions.Lost, r.Transactions.Redundancy.format("%.3f", 1))},
		{"clock", fmt.Sprintf("rate error %s ppm, %d backward ticks", r.Clock.RateErrorPPM.format("%.0f", 1), r.Clock.BackwardTicks)},
		{"handoffs", fmt.Sprintf("%d, of which %d flapped; nearest player held %s", own.Handoffs, own.Flaps, own.NearestShare.format("%.1f%%", 100))},
		{"ownership", fmt.Sprintf("%d double writes, %d lost steps, %d overwritten by a minority, %d needless seizures",
			own.DoubleWrites, own.LostSteps, own.MajorityOverwritten, own.NeedlessSeizures)},
	}
	if m := &r.Messages; m.Sent > 0 {
		facts = append(facts, [2]string{"messages", fmt.Sprintf("%d sent, %d lost, %d out of order", m.Sent, m.Lost, m.OutOfOrder)})
	}
	if e := &r.Economy; e.Confirmed+e.Refused+e.Undecided > 0 {
		facts = append(facts, [2]string{"economy", fmt.Sprintf("%d confirmed, %d refused, %d undecided; %d duplicated, %d lost",
			e.Confirmed, e.Refused, e.Undecided, e.Duplicated, e.Lost)})
	}
	return facts
}

func (m Measure) format(verb string, scale float64) string {
	if !m.Sampled {
		return "-"
	}
	return fmt.Sprintf(verb, m.Value*scale)
}

// WriteSummary writes the report for a terminal.
func (r *Report) WriteSummary(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s: %d peers, %s mesh, %gs, seed %d, %s\n",
		r.Verdict(), Printable(r.Scenario), r.Peers, r.Topology, r.DurationS, r.Seed, r.Engine)
	for i, f := range r.Failures {
		if i == summaryFailures {
			fmt.Fprintf(&b, "  and %d more; see --json\n", len(r.Failures)-i)
			break
		}
		headline, _, _ := strings.Cut(f.String(), "\n")
		fmt.Fprintf(&b, "  %s\n", Printable(headline))
	}
	if !r.Passed && r.Replay != "" {
		fmt.Fprintf(&b, "  replay: %s\n", Printable(r.Replay))
	}
	b.WriteString("\n")
	for _, fact := range r.facts() {
		fmt.Fprintf(&b, "%-14s%s\n", fact[0], fact[1])
	}
	fmt.Fprintf(&b, "\n%-20s%10s%10s%10s\n", r.Period()+", in ms", "p50", "p99", "max")
	for _, t := range r.timings() {
		fmt.Fprintf(&b, "%-20s%10.1f%10.1f%10.1f\n", t.Name, t.P50, t.P99, t.Max)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Printable replaces what a terminal would act on instead of showing.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// compared are the fields that tell runs apart.
var compared = []string{
	"passed", "peers", "topology", "mesh.links", "mesh.max_degree", "mesh.max_hops",
	"upload_bytes_per_s.mean", "upload_bytes_per_s.max", "packets_per_s",
	"transactions.latency_ms.p50", "transactions.latency_ms.p99", "transactions.redundancy",
	"streams.near_age_ms.p50", "streams.near_age_ms.p99", "streams.far_age_ms.p99",
	"clock.spread_ms.p99", "ownership.gap_ms.p50", "ownership.nearest_share", "mesh.join_ms.p99",
}

// WriteComparison writes reports side by side, one column each.
func WriteComparison(w io.Writer, reports []*Report) error {
	columns := make([]map[string]Value, len(reports))
	for i, r := range reports {
		columns[i] = r.Values()
	}
	var b strings.Builder
	for _, field := range compared {
		fmt.Fprintf(&b, "%-28s\t", field)
		for _, values := range columns {
			fmt.Fprintf(&b, "  %s\t", values[field])
		}
		b.WriteString("\n")
	}
	table := tabwriter.NewWriter(w, 0, 0, 0, ' ', tabwriter.AlignRight)
	if _, err := io.WriteString(table, b.String()); err != nil {
		return err
	}
	return table.Flush()
}
