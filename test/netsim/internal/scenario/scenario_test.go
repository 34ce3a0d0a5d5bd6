package scenario

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/test/netsim/internal/netmodel"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

const clean = `name: storm
peers: 16
duration: 1m0s
network:
  latency: 10ms..60ms
  jitter: 20ms
  loss: 2.2%
  uplink: 256kB/s
  blocked_pairs: 10%
clocks: {offset: 10s, drift: 100ppm}
events:
  - {at: 15s, partition: [0-9, "10,11-15"]}
  - {at: 25s, heal: true}
  - {at: 35s, join: 2}
  - {at: 40s, leave: [host, 17]}
  - {at: 47s, clock_jump: [5], by: -1h}
  - {at: 48s, signal: down}
  - {at: 50s, network: mobile}
  - {at: 51s, access: {peers: [3], loss: 50%}}
expect:
  clock.spread_ms.p99: "<= 8"
`

func load(text string) (*Scenario, error) {
	s, err := Parse("storm.yaml", []byte(text))
	if err == nil {
		err = s.Check()
	}
	return s, err
}

func mustLoad(t *testing.T, text string) *Scenario {
	t.Helper()
	s, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAFileMeansWhatItSays(t *testing.T) {
	s := mustLoad(t, clean)
	want := netmodel.Conditions{MinLatency: 10 * ms, MaxLatency: 60 * ms, Jitter: 20 * ms, Loss: 0.022, Uplink: 256_000, Blocked: 0.1}
	if diff := cmp.Diff(want, s.Conditions()); diff != "" {
		t.Errorf("network (-want +got):\n%s", diff)
	}
	if s.TotalPeers() != 18 || s.Warmup != 10*time.Second || s.World.NPCs != 100 || s.Clocks.Drift != 100 {
		t.Errorf("read as %+v", s)
	}
	var events []string
	for _, e := range s.Events {
		events = append(events, e.String())
	}
	if diff := cmp.Diff([]string{
		"partition: [[0-9], [10, 11-15]]", "heal: true", "join: 2", "leave: [host, 17]", "clock_jump: [5], by: -1h0m0s",
		"signal: down", "network: {profile: mobile}", "access: {peers: [3], loss: 50%}",
	}, events); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}

func wide(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEverySpellingGivesTheSameScenario(t *testing.T) {
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"written back":    string(mustLoad(t, clean).YAML()),
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            edit("\n", "\r\n"),
		"UTF-16LE":        wide(binary.LittleEndian, "\ufeff"+edit("\n", "\r\n")),
		"UTF-16BE":        wide(binary.BigEndian, "\ufeff"+clean),
		"capitals":        strings.Replace(strings.ToUpper(clean), "STORM", "storm", 1),
		"camel case":      edit("blocked_pairs", "blockedPairs", "clock_jump", "Clock-Jump"),
		"spaces":          edit("10ms..60ms", "10 ms .. 60 ms", "20ms", "20\u00a0ms", "2.2%", "2.2 %", "256kB/s", "256 kB/s", "100ppm", "100 ppm"),
		"other units":     edit("2.2%", "0.022", "20ms", "0.02s", "256kB/s", "2.048Mbit/s", "<= 8", "≤8ms", "1m0s", "60s"),
		"events unsorted": edit("  - {at: 25s, heal: true}\n", "", "expect:", "  - {at: 25s, heal: yes}\nexpect:"),
		"JSON": "{\n\t\"$schema\": \"..\\/schema.json\", \"name\":\"storm\", \"peers\": 16,\n\t" + `"network": {"latency": "10ms..60ms", "jitter": "20ms",
			"loss": 0.022, "uplink": "256kB\/s", "blocked_pairs": "10%"}, "clocks": {"offset": "10s", "drift": "100ppm"}, "events": [
			{"at": "15s", "partition": ["0-9", [10, "11-15"]]}, {"at": "25s", "heal": true}, {"at": "35s", "join": 2},
			{"at": "40s", "leave": ["host", 17]}, {"at": "47s", "clock_jump": 5, "by": "-1h"}, {"at": "48s", "signal": "down"},
			{"at": "50s", "network": {"profile": "mobile"}}, {"at": "51s", "access": {"peers": 3, "loss": 0.5}}],
			"expect": {"clock.spread_ms.p99": "\u003c= 8"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(string(mustLoad(t, clean).YAML()), string(mustLoad(t, text).YAML())); diff != "" {
				t.Errorf("(-clean +variant):\n%s", diff)
			}
		})
	}
}

func TestAMistakeIsNamedWithItsLineAndAWayOut(t *testing.T) {
	for _, tc := range []struct{ old, wrong, want string }{
		{"latency", "lattency", `:5: unknown key "lattency"; did you mean "latency"?`},
		{"duration: 1m0s", "loss: 1%", `:3: unknown key "loss"; did you mean to put it under "network"?`},
		{"20ms", "20", `:6: jitter: 20 has no unit; did you mean "20ms" or "20s"?`},
		{"10ms..60ms", "10..60ms", `:5: latency: 10 has no unit; did you mean "10ms" or "10s"?`},
		{"10ms..60ms", "60ms..10ms", `:5: latency: 60ms..10ms runs backwards; did you mean "10ms..60ms"?`},
		{"2.2%", "5", `:7: loss: 5 is more than the whole; did you mean "5%"?`},
		{"2.2%", "2,2%", `:7: loss: "2,2%" is not a share; write it like 2% or 0.02`},
		{"2.2%", ".nan", `:7: loss: ".nan" is not a share; write it like 2% or 0.02`},
		{"2.2%", "101%", `:7: loss: 101% is out of range; it must be from 0% to 100%`},
		{"256kB/s", "256", `:8: uplink: 256 has no unit; did you mean "256kB/s"?`},
		{"100ppm", "100", `:10: drift: 100 has no unit; did you mean "100ppm"?`},
		{"peers: 16", "peers: 1e12", `:2: peers: 1e12 is out of range; it must be from 1 to 512`},
		{"peers: 16", "peers: 1 6", `:2: peers: "1 6" is not a whole number`},
		{"1m0s", "9999h", `:3: duration: 9999h is out of range; it must be from 1ms to 24h`},
		{"1m0s", "30s", `:14: at: 35s is after the run ends at 30s; make "duration" longer`},
		{"duration: 1m0s", "PEERS: 3", `:3: peers: is already set on line 2`},
		{"11-15", "11-16", `:12: partition: there is no peer 16; did you mean one of 0 to 15?`},
		{"11-15", "9-15", `:12: partition: peer 9 is on two sides`},
		{`, "10,11-15"`, "", `:12: partition: needs at least two sides; did you mean ["0-9", rest]?`},
		{"host, 17", "hots", `:15: leave: "hots" is not a peer's number, a range such as 0-3, or a role; did you mean "host"?`},
		{"at: 25s, ", "", `:13: at: is missing; say when the event happens, such as "at: 10s"`},
		{"heal: true", "heal: true, crash: 1", `:13: crash: cannot share an event with "heal"; give each its own`},
		{"heal: true", "heal: true, for: 1s", `:13: for: does not go with "heal"`},
		{"heal: true", "stall: 1", `:13: stall: needs "for" as well: how long it lasts`},
		{"mobile", "mobil", `:18: network: unknown value "mobil"; did you mean "mobile"?`},
		{"spread_ms.p99", "sprad_ms.p99", `:21: unknown report field "clock.sprad_ms.p99"; did you mean "clock.spread_ms.p99"?`},
		{".p99", "", `:21: report field "clock.spread_ms" has parts; did you mean "clock.spread_ms.p99"?`},
		{"<= 8", "about 8", `:21: clock.spread_ms.p99: "about 8" is not a bound; write it like "<= 8"`},
		{`"<= 8"`, ">= 8", `; put a bound in quotes, as in ">= 0.95"`},
		{clean, wide(binary.LittleEndian, clean), `; save the file as UTF-8, or as UTF-16 with a byte-order mark`},
		{"  jitter", "\tjitter", `; indent with spaces, not tabs`},
		{"2.2%", "", `:7: loss: has no value; give it one, or leave the key out`},
		{"clocks:", "---\nclocks:", `:10: a second document starts here; a file holds one scenario`},
	} {
		_, err := load(strings.Replace(clean, tc.old, tc.wrong, 1))
		if err == nil || !strings.HasPrefix(err.Error(), "storm.yaml:") || !strings.HasSuffix(err.Error(), tc.want) {
			t.Errorf("with %q:\n got %v\nwant storm.yaml%s", tc.wrong, err, tc.want)
		}
	}
}

func TestPeersThatHaveGoneMakeRoomForThoseWhoJoin(t *testing.T) {
	for events, want := range map[string]int{
		"{at: 3s, join: 2}":                                               6,
		"{at: 4s, join: 2}, {at: 3s, leave: [0, 1]}":                      4,
		"{at: 3s, join: 2}, {at: 4s, leave: [0, 1]}":                      6,
		"{at: 3s, crash: [0]}, {at: 3s, leave: [0]}, {at: 4s, join: 2}":   5,
		"{at: 3s, crash: [0]}, {at: 4s, join: 2}, {at: 5s, restart: [0]}": 6,
		"{at: 3s, crash: [host]}, {at: 4s, join: 2}":                      6,
	} {
		if got := mustLoad(t, "peers: 4\nduration: 10s\nevents: ["+events+"]").MostAtOnce(); got != want {
			t.Errorf("%s: %d at once, want %d", events, got, want)
		}
	}
}

func TestExpectationsAreJudged(t *testing.T) {
	r := report.Report{Engine: "virtual", Converged: true}
	r.Clock.SpreadMS = report.Distribution{P99: 8, Samples: 1}
	r.Upload.Mean = report.Measured(40_000, 0)
	for text, holds := range map[string]bool{
		`clock.spread_ms.p99: "<= 8"`: true, `clock.spread_ms.p99: "< 8"`: false, `clock.spread_ms.p99: "> 7.9ms"`: true,
		`clock.spread_ms.p99: ">= 9"`: false, `clock.spread_ms.p99: "!= 8"`: false, `clock.spread_ms.p99: 8`: true,
		`upload_bytes_per_s.mean: "<= 50kB/s"`: true, `upload_bytes_per_s.mean: "<= 30kB/s"`: false,
		`converged: true`: true, `converged: false`: false, `engine: "!= live"`: true, `transactions.lost: 0`: true,
		`ownership.gap_ms.p50: "<= 100"`: false, `ownership.nearest_share: "<= 1"`: false, // no samples
	} {
		r.Passed, r.Failures = true, nil
		if mustLoad(t, "expect: {"+text+"}").Expect.Judge(&r, 0); r.Passed != holds {
			t.Errorf("%s: passed is %v, want %v", text, r.Passed, holds)
		}
	}
}

func FuzzWhatIsReadIsWrittenBack(f *testing.F) {
	f.Add(clean)
	f.Add("events: &a [*a, *a]")
	f.Add("duration: 5s\nwarmup: 0s\naccess: [{peers: all, nat: strict}]\nworld: {npcs: 0, size: 1e6}")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := load(text)
		if err != nil {
			return
		}
		if diff := cmp.Diff(string(s.YAML()), string(mustLoad(t, string(s.YAML())).YAML())); diff != "" {
			t.Errorf("(-written +written again):\n%s", diff)
		}
	})
}
