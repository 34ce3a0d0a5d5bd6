package workload

import (
	"math/rand/v2"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

// pushers is how many of the peers send commands. A cart has a mark for each.
const pushers = 8

var (
	logbooks  = peer.NewComponent[logbook]("logbook", peer.Streamed)
	predicted = predict.RolledBack(logbooks, nil)
)

// logbook is what the commands that have run on a cart have left there.
type logbook struct {
	// Last has each peer's latest push, and Again the first that came twice, or after a later one.
	Last  [pushers]int
	Again push
}

// push is a command. Number counts those of all peers.
type push struct{ Peer, Number int }

// yard is the "carts" activity. Peers send commands through a prediction loop to carts
// whose leases move. No holder may ever publish one that has run twice, or out of order.
type yard struct {
	*Game
	built  bool
	pushes int
}

// pusher is one process's part in it.
type pusher struct {
	*Player
	yard    *yard
	random  *rand.Rand
	loop    *predict.Loop[push]
	request *peer.Call
}

func (y *yard) join(p *Player) turn {
	return (&pusher{Player: p, yard: y, random: rand.New(rand.NewPCG(y.scenario.Seed, 0x63617274<<32|uint64(p.number)))}).turn
}

func (y *yard) dispute() *observe.Dispute { return nil }
func (y *yard) conclude()                 {}

func (p *pusher) turn(f frame) {
	if p.loop == nil {
		var err error
		p.loop, err = predict.NewLoop(p.peer, predict.Config[push]{Components: []predict.AnyComponent{predicted}, Step: p.record, Input: p.input})
		if !p.ok("start a loop", err) {
			return
		}
	}
	p.ok("predict", p.loop.Update(f.events))
	for cart, book := range logbooks.All(p.peer) {
		if book.Again != (push{}) {
			p.observer.Fail("commands", p.number, "is shown that command %d of peer %d ran on %v twice, or out of order", book.Again.Number, book.Again.Peer, cart)
		}
	}
	if p.stopped {
		return
	}
	if p.number == 0 && !p.yard.built {
		p.yard.built = true
		for range p.world.Carts {
			_, err := p.peer.Spawn(peer.Kind("cart"), peer.ByRequest, logbooks.With(logbook{}))
			p.ok("spawn a cart", err)
		}
	}
	if cart := p.anyCart(f.transacts); cart != 0 && !p.peer.Holds(cart) && !p.request.Pending() {
		p.request = p.peer.Request(cart)
	}
}

func (p *pusher) anyCart(wanted bool) (cart peer.Entity) {
	if !wanted {
		return 0
	}
	seen := 0
	for e := range logbooks.All(p.peer) {
		if seen++; p.random.IntN(seen) == 0 {
			cart = e
		}
	}
	return cart
}

func (p *pusher) input(_ *predict.World, send func(peer.Entity, push)) {
	const ticksForEach = 4
	if cart := p.anyCart(p.number < pushers && !p.stopped && p.random.IntN(ticksForEach) == 0); cart != 0 {
		p.yard.pushes++
		send(cart, push{p.number, p.yard.pushes})
	}
}

// record is the step. A cheater's commands may be copies of another's.
func (p *pusher) record(w *predict.World, commands []predict.Command[push]) {
	for _, c := range commands {
		book, exists := predicted.Get(w, c.Entity)
		if !exists || p.observer.IsCheater(c.Author) {
			continue
		}
		if c.Value.Number <= book.Last[c.Value.Peer] && book.Again == (push{}) {
			book.Again = c.Value
		}
		book.Last[c.Value.Peer] = c.Value.Number
		predicted.Set(w, c.Entity, book)
	}
}
