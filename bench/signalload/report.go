package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dunlin/dunlin/bench/internal/page"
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
			fmt.Fprintf(&out, " %s", page.Number((values[(n-1)/2]+values[n/2])/2))
			if n > 1 {
				fmt.Fprintf(&out, " (%s–%s)", page.Number(values[0]), page.Number(values[n-1]))
			}
			out.WriteString(" |")
		}
		out.WriteString("\n")
	}
	return out.String()
}
