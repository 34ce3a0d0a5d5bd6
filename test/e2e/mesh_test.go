package e2e

import (
	"fmt"
	"math"
	"net"
	"slices"
	"testing"
)

func TestSixteenProcessesShareOneWorldThroughCrashes(t *testing.T) {
	const count, rounds = 16, 20
	server, addr := signalServer(t, "127.0.0.1:0")
	url, partial := "ws://"+addr+"/room", []string{"--degree", "4", "--max-links", "6"}
	var players []*player
	for range count - 1 { // all at once, so several may found a room
		players = append(players, launch(t, url, partial...))
	}
	for _, p := range players {
		p.ready()
	}
	agree(t, 0, players...)

	// Each player moves coins between its two purses, and marks both with the round.
	purses := map[*player][2]int{}
	for i, p := range players {
		made := p.do(`{"op":"batch","ops":[
			{"op":"spawn","components":{"coins":100,"round":0},"position":[%d,0],"focus":true},
			{"op":"spawn","components":{"coins":0,"round":0}}]}`, i*100).Results
		purses[p] = [2]int{made[0].Entity, made[1].Entity}
	}
	npc := players[0].do(`{"op":"spawn","policy":"proximity","position":[300,1]}`).Entity
	trade := func(round int) {
		for _, p := range players {
			p.do(`{"op":"batch","ops":[
				{"op":"set","entity":%d,"components":{"coins":%d,"round":%[4]d}},
				{"op":"set","entity":%[3]d,"components":{"coins":%[4]d,"round":%[4]d}}]}`, purses[p][0], 100-round, purses[p][1], round)
		}
		for _, p := range players {
			wholeTransactions(t, p.world(), purses)
		}
	}
	for round := 1; round <= rounds; round++ {
		trade(round)
	}
	heldBy(t, players[0], npc, players[3].domain)
	before := agree(t, 2*len(players)+1, players...)

	late := join(t, url, partial...)
	if got := late.world(); len(got) != len(before) {
		t.Fatalf("a late joiner is ready with %d of %d entities", len(got), len(before))
	}
	for _, e := range before {
		late.hears("spawned", e.Entity)
	}
	everyone := append(slices.Clone(players), late)
	agree(t, len(before), everyone...)
	for _, p := range everyone {
		if links := p.state().Links; len(links) == 0 || len(links) > 6 {
			t.Errorf("domain %d has links to %v", p.domain, links)
		}
	}
	eventually(t, func() error { return clocksAgree(everyone) })

	// The server dies, with the host, the NPC's holder and two more.
	host := late.state().Host
	server.kill()
	players = slices.DeleteFunc(players, func(p *player) bool {
		doomed := p.domain == host || p == everyone[3] || p == everyone[7] || p == everyone[11]
		if doomed {
			p.kill()
		}
		return doomed
	})
	trade(rounds + 1)
	signalServer(t, addr)
	survivors := append(slices.Clone(players), late)
	agree(t, 2*len(players)+1, survivors...)

	for _, p := range survivors {
		eventually(t, func() error { return need(p.state().ServerConnected, "domain %d has not redialled", p.domain) })
	}
	agree(t, 2*len(players)+1, append(survivors, join(t, url, partial...))...)
}

func wholeTransactions(t *testing.T, world []entity, purses map[*player][2]int) {
	t.Helper()
	rounds := map[int]string{}
	for _, e := range world {
		rounds[e.Entity] = string(e.Components["round"])
	}
	for _, pair := range purses {
		if rounds[pair[0]] != rounds[pair[1]] {
			t.Fatalf("half a transaction: purses %v are at rounds %q and %q", pair, rounds[pair[0]], rounds[pair[1]])
		}
	}
}

func clocksAgree(players []*player) error {
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range players {
		s := p.state()
		low, high = min(low, s.ClockMS-s.WallMS), max(high, s.ClockMS-s.WallMS)
	}
	return need(high-low < 16, "room clocks are %.1f ms apart", high-low)
}

func TestLANPeersNeedNoServer(t *testing.T) {
	addr := freeAddress(t)
	url := fmt.Sprintf("lan://%s/den", addr)
	first := join(t, url, "--lan-addr", addr)
	first.do(`{"op":"spawn","components":{"fire":true}}`)
	agree(t, 1, first, join(t, url), join(t, url))
}

// freeAddress returns a loopback address on which nothing listens.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
