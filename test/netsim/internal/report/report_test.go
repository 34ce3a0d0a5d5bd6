package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPercentilesAreNeverLowAndAtMostAPercentHigh(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.SliceOfN(rapid.Int64Range(0, int64(24*time.Hour)), 1, 300).Draw(t, "samples")
		var h Histogram
		for _, sample := range samples {
			h.Add(time.Duration(sample))
		}
		slices.Sort(samples)
		d := h.Distribution()
		for percent, got := range map[int]float64{50: d.P50, 99: d.P99, 100: d.Max} {
			want := Milliseconds(time.Duration(samples[(len(samples)*percent+99)/100-1]))
			if got < want || got > want*1.01+0.011 {
				t.Fatalf("p%d is %v, want %v", percent, got, want)
			}
		}
	})
}

func hostile() *Report {
	const text = "</script><img src=x onerror=alert(1)>\x1b[2J"
	r := &Report{Scenario: text, History: &History{Marks: []Mark{{What: text}}}}
	for _, check := range Fields() {
		r.Fail(check, time.Second, 3, text+"\nand a second line")
	}
	return r
}

func TestAScenariosTextStaysTextOnThePage(t *testing.T) {
	var page strings.Builder
	if err := hostile().WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if got := page.String(); strings.Contains(got, "<img") || !strings.Contains(got, "&lt;/script&gt;&lt;img src=x") {
		t.Errorf("the name is not escaped:\n%s", got)
	}
}

func TestTheSummaryFitsAScreenAndHoldsNoEscapes(t *testing.T) {
	r := hostile()
	some := Distribution{Samples: 1}
	r.Transactions.LatencyMS, r.Streams.NearAgeMS, r.Clock.SpreadMS, r.Ownership.GapMS, r.Mesh.JoinMS = some, some, some, some, some
	var summary strings.Builder
	if err := r.WriteSummary(&summary); err != nil {
		t.Fatal(err)
	}
	if got := summary.String(); strings.Count(got, "\n") > 24 || strings.Contains(got, "\x1b") {
		t.Errorf("the summary is:\n%s", got)
	}
}

// These names are a contract with outside scripts.
func TestTheContractsFieldsExist(t *testing.T) {
	for _, field := range strings.Fields(`scenario seed engine peers trace_hash passed converged converge_ms
		mesh.links mesh.max_degree mesh.max_hops mesh.join_ms.p50 mesh.repair_ms.p99 mesh.agree_after_heal_ms.max
		cheats.attempted upload_bytes_per_s.mean upload_bytes_per_s.max
		transactions.sent transactions.lost transactions.latency_ms.p99 transactions.redundancy
		streams.near_age_ms.p50 streams.far_age_ms.p99 clock.spread_ms.p99 clock.rate_error_ppm clock.backward_ticks
		ownership.handoffs ownership.gap_ms.p50 ownership.double_writes ownership.lost_steps ownership.orphan_ms.max
		ownership.nearest_share ownership.flaps ownership.majority_overwritten`) {
		if !slices.Contains(Fields(), field) {
			t.Errorf("the report has no %s", field)
		}
	}
}
