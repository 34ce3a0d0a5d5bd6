package peer_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

var Bag = peer.NewComponent[[]string]("bag")

// collector is a player who picks things up.
type collector struct {
	name         string
	avatar, item peer.Entity
	reaching     *peer.Call
}

func (c *collector) reachFor(p *peer.Peer, item peer.Entity) {
	c.item, c.reaching = item, p.Request(item)
}

func (c *collector) frame(p *peer.Peer, _ []peer.Event) {
	if !c.reaching.Done() {
		return
	}
	err := c.reaching.Err()
	c.reaching = nil
	if err == nil {
		// The two writes stand or fall together, so the item is never in two places, or in none.
		err = p.Atomically(func() error {
			info, _ := p.Info(c.item)
			bag, _ := Bag.Get(p, c.avatar)
			return errors.Join(p.Despawn(c.item), Bag.Set(p, c.avatar, append(bag, info.Kind)))
		})
	}
	bag, _ := Bag.Get(p, c.avatar)
	fmt.Println(c.name, "has", bag, "- error:", err)
}

// Two players reach for one sword at the same moment. Only the holder of its lease may take it.
func Example_pickingUpAnItem() {
	sim := netsim.New(nil, "network: {latency: 30ms}")
	sword, err := sim.Join(peer.Config{}, nil).Peer().Spawn(peer.Kind("sword"), peer.ByRequest)
	check(err)

	ada, bo := &collector{name: "Ada"}, &collector{name: "Bo"}
	adas, bos := sim.Join(peer.Config{}, ada.frame).Peer(), sim.Join(peer.Config{}, bo.frame).Peer()
	ada.avatar, err = adas.Spawn()
	check(err)
	bo.avatar, err = bos.Spawn()
	check(err)

	ada.reachFor(adas, sword)
	sim.Run(20 * time.Millisecond) // Neither has heard anything yet.
	bo.reachFor(bos, sword)
	sim.Run(time.Second)
	// Unordered output:
	// Ada has [sword] - error: <nil>
	// Bo has [] - error: denied: another request came first
}
