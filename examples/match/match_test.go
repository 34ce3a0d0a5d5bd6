package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

func TestAllSeeTheSameRoundsAndNoneStartsEarly(t *testing.T) {
	const size = 3
	sim := netsim.New(t, "network: {latency: 75ms, jitter: 30ms, loss: 5%}")
	results := make([][]string, size)
	for i := range size {
		player := sim.Join(peer.Config{Name: fmt.Sprint("bot", i)}, nil)
		r := &race{peer: player.Peer(), size: size, legs: rand.New(rand.NewPCG(uint64(i), 0))}
		r.say = func(text string) {
			if strings.HasSuffix(text, "wins") {
				results[i] = append(results[i], text)
			}
		}
		player.Frame = func(p *peer.Peer, _ []peer.Event) {
			if err := r.frame(); err != nil {
				t.Fatal(err)
			}
			if r.seen.Stage == racing && p.Tick()+6 < r.seen.At && r.runners() > 0 || r.runners() > size {
				t.Fatalf("%d runners are on the track at tick %d of %+v", r.runners(), p.Tick(), r.seen)
			}
		}
	}
	sim.Run(20 * time.Second)
	for _, seen := range results {
		if len(seen) < 3 || fmt.Sprint(seen[:3]) != fmt.Sprint(results[0][:3]) {
			t.Fatalf("the players saw %q", results)
		}
	}
}

func TestCommandPlaysARematchOverWebRTC(t *testing.T) {
	var out bytes.Buffer
	m := match{Size: 2, Bots: 2, Rounds: 2}
	if err := m.Run(t.Context(), cli.Streams{Out: &out}); err != nil {
		t.Fatal(err)
	}
	if strings.Count(out.String(), "go!") != 2 || strings.Count(out.String(), "wins") != 2 {
		t.Errorf("want two rounds:\n%s", &out)
	}
}
