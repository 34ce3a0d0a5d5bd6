package workload

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

var holding = peer.NewComponent[observe.Holding]("holding", peer.Confirmed)

const (
	stockKey = "items"
	price    = 7
)

// economy has peers pick up, drop and trade scarce items. Each has a wallet, which it holds.
// An item on the floor is a shared entity, which is despawned when it is picked up.
type economy struct{ books *observe.Books }

func newEconomy(g *Game) activity { return economy{g.observer.OpenBooks(g.world.Economy)} }

func (e economy) dispute() *observe.Dispute { return e.books.Waiting() }
func (e economy) conclude()                 { e.books.Close() }

func (e economy) join(p *Player) turn {
	t := &trader{Player: p, till: e.books.Till(p.subject)}
	return t.turn
}

// trader is one process's part in the economy.
type trader struct {
	*Player
	till *observe.Till
	call *peer.Call
	// stranded counts the ticks for which it has had no quorum, and uncounted those since it last counted everything.
	stranded, uncounted int
}

func (t *trader) turn(f frame) {
	t.witness(f)
	for proposal := range t.peer.Proposals() {
		proposal.Accept()
	}
	t.bePatient(f.ticks)
	if t.call.Done() {
		t.judge(t.call.Err())
		t.call = nil
	}
	if f.transacts && !t.stopped && t.call == nil {
		t.transact()
	}
}

// witness tells the observer what the frame shows. It follows the events, and once a
// second counts everything, in case something has changed with no event.
func (t *trader) witness(f frame) {
	changed, rolledBack := false, false
	for i := range f.events {
		switch e := &f.events[i]; {
		case e.Kind == peer.RolledBack:
			rolledBack = true
		case e.Kind == peer.Rebound:
			t.uncounted = t.world.TickRate
		case e.Kind == peer.Despawned || slices.Contains(e.Components, holding.Name()):
			changed = true
			t.till.Hides(e.Entity)
			if h, ok := holding.Get(t.peer, e.Entity); ok {
				t.till.Shows(e.Entity, h)
			}
		}
	}
	t.uncounted += f.ticks
	if t.uncounted >= t.world.TickRate {
		t.uncounted, changed = 0, true
		t.till.Clear()
		for e, h := range holding.All(t.peer) {
			t.till.Shows(e, h)
		}
	}
	if changed || rolledBack {
		_, stocked := t.peer.Keyed(stockKey)
		t.till.Audit(stocked)
	}
	t.till.Listen(t.peer.HasQuorum(), rolledBack)
}

// bePatient goes on alone after 1, 4 or 7 s with no quorum, by the seed, so that short splits too end in rollbacks.
func (t *trader) bePatient(ticks int) {
	t.stranded += ticks
	if t.peer.HasQuorum() {
		t.stranded = 0
	}
	if t.stranded > int(1+t.scenario.Seed%3*3)*t.world.TickRate {
		t.stranded = 0
		t.peer.GoAlone()
	}
}

// judge fails the run for an error that a game should never get.
func (t *trader) judge(err error) {
	for _, expected := range []error{peer.ErrConflict, peer.ErrNoQuorum, peer.ErrDenied, peer.ErrRolledBack, peer.ErrClosed} {
		if errors.Is(err, expected) {
			return
		}
	}
	t.ok("confirm", err)
}

func (t *trader) transact() {
	if do := t.choose(); do != nil {
		deal := t.till.Deal()
		t.call = t.peer.Confirm(func() error { return do(deal) })
		deal.Sent(t.call)
	}
}

// choose returns the next deal, or nil if there is none to make. One in three is a purchase, if it can be.
func (t *trader) choose() func(*observe.Deal) error {
	key := fmt.Sprint("wallet ", t.number)
	wallet, hasWallet := t.peer.Keyed(key)
	_, stocked := t.peer.Keyed(stockKey)
	var floor, sellers []peer.Entity
	for e, h := range holding.All(t.peer) {
		if h.Place.Kind == observe.Floor {
			floor = append(floor, e)
		} else if e != wallet && len(h.Items) > 0 {
			sellers = append(sellers, e)
		}
	}
	own, _ := holding.Get(t.peer, wallet)
	item, canPickUp := t.pick(floor)
	seller, forSale := t.pick(sellers)
	canDrop := len(own.Items) > 0
	switch kind := t.random.IntN(3); {
	case !stocked && (t.peer.Host() == t.peer.Domain() || t.random.IntN(len(t.peer.Members())) == 0):
		return t.stock
	case !stocked:
		return nil
	case !hasWallet:
		return func(d *observe.Deal) error { return t.open(d, key) }
	case forSale && own.Gold >= price && (kind == 0 || !canDrop && !canPickUp):
		return func(d *observe.Deal) error { return t.buy(d, seller, wallet) }
	case canDrop && (kind == 1 || !canPickUp):
		return func(d *observe.Deal) error { return t.drop(d, wallet) }
	case canPickUp:
		return func(d *observe.Deal) error { return t.pickUp(d, item, wallet) }
	}
	return nil
}

// read returns a holding for a deal to write back.
func (t *trader) read(d *observe.Deal, e peer.Entity) observe.Holding {
	h, _ := holding.Get(t.peer, e)
	info, _ := t.peer.Info(e)
	d.Read[h.Place], h.Stamp = h.Stamp, d.Number
	d.Consented = d.Consented || info.Policy != peer.Shared && !info.Held
	return h
}

func (t *trader) stock(d *observe.Deal) error {
	d.Read[observe.Place{Kind: observe.Stock}] = 0
	err := t.lay(d, 0, peer.Keyed(stockKey))
	for item := 1; item < t.world.Economy && err == nil; item++ {
		err = t.lay(d, item)
	}
	return err
}

// lay puts an item on the floor.
func (t *trader) lay(d *observe.Deal, item int, options ...peer.SpawnOption) error {
	h := observe.Holding{Place: observe.Place{Kind: observe.Floor, Number: item}, Items: []int{item}, Stamp: d.Number}
	d.Made = append(d.Made, h.Place)
	_, err := t.peer.Spawn(append(options, peer.Kind("loot"), peer.Shared, holding.With(h))...)
	return err
}

func (t *trader) open(d *observe.Deal, key string) error {
	h := observe.Holding{Place: observe.Place{Kind: observe.Wallet, Number: t.number}, Gold: observe.Grant, Stamp: d.Number}
	d.Read[h.Place] = 0
	_, err := t.peer.Spawn(peer.Keyed(key), peer.Kind("wallet"), holding.With(h))
	return err
}

func (t *trader) pickUp(d *observe.Deal, item, wallet peer.Entity) error {
	own := t.read(d, wallet)
	own.Items = append(own.Items, t.read(d, item).Items...)
	return errors.Join(holding.Set(t.peer, wallet, own), t.peer.Despawn(item))
}

func (t *trader) drop(d *observe.Deal, wallet peer.Entity) error {
	own := t.read(d, wallet)
	item := own.Items[0]
	own.Items = own.Items[1:]
	return errors.Join(holding.Set(t.peer, wallet, own), t.lay(d, item))
}

func (t *trader) buy(d *observe.Deal, seller, wallet peer.Entity) error {
	own, theirs := t.read(d, wallet), t.read(d, seller)
	own.Items, theirs.Items = append(own.Items, theirs.Items[0]), theirs.Items[1:]
	own.Gold, theirs.Gold = own.Gold-price, theirs.Gold+price
	return errors.Join(holding.Set(t.peer, wallet, own), holding.Set(t.peer, seller, theirs))
}
