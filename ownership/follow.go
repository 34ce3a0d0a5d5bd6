package ownership

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
)

// Ready reports whether this peer has had a seat, the room's time and the world.
func (l *Leases) Ready() bool { return l.ready }

// Follow carries out the charter machine's decisions. It is cheap when there are none.
func (l *Leases) Follow(now time.Duration) {
	if c := l.room.Charter(); c != l.followed {
		if l.ready && c.Term() != l.followed.Term() {
			l.Healer.follow(now, c)
		}
		l.followed = c
	}
	for d := l.room.Decide(now); d != nil; d = l.room.Decide(now) {
		switch d := d.(type) {
		case charter.Trust:
			l.gossip.Trust()
		case charter.Resync:
			l.gossip.Doubt()
		case charter.Fetch:
			l.gossip.Want(now, d.From, d.UpTo)
		case charter.Settle:
			l.settle(now, d.Charter)
		case charter.Seize:
			l.seize(now, d)
			l.room.OpenTerm(now)
		}
	}
	c := l.room.Charter()
	if c == nil {
		return
	}
	if seat := c.Seat(l.self); l.ready && (seat == nil || seat.Standing.Gone()) {
		l.givenUp = true
	}
	if c != l.charter || !c.Present(l.self) || !l.mesh.Clock().Ready() {
		return
	}
	if !l.ready {
		l.ready, l.playedAt = true, now
		l.announce(now)
	}
	l.seated(now)
	if l.givenUp || len(l.earlier.list) > 0 {
		l.restate(now)
	}
}

// standDownAfter is less than the time for which a host waits for all of a side before it seats some.
const standDownAfter = 3 * time.Second

// standDown stops this peer from using its leases if its side has lost, and the winner's
// world is slow to come. Those who are seated first could be given the same entities.
func (l *Leases) standDown(now time.Duration) {
	if c := l.room.Charter(); c == l.charter || c.Present(l.self) {
		l.currentAt = now
	}
	if now-l.currentAt < standDownAfter {
		return
	}
	for _, r := range l.holdings.held.list {
		// Nobody else is given what its own player has pinned.
		if own := r.Live().Traits.Policy == lww.Pinned && r.ID.Maker == l.player; !own && !l.holdings.withheld[r] {
			l.holdings.withheld[r] = true
			l.cfg.Withheld(r)
		}
	}
}

func (l *Leases) settle(now time.Duration, c *charter.Charter) {
	old, seat := l.charter, c.Seat(l.self)
	l.charter = c
	if old == nil || old.Term() != c.Term() {
		if l.ready {
			l.Healer.follow(now, c)
		}
		l.store.SetLineage(c.Lineage)
		if old != nil && !c.Lineage.Stands(old.Term()) {
			l.Healer.lost()
			// Otherwise a lease that this side had seized from this peer would be its own again.
			l.awaited, l.awaitedUntil = l.unclaimedOf(old), now+maxHearing
		}
	}
	if old != nil && old.Room != c.Room {
		l.streams.Expire(now, true)
		l.mergedIn = c.Term().Number
	}
	if c.Present(l.self) {
		clear(l.holdings.withheld)
		l.minter.sit(seat)
	}
	if c.Host != l.self {
		l.rulings = nil
	}
}

// stopAwaiting gives this peer the use of the leases that the host has left as they were.
func (l *Leases) stopAwaiting() {
	for _, id := range slices.SortedFunc(maps.Keys(l.awaited), lww.ID.Compare) {
		if r := l.store.Record(id); r != nil {
			l.cfg.Withheld(r)
		}
	}
	l.awaited = nil
}
