package netsim_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

var coins = peer.NewComponent[int]("coins")

// This is the example in docs/netsim.md.
func TestEveryoneCountsEveryCoin(t *testing.T) {
	sim := netsim.Play(t, `
peers: 4
duration: 20s
network: mobile
events: [{at: 5s, partition: [0-1, rest]}, {at: 12s, heal: true}]`,
		func(sim *netsim.Sim, _ int) (peer.Config, netsim.Frame) {
			var purse peer.Entity
			return peer.Config{}, func(p *peer.Peer, _ []peer.Event) { // the game's own frame
				if purse == 0 {
					purse, _ = p.Spawn(coins.With(0))
				} else if n, _ := coins.Get(p, purse); n < 50 && p.Tick()%15 == 0 && !sim.Over() {
					_ = coins.Set(p, purse, n+1)
				}
			}
		})
	for _, p := range sim.Peers() {
		total := 0
		for _, n := range coins.All(p) {
			total += n
		}
		if total != 200 {
			t.Errorf("domain %d counts %d coins, want 200", p.Domain(), total)
		}
	}
}

func ExampleSim() {
	sim := netsim.New(nil, "network: {latency: 75ms, loss: 5%}") // In a test, pass its t.
	host, guest := sim.Join(peer.Config{}, nil), sim.Join(peer.Config{}, nil)
	ball, _ := host.Peer().Spawn(peer.ByRequest)
	sim.Settle()

	host.Crash()
	sim.Until(10*time.Second, func() bool { return guest.Peer().Holds(ball) })
	fmt.Println("the guest hosts:", sim.Host() == guest)
	// Output: the guest hosts: true
}

func ExampleScenario_Run() {
	scenario, err := netsim.Parse("crash.yaml", []byte("{peers: 5, duration: 10s, events: [{at: 5s, crash: [0]}]}"))
	if err != nil {
		log.Fatal(err)
	}
	report, err := scenario.Run(context.Background(), netsim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Passed(), report.Failures())
	// Output: true []
}
