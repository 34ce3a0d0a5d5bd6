package workload

import (
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/observe"
)

// activity is a part of the game that a key under "world" turns on. It keeps
// its own state, and its own books with the observer.
type activity interface {
	// join is called for each new process, before it has a peer.
	join(p *Player) turn
	// dispute says why the run cannot end yet, or returns nil. It is asked
	// again and again after the workload has stopped, whenever the worlds agree.
	dispute() *observe.Dispute
	// conclude makes the checks that wait for the end. It is called once.
	conclude()
}

// turn is what one process does for an activity in each frame, just before the
// commit. Frames go on once the workload has stopped, and must then start nothing new.
type turn func(frame)

// frame is what an activity is told of a frame.
type frame struct {
	events []peer.Event
	// ticks have passed since the last frame.
	ticks int
	// transacts is set in the frames that make one of the world's "transactions".
	transacts bool
}

func activitiesOf(g *Game) (on []activity) {
	if g.world.Messages > 0 {
		on = append(on, &conversation{Game: g})
	}
	if g.world.Economy > 0 {
		on = append(on, newEconomy(g))
	}
	if g.world.Chests > 0 {
		on = append(on, &bank{Game: g})
	}
	if g.world.Carts > 0 {
		on = append(on, &yard{Game: g})
	}
	if g.world.Validate {
		on = append(on, customs{g})
	}
	return on
}
