package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// report collects samples in rows, with a column for each server.
type report struct {
	servers []string
	rows    []string
	samples map[string][][]float64
}

func newReport(servers []string) *report {
	return &report{servers: servers, samples: map[string][][]float64{}}
}

func (r *report) add(server int, row string, value float64) {
	if r.samples[row] == nil {
		r.rows, r.samples[row] = append(r.rows, row), make([][]float64, len(r.servers))
	}
	r.samples[row][server] = append(r.samples[row][server], value)
}

func (r *report) addLoad(server int, l load, o outcome) {
	if l.rate == 0 {
		r.add(server, l.name+": signals a second", o.perSecond)
	}
	r.add(server, l.name+": server CPU for each signal, µs", float64(o.cpu)/float64(time.Microsecond))
	r.add(server, l.name+": latency p50, ms", float64(o.p50)/float64(time.Millisecond))
	r.add(server, l.name+": latency p99, ms", float64(o.p99)/float64(time.Millisecond))
}

// markdown shows each median, with the least and the most beside it.
func (r *report) markdown() string {
	var out strings.Builder
	out.WriteString("| |")
	for _, server := range r.servers {
		fmt.Fprintf(&out, " `%s` |", filepath.Base(server))
	}
	fmt.Fprintf(&out, "\n| --- |%s\n", strings.Repeat(" ---: |", len(r.servers)))
	for _, row := range r.rows {
		fmt.Fprintf(&out, "| %s |", row)
		for _, values := range r.samples[row] {
			slices.Sort(values)
			n := len(values)
			fmt.Fprintf(&out, " %s", thousands((values[(n-1)/2]+values[n/2])/2))
			if n > 1 {
				fmt.Fprintf(&out, " (%s–%s)", thousands(values[0]), thousands(values[n-1]))
			}
			out.WriteString(" |")
		}
		out.WriteString("\n")
	}
	return out.String()
}

func thousands(value float64) string {
	if value < 999.5 {
		return fmt.Sprintf("%.3g", value)
	}
	digits := fmt.Sprintf("%.0f", value)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// splice replaces what stands between a file's markers.
func splice(path, text string) error {
	const begin, end = "<!-- signal:begin -->\n", "<!-- signal:end -->"
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	head, rest, _ := strings.Cut(string(content), begin)
	_, tail, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s has no %s and %s", path, strings.TrimSpace(begin), end)
	}
	return os.WriteFile(path, []byte(head+begin+text+end+tail), 0o600)
}
