package ownership

import (
	"errors"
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
	// The entities of a member that has gone wait this long for a restart to claim them.
	estateLife = 10 * time.Second
	// A peer asks for another domain when it has this many ids left.
	idReserve = 2 * gossip.MaxEntities
)

// ErrNoIDs reports a domain that has run out before the host has granted another.
var ErrNoIDs = errors.New("out of entity ids until the host grants another domain")

// following is how far this peer has caught up with the charter.
type following struct {
	// charter is the one on which the store stands.
	charter *charter.Charter
	// ready is set once this peer has had a seat, the room's time and the world.
	ready bool
	// givenUp means that the room has dropped what this peer had pinned.
	givenUp bool
}

// Charter returns the charter on which the store stands, or nil. It trails the
// mesh's until all of a new term's seizures are here, so that they take effect together.
func (l *Leases) Charter() *charter.Charter { return l.charter }

// Ready reports whether this peer has a domain, the room's time and the world.
func (l *Leases) Ready() bool { return l.ready }

// Follow carries out the charter machine's decisions. It is cheap when there are none.
func (l *Leases) Follow(now time.Duration) {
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
	if l.givenUp || len(l.heirlooms.list) > 0 {
		l.restate(now)
	}
}

func (l *Leases) settle(now time.Duration, c *charter.Charter) {
	old, seat := l.charter, c.Seat(l.self)
	l.charter = c
	if old == nil || old.Term() != c.Term() {
		if l.journal.cut = noCut; seat == nil {
			l.journal.cut = 0
		} else if seat.Standing != charter.Present {
			l.journal.cut = seat.Cut
		}
		l.store.SetLineage(c.Lineage)
		l.journal.reviewAll(l.store)
	}
	if old != nil && old.Room != c.Room {
		l.streams.Expire(now, true)
	}
	if c.Present(l.self) {
		clear(l.probation)
	}
	if c.Present(l.self) && (l.next == 0 || l.next.Domain() != seat.Domain) {
		l.next = lww.MakeEntity(seat.Domain, max(seat.First, 1))
	}
}

// restate spawns pinned entities again under their ids: those of an earlier run
// with this key, and this run's own if the room had given it up for lost.
func (l *Leases) restate(now time.Duration) {
	var ops []lww.Op
	again := func(r *lww.Record) {
		lease := r.Live()
		traits := lease.Traits
		ops = append(ops, lww.Op{Kind: lww.Spawn, ID: r.ID, Epoch: lww.Epoch{Counter: lease.Epoch.Counter + 1}, Components: l.state(r), Traits: &traits})
	}
	for _, r := range l.heirlooms.list {
		// Routes take a moment to drop a run that this one has replaced.
		if seat := l.charter.Seat(r.Live().Holder); seat != nil && seat.Standing == charter.Replaced || !l.mesh.Reachable(r.Live().Holder) {
			again(r)
		}
	}
	if l.givenUp {
		l.givenUp = false
		for r := range l.store.Records() {
			if lease := r.Live(); lease != nil && lease.Holder == l.self && lease.Traits.Policy == lww.Pinned {
				again(r)
			}
		}
	}
	l.Commit(now, l.mesh.Tick(now), ops)
}

// Mint returns a new id in this peer's domain.
func (l *Leases) Mint(now time.Duration) (lww.ID, error) {
	if l.next.Counter() > lww.MaxCounter-idReserve {
		l.room.Spent()
	}
	if l.next.Counter() == lww.MaxCounter {
		return lww.ID{}, ErrNoIDs
	}
	l.next++
	return lww.ID{Maker: l.player, Entity: l.next - 1}, nil
}

// skip moves past an id of this player's that it did not mint, as in a loaded
// world. What others spawn in this domain is renamed, and uses up none of it.
func (l *Leases) skip(id lww.ID) {
	if d := l.next.Domain(); id.Maker == l.player && l.next != 0 && id.Entity.Domain() == d && id.Entity >= l.next {
		l.next = lww.MakeEntity(d, min(id.Entity.Counter()+1, lww.MaxCounter))
	}
}

// forget prunes the store. While anyone is absent it keeps what a heal could bring back.
func (l *Leases) forget(now time.Duration) {
	dormantLife := tombstoneLife
	for _, s := range l.charter.Seats {
		if s.Standing == charter.Absent || s.Standing == charter.Present && !l.mesh.Reachable(s.ID) {
			dormantLife += l.cfg.DropAfter
			break
		}
	}
	l.store.Prune(now, func(lease *lww.Lease, live bool) time.Duration {
		keeper := lease.Keeper()
		switch seat := l.charter.Seat(keeper); {
		case !live:
			return dormantLife
		case keeper == 0 || keeper == l.self:
		case seat == nil:
			return l.cfg.DropAfter
		case seat.Standing.Gone():
			return estateLife
		}
		return -1
	})
	l.journal.prune(l.store, slices.ContainsFunc(l.charter.Seats, func(s charter.Seat) bool {
		return s.Standing == charter.Absent || s.Standing == charter.Expired
	}))
}
