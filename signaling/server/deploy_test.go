package server

import (
	"crypto/rand"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/dunlin/dunlin/signaling/lobby"
)

// Half of the matches come from ?next=4, and half from quick match. In each
// deploy a stranger waits in both queues, for any seat that is left unguarded.
// test/signaling plays the same deploys with whole peers.
func TestFiftyMatchesKeepTheirPlayersThroughARollingAndAFullRestart(t *testing.T) {
	t.Parallel()
	const matches, size, queue = 50, 4, "/arena?next=4"
	config := Config{Secret: rand.Text(), Settle: -1}
	nodes := grow(t, config, grow(t, config, grow(t, config, nil)))

	var players []*stay
	on := map[*stay]*site{}
	for i := range matches * size {
		node, url := nodes[i%3], queue
		if i >= matches*size/2 {
			url = node.match("", lobby.Wish{MaxPlayers: size}).URL
		}
		players = append(players, node.stay(url))
		on[players[i]] = node
	}
	check := func() {
		t.Helper()
		for match := range slices.Chunk(players, size) {
			together(match...)
		}
		hub := nodes[0].hub
		eventually(t, "each group has four", func() bool {
			for match := range slices.Chunk(players, size) {
				for _, other := range players {
					if hub.routes(match[0], other) != slices.Contains(match[1:], other) {
						return false
					}
				}
			}
			return true
		})
	}
	// One of each match is back before the strangers, and the others after them.
	redial := func(lost func(*stay) bool) {
		t.Helper()
		var strangers []*stay
		for round := range size {
			for i := round; i < len(players); i += size {
				if p := players[i]; lost(p) {
					_ = p.awaitEnd()
					on[p] = nodes[(i+round)%len(nodes)]
					p.redial(on[p])
				}
			}
			if round == 0 {
				strangers = []*stay{nodes[0].stay(queue), nodes[1].stay(nodes[1].match("", lobby.Wish{MaxPlayers: size}).URL)}
			}
		}
		check()
		for _, stranger := range strangers {
			for _, p := range players {
				if nodes[0].hub.routes(stranger, p) {
					t.Fatal("a stranger is in a match")
				}
			}
			stranger.session.Leave()
			stranger.drop()
		}
	}
	check()

	for range 3 {
		old := nodes[0]
		old.stop()
		nodes = nodes[1:]
		redial(func(p *stay) bool { return on[p] == old })
		nodes = grow(t, config, nodes)
	}
	for _, node := range nodes {
		node.stop()
	}
	nodes = grow(t, config, grow(t, config, grow(t, config, nil)))
	redial(func(*stay) bool { return true })
}

// routes reports whether a signal would pass between two sessions.
func (h *hub) routes(from, to *stay) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	_, _, ok := h.roster.Route(uuid.MustParse(string(from.conn.ID())), uuid.MustParse(string(to.conn.ID())))
	return ok
}
