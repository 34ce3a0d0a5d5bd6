package peer_test

import (
	"maps"
	"math"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

var kills = peer.NewCounter("kills")

func TestACounterLosesNoAdditionInASplitOrARestart(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	board := r.spawn(all[0], peer.Shared)
	everyoneAdds := func(amount int64) {
		for _, p := range all {
			must(t, kills.Add(p.Peer, board, amount), kills.Add(p.Peer, board, amount))
		}
	}
	everyoneAdds(1)
	equal(t, "what shows at once", kills.Get(all[1].Peer, board), 2)
	r.Run(time.Second)
	equal(t, "the event", all[1].saw(peer.Changed)[0].Components, []string{"kills"})

	r.Isolate(all[2].machine)
	r.Run(8 * time.Second)
	everyoneAdds(10)
	r.Run(time.Second)
	r.Heal()
	r.Run(10 * time.Second)
	all[1].machine.Crash()
	all[1].machine.Restart()
	r.Run(5 * time.Second)
	everyoneAdds(-3)
	r.Run(time.Second)
	everywhere(r, peer.NewComponent[int]("kills"), board, 6+60-18)
	equal(t, "the components", len(maps.Collect(all[0].Components(board))), 1)
}

func TestWhatACounterRefuses(t *testing.T) {
	p := offline(t, peer.Config{})
	board, err := p.Spawn(peer.Shared, health.With(1))
	pinned, err2 := p.Spawn()
	must(t, err, err2, kills.Add(p, board, 5))
	fails(t, "an entity that is not shared", kills.Add(p, pinned, 1), peer.ErrDenied)
	fails(t, "a component's name", peer.NewCounter("health").Add(p, board, 1), peer.ErrInvalid)
	fails(t, "no name", peer.NewCounter("").Add(p, board, 1), peer.ErrInvalid)
	fails(t, "overflow", kills.Add(p, board, math.MaxInt64), peer.ErrTooLarge)
	fails(t, "a write to the total", peer.NewComponent[int]("kills").Set(p, board, 9), peer.ErrInvalid)
	_ = p.Atomically(func() error {
		must(t, kills.Add(p, board, 1))
		return peer.ErrBusy
	})
	equal(t, "the total", kills.Get(p, board), 5)
	p.Update()
	equal(t, "the total once committed", kills.Get(p, board), 5)
}
