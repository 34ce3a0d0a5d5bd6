package ownership

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

// restate spawns pinned entities again under their ids: those of an earlier run
// with this key, and this run's own if the room had given it up for lost.
// One that a host has seized comes back by a grant instead.
func (l *Leases) restate(now time.Duration) {
	var ops []lww.Op
	tick := l.mesh.Tick(now)
	again := func(r *lww.Record) {
		lease, state := r.Live(), l.state(r)
		if lease.Holder != l.self {
			state = l.marked(lease, state, tick) // The last run's log may go further than this side has.
		}
		ops = append(ops, lww.Op{Kind: lww.Spawn, ID: r.ID, Epoch: lww.Epoch{Counter: lease.Epoch.Counter + 1}, Components: state, Traits: new(lease.Traits)})
	}
	for _, r := range l.earlier.list {
		// Routes take a moment to drop a run that this one has replaced.
		if seat := l.Charter().Seat(r.Live().Holder); seat != nil && seat.Standing == charter.Replaced || !l.mesh.Reachable(r.Live().Holder) {
			again(r)
		}
	}
	if l.givenUp {
		l.givenUp = false
		for r := range l.store.Records() {
			if lease := r.Live(); restatable(lease) && lease.Holder == l.self {
				again(r)
			}
		}
	}
	l.Commit(now, tick, ops)
}

func restatable(lease *lww.Lease) bool {
	return lease != nil && lease.Traits.Policy == lww.Pinned && !lease.Transferable()
}
