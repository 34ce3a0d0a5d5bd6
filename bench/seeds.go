package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/test/netsim"
)

// seeds shows the range of each figure over seeds 1 to 5, for the scenarios that one lucky seed could flatter.
func seeds(r run) (string, error) {
	const upload, ages = "upload_bytes_per_s.mean ", "streams.near_age_ms.p99 transactions.latency_ms.p99 "
	var rows [][]string
	for _, shown := range []struct{ name, fields string }{
		{"crowd-128", upload + "upload_bytes_per_s.max streams.near_age_ms.p50 streams.near_age_ms.p99 clock.spread_ms.p99"},
		{"crowd-faults", upload + "mesh.links_opened"},
		{"mobile", upload + "mesh.links_opened mesh.join_ms.p50"},
		{"squeeze", ages + "transactions.redundancy mesh.join_ms.p99"},
		{"thin-host", ages + "mesh.join_ms.p50 ownership.gap_ms.p99 clock.spread_ms.p99"},
	} {
		outcomes, err := r.playSeeds(shown.name)
		if err != nil {
			return "", err
		}
		var figures []string
		for field := range strings.FieldsSeq(shown.fields) {
			var values []float64
			for _, o := range outcomes {
				values = append(values, o.value(field))
			}
			figures = append(figures, fmt.Sprintf("`%s` %s–%s", field, page.Number(slices.Min(values)), page.Number(slices.Max(values))))
		}
		met := !slices.ContainsFunc(outcomes, func(o outcome) bool { return !o.Passed() })
		rows = append(rows, []string{"`" + shown.name + "`", page.Verdict(met), strings.Join(figures, "<br>")})
	}
	return page.Table(3, []string{"scenario", "invariants and `expect`", "seeds 1 to 5, with bytes as kB"}, rows), nil
}

func (r run) playSeeds(name string) (outcomes []outcome, err error) {
	s, err := netsim.Load(name)
	if err != nil {
		return nil, err
	}
	reseed := func(seed uint64) *netsim.Scenario {
		reseeded, _ := s.With(netsim.Changes{Seed: &seed}) // Any seed is valid.
		return reseeded
	}
	for played := range netsim.Swarm(r, 1, 5, 0, reseed) {
		fmt.Fprintf(r.progress, "%s, seed %d %s\n", name, played.Seed, strings.Join(played.Report.Failures(), "; "))
		outcomes = append(outcomes, outcome{Report: played.Report})
	}
	return outcomes, r.Err()
}
