package peer_test

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

var (
	Gold  = peer.NewComponent[int]("gold", peer.Confirmed)
	Goods = peer.NewComponent[[]string]("goods", peer.Confirmed)
)

// sale is a trade between two avatars. Both players run the same code for it.
type sale struct {
	seller, buyer peer.Entity
	item          string
	price         int
}

func (s sale) settle(p *peer.Peer) error {
	stock, _ := Goods.Get(p, s.seller)
	owned, _ := Goods.Get(p, s.buyer)
	takings, _ := Gold.Get(p, s.seller)
	purse, _ := Gold.Get(p, s.buyer)
	at := slices.Index(stock, s.item)
	if at < 0 || purse < s.price {
		return errors.New("sold out, or too dear")
	}
	return errors.Join(
		Goods.Set(p, s.seller, slices.Delete(stock, at, at+1)), Goods.Set(p, s.buyer, append(owned, s.item)),
		Gold.Set(p, s.seller, takings+s.price), Gold.Set(p, s.buyer, purse-s.price),
	)
}

// Ada buys Bo's sword. The trade writes Bo's avatar, so it needs Bo's consent, and then all of it happens or none.
func Example_aTrade() {
	sim := netsim.New(nil, "network: {latency: 30ms}")
	offer := sale{item: "sword", price: 7}
	ada := sim.Join(peer.Config{}, nil).Peer()
	bo := sim.Join(peer.Config{}, func(p *peer.Peer, _ []peer.Event) {
		for proposal := range p.Proposals() {
			if proposal.Matches(func() error { return offer.settle(p) }) {
				proposal.Accept()
			} else {
				proposal.Refuse("that is not what I offered")
			}
		}
	}).Peer()

	var err error
	offer.buyer, err = ada.Spawn()
	check(err)
	offer.seller, err = bo.Spawn()
	check(err)
	ada.Confirm(func() error { return Gold.Set(ada, offer.buyer, 10) })
	bo.Confirm(func() error { return Goods.Set(bo, offer.seller, []string{"sword"}) })
	sim.Run(3 * time.Second)

	haggled := offer
	haggled.price = 1
	for _, bid := range []sale{haggled, offer} {
		call := ada.Confirm(func() error { return bid.settle(ada) })
		sim.Until(5*time.Second, call.Done)
		gold, _ := Gold.Get(ada, offer.buyer)
		goods, _ := Goods.Get(ada, offer.buyer)
		fmt.Println("Ada has", gold, "gold and", goods, "- error:", call.Err())
	}
	// Output:
	// Ada has 10 gold and [] - error: confirm: denied: it writes an entity without its holder's consent: "that is not what I offered"
	// Ada has 3 gold and [sword] - error: <nil>
}
