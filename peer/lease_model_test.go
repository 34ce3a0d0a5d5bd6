package peer_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

var signatures = peer.NewComponent[[]int]("signatures")

// guestBook is a model of one leased entity, to which each holder appends.
type guestBook struct {
	t    *rapid.T
	sim  *netsim.Sim
	book peer.Entity
	// signers has who made each write, in the order of true time.
	signers []*netsim.Player
	// holders has who held the book in each tick, and whom it took for connected then.
	holders map[peer.Tick][]tenancy
	split   bool
}

type tenancy struct {
	domain  peer.Domain
	members []peer.Member
}

func (a tenancy) sees(b tenancy) bool {
	return slices.ContainsFunc(a.members, func(m peer.Member) bool { return m.Domain == b.domain })
}

func (g *guestBook) frame(p *peer.Peer, _ []peer.Event) {
	if !p.Holds(g.book) {
		return
	}
	mine := tenancy{p.Domain(), p.Members()}
	for _, other := range g.holders[p.Tick()] {
		if other.domain != mine.domain && mine.sees(other) && other.sees(mine) {
			g.t.Errorf("domains %d and %d are connected, and both hold the lease in tick %d", other.domain, mine.domain, p.Tick())
		}
	}
	g.holders[p.Tick()] = append(g.holders[p.Tick()], mine)
}

func (g *guestBook) anyone(t *rapid.T) *netsim.Player {
	live := slices.DeleteFunc(slices.Clone(g.sim.Players()), func(p *netsim.Player) bool { return !p.Ready() })
	return live[rapid.IntRange(0, len(live)-1).Draw(t, "peer")]
}

// asHolders runs f on each peer that holds the book. In a partition there may be several.
func (g *guestBook) asHolders(f func(*netsim.Player)) {
	for _, p := range g.sim.Players() {
		if p.Ready() && p.Peer().Holds(g.book) {
			f(p)
		}
	}
}

func (g *guestBook) sign(p *netsim.Player) {
	before, _ := signatures.Get(p.Peer(), g.book)
	if err := signatures.Set(p.Peer(), g.book, append(before, len(g.signers))); err != nil {
		g.t.Fatal(err)
	}
	g.signers = append(g.signers, p)
}

func (g *guestBook) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"sign": func(*rapid.T) { g.asHolders(g.sign) },
		"sign and give": func(t *rapid.T) {
			to := g.anyone(t).Peer().Domain()
			g.asHolders(func(p *netsim.Player) {
				g.sign(p)
				_ = p.Peer().Give(g.book, to) // It fails if they are apart.
			})
		},
		"request": func(t *rapid.T) { g.anyone(t).Peer().Request(g.book) },
		"crash": func(t *rapid.T) {
			if len(g.sim.Peers()) > 2 {
				g.anyone(t).Crash()
			}
		},
		"split": func(t *rapid.T) {
			g.split = true
			g.sim.Isolate(slices.Compact([]*netsim.Player{g.anyone(t), g.anyone(t)})...)
		},
		"heal": func(*rapid.T) { g.sim.Heal() },
		// After each action: from less than a trip, to long enough for both sides to adopt the book.
		"": func(t *rapid.T) {
			g.sim.Run(time.Duration(rapid.SampledFrom([]int{20, 40, 80, 150, 400, 1200, 4500}).Draw(t, "ms")) * time.Millisecond)
		},
	}
}

func TestALeaseHasOneConnectedHolderAndKeepsSurvivorsWritesUnderAnyFaults(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		// The jitter is wider than the latency, so packets overtake each other.
		settings := fmt.Sprintf("{seed: %d, network: {latency: 5ms..30ms, jitter: 60ms, loss: 3%%, duplicate: 3%%}}", rapid.Uint16().Draw(t, "seed"))
		g := &guestBook{t: t, sim: netsim.New(t, settings), holders: map[peer.Tick][]tenancy{}}
		for range rapid.IntRange(3, 4).Draw(t, "peers") {
			g.sim.Join(peer.Config{}, g.frame)
		}
		g.book, _ = g.anyone(t).Peer().Spawn(peer.ByRequest, signatures.With([]int{}))
		g.sim.Settle()
		actions := g.actions()
		if rapid.Bool().Draw(t, "no partitions") {
			delete(actions, "split")
		}
		t.Repeat(actions)
		g.sim.Run(time.Second) // for requests to end
		g.sim.Settle()

		holders := 0
		g.asHolders(func(*netsim.Player) { holders++ })
		kept, _ := signatures.Get(g.sim.Peers()[0], g.book)
		if holders != 1 || !slices.IsSorted(kept) || len(slices.Compact(slices.Clone(kept))) < len(kept) {
			t.Fatalf("it ends with %d holders, and the writes %v", holders, kept)
		}
		for write, signer := range g.signers {
			if signer.Ready() && !g.split && !slices.Contains(kept, write) {
				t.Fatalf("write %d is lost, though peer %d lived and nothing split: %v", write, signer.Number(), kept)
			}
		}
	})
}
