package signaling

import (
	"crypto/rand"
	"flag"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/lobby"
	"github.com/dunlin/dunlin/signaling/server"
)

var matches = flag.Int("matches", 2, "how many matches of four play through the deploys")

// fleet is a cluster behind a load balancer that takes its nodes in turn.
type fleet struct {
	t      *testing.T
	url    string
	config server.Config

	mu    sync.Mutex
	nodes []*server.Server
	seeds []string
	turn  int
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t, config: server.Config{Secret: rand.Text()}}
	web := httptest.NewServer(f)
	f.url = "ws" + strings.TrimPrefix(web.URL, "http")
	t.Cleanup(func() {
		for len(f.nodes) > 0 {
			f.stopOldest()
		}
		web.Close()
	})
	return f
}

func (f *fleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	node := http.NotFoundHandler() // as Traefik does with no container
	if len(f.nodes) > 0 {
		f.turn++
		node = f.nodes[f.turn%len(f.nodes)]
	}
	f.mu.Unlock()
	node.ServeHTTP(w, r)
}

func (f *fleet) start() {
	node := server.New(f.config)
	addr, err := node.JoinCluster(f.t.Context(), server.Cluster{Addr: "127.0.0.1:0", Seeds: slices.Clone(f.seeds), ProbeInterval: 2 * time.Second})
	if err != nil {
		f.t.Fatal(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nodes, f.seeds = append(f.nodes, node), append(f.seeds, addr.String())
}

func (f *fleet) stopOldest() {
	f.mu.Lock()
	node := f.nodes[0]
	f.nodes, f.seeds = f.nodes[1:], f.seeds[1:]
	f.mu.Unlock()
	_ = node.Close()
}

// Run it at full size with: go test ./test/signaling -run Deploys -matches 50
func TestMatchesKeepTheirPlayersThroughDeploys(t *testing.T) {
	t.Parallel()
	f, players := newFleet(t), &crowd{t: t}
	for range 3 {
		f.start()
	}
	enter := func(quickMatch bool) *peer.Peer {
		if !quickMatch {
			return players.connect(f.url+"/arena?next=4", peer.Config{})
		}
		ticket, err := lobby.Client{URL: f.url}.Match(t.Context(), lobby.Wish{MaxPlayers: 4})
		if err != nil {
			t.Fatal(err)
		}
		return players.connect(ticket.URL, peer.Config{})
	}
	for match := range *matches {
		for range 4 {
			enter(match%2 == 0)
		}
		if match%5 == 4 || match == *matches-1 { // in waves, which two cores can set up in time
			players.until("each match has four", func(p *peer.Peer) bool { return len(p.Members()) == 4 })
		}
	}
	enter(true) // these two wait for a match that never fills
	enter(false)
	players.until("all are in", func(p *peer.Peer) bool { return len(p.Members()) > 0 && p.State() != peer.Connecting })
	began := map[*peer.Peer]string{}
	for _, p := range players.peers {
		began[p] = names(p)
	}
	playOn := func() {
		t.Helper()
		calm := time.Now().Add(time.Second) // long enough for a lost socket to show, and a stranger to link
		players.until("each has its socket and the players it began with", func(p *peer.Peer) bool {
			if len(p.Members()) > len(strings.Fields(began[p])) {
				t.Fatalf("a match of %s now has %s", began[p], names(p))
			}
			if !p.Stats().ServerConnected {
				calm = time.Now().Add(time.Second)
			}
			return time.Now().After(calm) && names(p) == began[p]
		})
	}

	for range 3 {
		f.stopOldest()
		f.start()
		playOn()
	}
	for range 3 {
		f.stopOldest()
	}
	players.until("all have lost their sockets", func(p *peer.Peer) bool { return !p.Stats().ServerConnected })
	for range 3 {
		f.start()
	}
	playOn()
}
