package main

import (
	"fmt"
	"time"

	"github.com/dunlin/dunlin/bench/internal/loopback"
	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/test/netsim"
)

// gossipSub runs real peers of both kinds. The slower rate shows what each costs when the machine can keep up.
func gossipSub(r run) (string, error) {
	var rows [][]string
	for _, rate := range []int{20, 5} {
		w := loopback.Workload{Peers: 32, Rate: rate, Warmup: 8 * time.Second, Duration: 10 * time.Second}
		var ours float64
		for i, s := range []struct {
			name   string
			system loopback.System
		}{
			{"Dunlin", new(loopback.Dunlin)},
			{"GossipSub, default mesh", new(loopback.GossipSub)},
			{"GossipSub, degree 3 and no gossip", &loopback.GossipSub{Degree: 3}},
		} {
			result, err := loopback.Measure(r, s.system, w)
			if err != nil {
				return "", fmt.Errorf("%s: %w", s.name, err)
			}
			fmt.Fprintf(r.progress, "%s at %d Hz: %v\n", s.name, rate, result.Cost)
			if i == 0 {
				ours = result.BytesPerS
			}
			rows = append(rows, []string{
				fmt.Sprintf("%d Hz", rate), s.name, page.Number(result.BytesPerS / 1000), page.Number(result.PacketsPerS),
				fmt.Sprintf("%.1f%%", 100*result.Delivered), fmt.Sprintf("%.2f", result.Cost.CPU.Seconds()/result.Cost.Wall.Seconds()),
				fmt.Sprintf("%.2f", ours/result.BytesPerS),
			})
		}
	}
	return page.Table(2, []string{"rate", "system", "kB/s", "packets/s", "delivered", "cores busy", "Dunlin's bytes over these"}, rows), nil
}

// reality runs one scenario in virtual time and on real WebRTC.
func reality(r run) (string, error) {
	const room = "{peers: 16, duration: 40s, network: {latency: 10ms..60ms, jitter: 10ms}, world: {npcs: 16}, access: [{peers: all, browser: %t}]}"
	var rows [][]string
	var verdicts string
	for _, links := range []string{"native", "browser"} {
		s, err := netsim.Parse("reality", fmt.Appendf(nil, room, links == "browser"))
		if err != nil {
			return "", err
		}
		var uploads []float64
		for _, engine := range []string{"virtual", "live"} {
			o, err := r.play(s, netsim.Options{Live: engine == "live"})
			if err != nil {
				return "", err
			}
			uploads = append(uploads, o.value("upload_bytes_per_s.mean"))
			rows = append(rows, append([]string{links, engine, page.Verdict(o.Passed())},
				o.cells("upload_bytes_per_s.mean", "streams.near_age_ms.p50", "transactions.latency_ms.p99", "clock.spread_ms.p99")...))
		}
		verdicts += fmt.Sprintf("On %s links the simulator's upload is %+.1f%% off.\n", links, 100*(uploads[0]/uploads[1]-1))
	}
	return page.Table(3, []string{"links", "engine", "invariants", "mean kB/s", "near age p50, ms", "transaction p99, ms", "clock spread p99, ms"}, rows) + "\n" + verdicts, nil
}
