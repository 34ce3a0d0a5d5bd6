// Package report holds what a simulation measured, and shows it: as JSON, as a
// summary for a terminal, as a page, and beside other runs.
package report

import (
	"encoding/json"
	"fmt"
	"math"
	"time"
)

// Report is the outcome of one run. Its JSON is a contract with outside scripts.
type Report struct {
	Scenario  string    `json:"scenario"`
	Seed      uint64    `json:"seed"`
	Engine    string    `json:"engine"`
	Peers     int       `json:"peers"`
	Topology  string    `json:"topology"`
	DurationS float64   `json:"duration_s"`
	TraceHash string    `json:"trace_hash,omitempty"`
	Passed    bool      `json:"passed"`
	Failures  []Failure `json:"failures"`

	Converged  bool    `json:"converged"`
	ConvergeMS Measure `json:"converge_ms"`

	Mesh struct {
		Links            int          `json:"links"`
		MaxDegree        int          `json:"max_degree"`
		MaxHops          int          `json:"max_hops"`
		LinksOpened      int          `json:"links_opened"`
		JoinRetries      int          `json:"join_retries"`
		JoinMS           Distribution `json:"join_ms"`
		RepairMS         Distribution `json:"repair_ms"`
		AgreeAfterHealMS Distribution `json:"agree_after_heal_ms"`
	} `json:"mesh"`

	Cheats struct {
		Attempted int `json:"attempted"`
		Succeeded int `json:"succeeded"`
	} `json:"cheats"`

	Upload struct {
		Mean Measure `json:"mean"`
		Max  Measure `json:"max"`
	} `json:"upload_bytes_per_s"`
	// PacketsPerS is the mean over peers.
	PacketsPerS Measure `json:"packets_per_s"`
	// PayloadPerS splits the mean upload's payload by kind of message.
	PayloadPerS map[string]float64 `json:"payload_bytes_per_s"`

	Transactions struct {
		Sent       int          `json:"sent"`
		Lost       int          `json:"lost"`
		LatencyMS  Distribution `json:"latency_ms"`
		Redundancy Measure      `json:"redundancy"`
	} `json:"transactions"`

	Streams struct {
		NearAgeMS Distribution `json:"near_age_ms"`
		FarAgeMS  Distribution `json:"far_age_ms"`
	} `json:"streams"`

	Clock struct {
		SpreadMS      Distribution `json:"spread_ms"`
		RateErrorPPM  Measure      `json:"rate_error_ppm"`
		BackwardTicks int          `json:"backward_ticks"`
	} `json:"clock"`

	Ownership struct {
		Handoffs            int          `json:"handoffs"`
		GapMS               Distribution `json:"gap_ms"`
		DoubleWrites        int          `json:"double_writes"`
		LostSteps           int          `json:"lost_steps"`
		OrphanMS            Distribution `json:"orphan_ms"`
		NearestShare        Measure      `json:"nearest_share"`
		Flaps               int          `json:"flaps"`
		FlapShare           Measure      `json:"flap_share"`
		MajorityOverwritten int          `json:"majority_overwritten"`
		AvatarsReplaced     int          `json:"avatars_replaced"`
		NeedlessSeizures    int          `json:"needless_seizures"`
	} `json:"ownership"`

	Economy struct {
		Confirmed  int          `json:"confirmed"`
		Refused    int          `json:"refused"`
		LatencyMS  Distribution `json:"latency_ms"`
		Duplicated int          `json:"duplicated"`
		Lost       int          `json:"lost"`
		Undecided  int          `json:"undecided"`
	} `json:"economy"`

	Messages struct {
		Sent       int `json:"sent"`
		Lost       int `json:"lost"`
		OutOfOrder int `json:"out_of_order"`
	} `json:"messages"`

	// RarePaths counts those that the run entered.
	RarePaths map[Path]int `json:"rare_paths"`

	// Source is the scenario as a file, WarmupS its warm-up, and Replay the command that runs it again.
	Source  string  `json:"-"`
	WarmupS float64 `json:"-"`
	Replay  string  `json:"-"`
	// History is kept only for a page.
	History *History `json:"-"`
}

// Failure is an invariant or an expectation that did not hold.
type Failure struct {
	// Check is the report field that it concerns, or "panic", "peer" or "workload".
	Check string  `json:"check"`
	AtS   float64 `json:"at_s"`
	// Peer is nil if the failure is the whole room's.
	Peer    *int   `json:"peer"`
	Message string `json:"message"`
}

// NoPeer is given to [Report.Fail] for a failure of the whole room.
const NoPeer = -1

// maxFailures is how many failures of one check are spelt out. The counts go on.
const maxFailures = 3

// Fail records a failure.
func (r *Report) Fail(check string, at time.Duration, peer int, message string) {
	r.Passed = false
	listed := 0
	for _, f := range r.Failures {
		if f.Check == check {
			listed++
		}
	}
	if listed == maxFailures {
		return
	}
	f := Failure{Check: check, AtS: Round(at.Seconds(), 3), Message: message}
	if peer != NoPeer {
		f.Peer = &peer
	}
	r.Failures = append(r.Failures, f)
}

func (f Failure) String() string {
	where := ""
	if f.Peer != nil {
		where = fmt.Sprintf(" on peer %d", *f.Peer)
	}
	return fmt.Sprintf("%s at %.3fs%s: %s", f.Check, f.AtS, where, f.Message)
}

// Measure is one number, which a run may have had nothing to work out from.
type Measure struct {
	Value   float64
	Sampled bool
}

// Measured returns a measure rounded to so many decimal places.
func Measured(v float64, places int) Measure { return Measure{Round(v, places), true} }

// Ratio returns a over b, or no measure if b is zero.
func Ratio(a, b float64, places int) Measure {
	if b == 0 {
		return Measure{}
	}
	return Measured(a/b, places)
}

// MarshalJSON writes the bare number, which is 0 without samples.
func (m Measure) MarshalJSON() ([]byte, error) { return json.Marshal(m.Value) }

// Round rounds to so many decimal places.
func Round(v float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(v*scale)/scale + 0 // adding zero turns -0 into 0
}
