package peer_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// Damage only needs to add up, so it is a counter and waits for nobody.
var Damage = peer.NewCounter("damage")

// raider is a player. All of them run the same code, and none is in charge.
type raider struct{ call *peer.Call }

func (r *raider) frame(p *peer.Peer, _ []peer.Event) {
	boss, spawned := p.Keyed("dragon")
	_, alive := p.Info(boss)
	switch {
	case r.call.Pending():
	case !spawned:
		r.call = p.Confirm(func() error {
			_, err := p.Spawn(peer.Keyed("dragon"), peer.Kind("dragon"), peer.Shared)
			return err
		})
	case alive && Damage.Get(p, boss) < 500:
		check(Damage.Add(p, boss, 1))
	case alive:
		r.call = p.Confirm(func() error {
			_, err := p.Spawn(peer.Kind("crown"), peer.Shared)
			return errors.Join(err, p.Despawn(boss))
		})
	}
}

// Three players each try to spawn the boss, and each deal it the last blow. There is one boss, and one drop.
func Example_aBossDropsOnce() {
	sim := netsim.New(nil, "network: {latency: 30ms}")
	for range 3 {
		sim.Start(peer.Config{}, new(raider).frame)
	}
	sim.Run(15 * time.Second)
	for _, p := range sim.Peers() {
		for e := range p.Entities() {
			info, _ := p.Info(e)
			fmt.Println("a player sees a", info.Kind)
		}
	}
	// Output:
	// a player sees a crown
	// a player sees a crown
	// a player sees a crown
}
