package ownership

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

const (
	forgetInterval = 2 * time.Second
	// tombstoneLife outlasts the transactions that could still be replayed.
	tombstoneLife = gossip.Retention + 10*time.Second
	// The destroy-on-leave entities of a member that has gone wait this long for a restart to claim them.
	claimWithin = 10 * time.Second
	// forEver is how [lww.Store.Prune] is told to keep a lease.
	forEver time.Duration = -1
)

// forget prunes the store. While anyone is absent it keeps what a heal could bring back.
func (l *Leases) forget(now time.Duration) {
	c, dormantLife := l.Charter(), tombstoneLife
	if slices.ContainsFunc(c.Seats, func(s charter.Seat) bool {
		return s.Standing == charter.Absent || s.Standing == charter.Present && !l.mesh.Reachable(s.ID)
	}) {
		dormantLife += l.cfg.DropAfter
	}
	var split uint32
	for _, s := range c.Seats {
		if s.Standing.Away() {
			split = max(split, s.Lost)
		}
	}
	// Whoever missed a death was away by then. Those who go away later must not prolong its tombstone, or a busy room would keep them all.
	longestAbsence := l.cfg.DropAfter + charter.MaxSplit + tombstoneLife
	before, kept := l.tombstones, map[*lww.Lease]time.Duration{}
	l.tombstones = kept
	mourned := func(lease *lww.Lease) time.Duration {
		kept[lease] = cmp.Or(before[lease], now)
		return now - kept[lease]
	}
	l.store.Prune(now, func(lease *lww.Lease, live bool) time.Duration {
		keeper := lease.Keeper()
		switch seat := c.Seat(keeper); {
		case lease.Dead && seizable(lease) && lease.Traits.Born.Number < split && mourned(lease) < longestAbsence:
			return forEver // Another side may still have it, and then this one must be able to say that it has died.
		case !live:
			return dormantLife
		case keeper == 0 || keeper == l.self:
			return forEver
		case seat == nil:
			return l.cfg.DropAfter
		case lease.Traits.Kind == pageKind:
			return forEver // Its groups may have to be undone without their author.
		case seat.Standing == charter.Expired && !restatable(lease):
			return forEver // Its keeper could not bring it back.
		case seat.Standing.Gone():
			return claimWithin
		}
		return forEver
	})
	l.Healer.prune(now)
}
