package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dunlin/dunlin/bench/internal/page"
	"github.com/dunlin/dunlin/bench/internal/plot"
	"github.com/dunlin/dunlin/test/netsim"
)

// The rooms have one density of players. The larger is the crowd-128 scenario, cut short.
var rooms = []struct {
	peers, size        int
	transactions, loss float64
}{{32, 700, 2, 0}, {128, 1400, 0.1, 0.01}}

var shapes = []struct {
	name, topology string
	radius         int
}{
	{"full mesh", "full", 0},
	{"full mesh, interest", "full", 150},
	{"star, interest", "star", 150},
	{"partial", "partial", 0},
	{"partial, interest", "partial", 150},
}

const updateRate = 20

func topologies(r run) (string, error) {
	mean, age := plot.Panel{Title: "Mean upload, kB/s", Across: "peers"}, plot.Panel{Title: "Age of a near player's position, p50, ms", Across: "peers"}
	for _, shape := range shapes {
		mean.Series, age.Series = append(mean.Series, plot.Series{Name: shape.name}), append(age.Series, plot.Series{Name: shape.name})
	}
	var rows [][]string
	for _, room := range rooms {
		mean.Groups = append(mean.Groups, strconv.Itoa(room.peers))
		for i, shape := range shapes {
			s, err := netsim.Parse(fmt.Sprintf("%d, %s", room.peers, shape.name), fmt.Appendf(nil, `
peers: %d
duration: 15s
topology: %s
network: {latency: 10ms..60ms, jitter: 10ms, loss: %v}
clocks: {offset: 10s, drift: 100ppm}
world: {size: %d, npcs: 0, update_rate: %d, interest_radius: %d, transactions: %v}`,
				room.peers, shape.topology, room.loss, room.size, updateRate, shape.radius, room.transactions))
			if err != nil {
				return "", err
			}
			o, err := r.play(s, netsim.Options{})
			if err != nil {
				return "", err
			}
			upload := o.value("upload_bytes_per_s.mean")
			mean.Series[i].Y, age.Series[i].Y = append(mean.Series[i].Y, upload), append(age.Series[i].Y, o.value("streams.near_age_ms.p50"))
			rows = append(rows, slices.Concat([]string{strconv.Itoa(room.peers), shape.name, page.Verdict(o.Passed())}, o.cells(
				"upload_bytes_per_s.mean", "upload_bytes_per_s.max", "packets_per_s", "mesh.max_degree",
				"streams.near_age_ms.p50", "streams.near_age_ms.p99", "transactions.latency_ms.p99")))
		}
	}
	age.Groups = mean.Groups
	figure, err := r.page.Figure("topologies", "Upload and freshness for each topology", plot.Draw(mean, age))
	return figure + "\n" + page.Table(3, []string{
		"peers", "topology", "invariants", "mean kB/s", "max kB/s", "packets/s", "most links", "near age p50, ms", "near age p99, ms", "transaction p99, ms",
	}, rows), err
}
