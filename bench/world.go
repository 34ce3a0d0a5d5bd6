package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/dunlin/dunlin/bench/internal/page"
)

// figures are what the page shows of the Go benchmarks in peer and predict. Those
// with two cases show how the cost follows the work.
var figures = []struct {
	what, metric string
	scale        float64
	cases        [2]string
}{
	{"The holder's `Update`, p50, ms", "holder-p50-µs", 1e-3, sizes("Update")},
	{"A receiver's `Update`, p50, ms", "receiver-p50-µs", 1e-3, sizes("Update")},
	{"A receiver's `Update`, p99, ms", "receiver-p99-µs", 1e-3, sizes("Update")},
	{"Bytes of heap for each entity", "B/entity", 1, sizes("Memory")},
	{"A late join: on the network, ms", "network-ms", 1, sizes("LateJoin")},
	{"A late join: both ends' work, ms", "ns/op", 1e-6, sizes("LateJoin")},
	{"Allocations for 1,000 streamed writes: direct, and relayed", "extra-allocs/op", 1, [2]string{"Streaming/direct", "Streaming/relayed"}},
	{"Playing for 1 and for 10 minutes: work, ms", "ns/op", 1e-6, [2]string{"RunLength/1", "RunLength/10"}},
	{"Playing for 1 and for 10 minutes: heap, kB", "heap-kB", 1, [2]string{"RunLength/1", "RunLength/10"}},
	{"`predict`: a snapshot of 10 changes among 1,000 and 100,000 entities, µs", "ns/op", 1e-3, [2]string{"Snapshot/entities=1000/changed=10", "Snapshot/entities=100000/changed=10"}},
	{"`predict`: a snapshot of 1,000 changes, likewise, µs", "ns/op", 1e-3, [2]string{"Snapshot/entities=1000/changed=1000", "Snapshot/entities=100000/changed=1000"}},
	{"`predict`: 8 ticks of 1,000 entities on plain slices, and rolled back, ms", "ns/op", 1e-6, [2]string{"Rollback/plain_step", "Rollback/correct,_rewind_and_replay"}},
}

func sizes(benchmark string) [2]string { return [2]string{benchmark + "/10000", benchmark + "/90000"} }

var resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)$`)

// parseBenchmarks returns each metric under its case's name and its unit.
func parseBenchmarks(output string) map[[2]string]float64 {
	metrics := map[[2]string]float64{}
	for _, line := range resultLine.FindAllStringSubmatch(output, -1) {
		for fields := strings.Fields(line[2]); len(fields) >= 2; fields = fields[2:] {
			if v, err := strconv.ParseFloat(fields[0], 64); err == nil {
				metrics[[2]string{line[1], fields[1]}] = v
			}
		}
	}
	return metrics
}

func world(r run) (string, error) {
	const module = "github.com/dunlin/dunlin/"
	test := exec.CommandContext(r, "go", "test", "-run", "^$", "-bench", ".", "-p", "1", module+"peer", module+"predict")
	test.Dir, test.Stderr = "..", r.progress
	output, err := test.Output()
	if fmt.Fprintf(r.progress, "%s", output); err != nil {
		return "", fmt.Errorf("go test -bench: %w", err)
	}
	metrics := parseBenchmarks(string(output))
	var rows [][]string
	for _, f := range figures {
		row := []string{f.what}
		for _, name := range f.cases {
			v, ok := metrics[[2]string{name, f.metric}]
			if !ok {
				return "", fmt.Errorf("no benchmark %s reported %s", name, f.metric)
			}
			row = append(row, page.Number(v*f.scale))
		}
		rows = append(rows, row)
	}
	return page.Table(1, []string{"", "10,000 entities, or the first case", "90,000 entities, or the second"}, rows), nil
}
