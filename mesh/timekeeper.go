package mesh

import (
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
)

// timekeeper tells the clock whom to heed, and takes to the host what its neighbours' votes cannot settle.
type timekeeper struct {
	clock    *clock.Sync
	room     *charter.Machine
	standing *standing
	roster   *roster
	courier  *courier
}

// tend has the room follow its authority if it has one, and else average.
func (k *timekeeper) tend(now time.Duration) {
	host := k.roster.byID[k.standing.acting]
	var anchor clock.Source
	if c := host.nextHop(); c != nil {
		anchor = c.source()
	}
	k.clock.Anchor(anchor)
	switch keeper := k.room.Timekeeper(now); {
	case keeper == k.roster.self.id:
		k.clock.Lead()
	case k.roster.byID[keeper].way() != nil:
		k.clock.Follow(k.roster.byID[keeper].way().source())
	default:
		k.clock.Average()
	}
	if !k.standing.charter.Present(k.roster.self.id) {
		k.clock.Concede()
	}
	if k.clock.Appeal(now) {
		k.courier.send(now, host, wire.Start(wire.Time).Uint64(uint64(now)), Delivery{Lane: Urgent})
	}
}

// onTime takes an appeal, or the answer to one, which has the host's time added.
func (k *timekeeper) onTime(now time.Duration, from *member, r wire.Reader) error {
	switch askedAt := r.Uint64(); {
	case r.More():
		if hostTime := r.Uint64(); r.End() == nil && from.id == k.standing.acting {
			k.clock.Rule(now, time.Duration(askedAt), time.Duration(hostTime))
		}
	case r.Err() == nil && k.room.Hosting():
		k.courier.send(now, from, wire.Start(wire.Time).Uint64(askedAt).Uint64(uint64(k.clock.Aim(now))), Delivery{Lane: Urgent})
	}
	return r.Err()
}
