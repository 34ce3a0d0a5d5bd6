package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/test/netsim"
)

// builtin plays a built-in scenario, and returns the cells that start its row.
func (r run) builtin(name string) (outcome, []string, error) {
	s, err := netsim.Load(name)
	if err != nil {
		return outcome{}, nil, err
	}
	o, err := r.play(s, netsim.Options{})
	if err != nil {
		return o, nil, err
	}
	return o, []string{"`" + name + "`", page.Verdict(o.Passed())}, nil
}

// scenarios shows the figures that each of some built-in scenarios exists to bound.
func scenarios(r run) (string, error) {
	var rows [][]string
	for _, shown := range []struct{ name, fields string }{
		{"twelve", "mesh.links clock.spread_ms.p99 transactions.latency_ms.p99 transactions.redundancy"},
		{"full-rate", "clock.spread_ms.p99 transactions.latency_ms.p99 transactions.redundancy"},
		{"thirty-two", "ownership.gap_ms.p50 ownership.nearest_share ownership.flap_share"},
		{"holders-crash", "ownership.orphan_ms.max"},
		{"host-crash", "ownership.orphan_ms.max"},
		{"split-brain", "mesh.agree_after_heal_ms.max"},
		{"cheat-clock", "clock.spread_ms.p99"},
		{"cheat-flood", "transactions.latency_ms.p99"},
		{"cheat-drop", "transactions.latency_ms.p99"},
	} {
		o, row, err := r.builtin(shown.name)
		if err != nil {
			return "", err
		}
		var figures []string
		for field := range strings.FieldsSeq(shown.fields) {
			figures = append(figures, fmt.Sprintf("`%s` %s", field, page.Number(o.value(field))))
		}
		rows = append(rows, append(row, strings.Join(figures, "<br>"), page.Number(o.cost.CPU.Seconds())))
	}
	return page.Table(3, []string{"scenario", "invariants and `expect`", "figures", "CPU seconds"}, rows), nil
}

func crowds(r run) (string, error) {
	var rows [][]string
	for _, name := range []string{"crowd-128", "crowd-256", "crowd-512", "many-npcs"} {
		o, row, err := r.builtin(name)
		if err != nil {
			return "", err
		}
		rows = append(rows, slices.Concat(row, o.cells(
			"upload_bytes_per_s.mean", "upload_bytes_per_s.max", "streams.near_age_ms.p50", "streams.near_age_ms.p99",
			"streams.far_age_ms.p99", "clock.spread_ms.p99", "clock.rate_error_ppm"), []string{page.Number(o.cost.CPU.Seconds())}))
	}
	return page.Table(2, []string{
		"scenario", "invariants and `expect`", "mean kB/s", "max kB/s", "near age p50, ms", "near age p99, ms", "far age p99, ms",
		"clock spread p99, ms", "rate error, ppm", "CPU seconds",
	}, rows), nil
}
