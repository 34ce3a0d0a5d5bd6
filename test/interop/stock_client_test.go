//go:build interop

package interop

import (
	"strings"
	"testing"

	"github.com/dunlin/dunlin/signaling/lobby"
)

// game is a stock matchbox_socket client.
type game struct {
	*process
	id string
}

func play(t *testing.T, url string) game {
	t.Helper()
	p := start(t, built(t, "stock-client"), url)
	return game{p, strings.TrimPrefix(p.says("id "), "id ")}
}

// meet waits until data has gone both ways between every pair, over WebRTC.
func meet(games ...game) {
	for _, a := range games {
		for _, b := range games {
			if a.id != b.id {
				a.says("hello from " + b.id)
			}
		}
	}
}

func heardFrom(t *testing.T, want int, games ...game) {
	t.Helper()
	for _, g := range games {
		if got := g.said("hello from"); len(got) != want || len(g.said("panicked")) > 0 {
			t.Errorf("%s heard %v, want %d greetings and no panic", g.id, got, want)
		}
	}
}

// The same games run on both servers, which shows that the test is fair.
func TestStockClientsPlay(t *testing.T) {
	for _, server := range []string{"signal", "matchbox_server"} {
		t.Run(server, func(t *testing.T) {
			url, _ := serve(t, server)
			a, b, c := play(t, url+"/room"), play(t, url+"/room"), play(t, url+"/room")
			meet(a, b, c)
			c.kill()
			a.says("left " + c.id)
			b.says("left " + c.id)

			var pairs []game
			for range 2 {
				pairs = append(pairs, play(t, url+"/room?next=2"), play(t, url+"/room?next=2"))
				meet(pairs[len(pairs)-2:]...)
			}
			heardFrom(t, 1, pairs...)
		})
	}
}

func TestStockClientsMeetOnlyTheirHost(t *testing.T) {
	url, _ := serve(t, "signal", "--client-server")
	host, a, b := play(t, url), play(t, url), play(t, url)
	meet(host, a)
	meet(host, b)
	heardFrom(t, 1, a, b)
}

func TestStockClientsPlayInALobby(t *testing.T) {
	url, _ := serve(t, "signal", "--secret", "interop", "--turn-addr", "127.0.0.1:0")
	lobbies := lobby.Client{URL: url}
	owner, err := lobbies.Create(t.Context(), lobby.Settings{Password: "pw"})
	if err != nil {
		t.Fatal(err)
	}
	ticket, err := lobbies.Join(t.Context(), owner.Room.Code, "pw")
	if err != nil {
		t.Fatal(err)
	}
	meet(play(t, owner.URL), play(t, ticket.URL))
}

func TestStockClientsOutliveAnotherNode(t *testing.T) {
	var games []game
	var nodes []*process
	var url string
	seed := freeAddr(t)
	for _, addr := range []string{seed, "127.0.0.1:0", "127.0.0.1:0"} {
		var node *process
		url, node = serve(t, "signal", "--cluster-addr", addr, "--cluster-join", seed, "--cluster-secret", "interop")
		nodes, games = append(nodes, node), append(games, play(t, url+"/room"))
	}
	meet(games...)
	nodes[0].kill()
	games[1].says("left " + games[0].id)
	meet(games[1], games[2], play(t, url+"/room"))
	heardFrom(t, 3, games[1:]...)
}
