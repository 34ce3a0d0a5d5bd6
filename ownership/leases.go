// Package ownership decides who may write what.
//
// An entity is its winning lease's state plus that holder's writes. A holder
// hands a lease on in one transaction that carries the whole state. When a holder
// is lost, the host polls the room and seizes its entities under a new term.
// Everything here acts on the replicated state as it stands, not on events, so a
// step that is lost to a crash is simply taken again.
package ownership

import (
	"cmp"
	"math"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Fallback says what becomes of a proximity entity that no player is near.
type Fallback uint8

// The fallbacks.
const (
	StayPut Fallback = iota
	ToHost
	Sleep
)

// Vec is a position.
type Vec struct{ X, Y, Z float64 }

// Config sets up Leases. The zero value works, and peer.Config explains the fields.
type Config struct {
	Range    float64
	Fallback Fallback
	Distance func(entity, player Vec) float64
	// Valid judges a component's value, as in [gossip.Hooks].
	Valid func(name string, value []byte) bool
	// Withheld is told of each lease that this peer may no longer write, or may again, though the store is as it was.
	Withheld func(*lww.Record)

	MinHold, StallTimeout, HideAfter, DropAfter, CallTimeout time.Duration
}

func (c Config) withDefaults() Config {
	c.MinHold = cmp.Or(c.MinHold, time.Second)
	c.StallTimeout = cmp.Or(c.StallTimeout, time.Second)
	c.HideAfter = cmp.Or(c.HideAfter, 5*time.Second)
	c.DropAfter = cmp.Or(c.DropAfter, 2*time.Minute)
	if c.Valid == nil {
		c.Valid = func(string, []byte) bool { return true }
	}
	if c.Withheld == nil {
		c.Withheld = func(*lww.Record) {}
	}
	return c
}

// Leases is one peer's part in ownership. It runs the parts in turn, and keeps their indexes in line with the store.
type Leases struct {
	cfg Config
	*replica
	*Healer
	*Roster
	*Scopes
	*Whereabouts
	Families *Families
	holdings *holdings
	minter   minter

	// followed is the last charter seen, and charter the last one settled on.
	followed, charter *charter.Charter
	// currentAt is when this peer last had a seat in the charter that it follows, or had settled on that.
	currentAt time.Duration
	me        Presence
	// earlier has what an earlier run with this peer's key had pinned.
	earlier records
	// disputed has the entities with a lease that does not stand.
	disputed records
	rulings  []Ruling
	// awaited has the entities of this peer's old side that the host has yet to take over, until awaitedUntil.
	awaited      map[lww.ID]*lww.Lease
	awaitedUntil time.Duration

	// givenUp means that the room has dropped what this peer had pinned. After left, the game's frames may go on, but it is playing no longer.
	ready, givenUp, left bool
	// tombstones has since when each has been kept for a member that is away.
	tombstones map[*lww.Lease]time.Duration
	// mergedIn is the term in which this peer last came to another room, or zero.
	mergedIn uint32
	// latestTick is the highest that the game has played, and playedAt its last frame.
	latestTick                  clock.Tick
	playedAt                    time.Duration
	reviewAt, clashAt, forgetAt time.Duration
}

// New returns the leases of a store. me is what the room is told of this peer.
func New(now time.Duration, cfg Config, me Presence, m *mesh.Mesh, store *lww.Store, g *gossip.Gossip, s *stream.Streams) *Leases {
	identity, _ := m.Identity(m.ID())
	w := &replica{self: m.ID(), player: identity.Player(), mesh: m, room: m.Room(), store: store, gossip: g, streams: s, hiddenIDs: hiddenIDs{run: m.ID()}}
	roster, families := newRoster(w.self, w.room), newFamilies(store)
	l := &Leases{
		cfg: cfg.withDefaults(), replica: w, Roster: roster, Scopes: newScopes(store), Whereabouts: newWhereabouts(w.self, m.TickRate(), roster, s, families),
		Families: families, holdings: newHoldings(w.self), minter: minter{player: w.player}, me: me,
		playedAt: now, reviewAt: now, clashAt: now, forgetAt: now,
	}
	l.Healer = newHealer(w, l.Overrule, l.adrift, l.cfg.Valid)
	store.Watch(l.track)
	l.room.Attach(forCharter{l})
	return l
}

// track brings the indexes into line with a record.
func (l *Leases) track(r *lww.Record) {
	if r.ID.Entity.Domain() == lww.ReservedDomain {
		l.Roster.track(r)
		l.trackHidden(r, l.ready)
		return
	}
	lease, u := r.Live(), never
	if lease != nil {
		l.minter.skip(r.ID)
		if lease.Epoch.Term != (lww.Term{}) || restatable(lease) && lease.Holder == l.self {
			delete(l.awaited, r.ID)
		}
		u = urgencyOf(lease, l.inTrust(r))
	}
	l.Healer.track(r)
	l.disputed.set(r, r.Disputed(l.store.Lineage()))
	l.holdings.track(r, u, l.charter != nil && !l.charter.Present(l.self))
	l.earlier.set(r, restatable(lease) && r.ID.Maker == l.player && lease.Holder != l.self)
	l.Scopes.track(r)
	l.Whereabouts.track(r)
}

// inTrust reports whether a live entity is pinned, and held by another than the player who made it.
func (l *Leases) inTrust(r *lww.Record) bool {
	lease := r.Live()
	if lease.Traits.Policy != lww.Pinned || !lease.Transferable() {
		return false
	}
	seat := l.room.Charter().Seat(lease.Holder)
	return seat == nil || seat.Player != r.ID.Maker
}

// Mint returns a new id in this peer's domain.
func (l *Leases) Mint(time.Duration) (lww.ID, error) {
	if l.minter.runningOut() {
		l.room.Spent()
	}
	return l.minter.mint()
}

// Holds reports whether this peer may write an entity at a tick. A shared entity has no holder.
func (l *Leases) Holds(r *lww.Record, tick clock.Tick) bool {
	// The last holder may have written at the grant's tick, so this one starts after it.
	return l.mayWrite(r) && (r.Live().Grant.Author == l.self || l.age(r.Live(), tick) > 0)
}

// mayWrite reports whether this peer has a lease, and nothing stops it from using it.
func (l *Leases) mayWrite(r *lww.Record) bool {
	lease := r.Live()
	if lease == nil || lease.Holder != l.self || l.holdings.withheld[r] || l.awaited[r.ID] != nil {
		return false
	}
	return lease.Grant.Author == l.self || !l.room.Fenced(lease.Grant)
}

// age is how many ticks a lease has run. One from the future is waited for, since its
// giver has used those ticks. But it counts as old if it is from before this peer
// took another room's clock, or is further off than two clocks in a room should get.
func (l *Leases) age(lease *lww.Lease, tick clock.Tick) clock.Tick {
	const maxWaitSeconds = 10
	older := l.mergedIn == 0 || lease.Epoch.Term.Number < l.mergedIn
	if rate := clock.Tick(l.mesh.TickRate()); lease.Since > tick+rate && (older && lease.Since <= l.latestTick+rate || lease.Since > tick+maxWaitSeconds*rate) {
		return math.MaxInt64
	}
	return tick - lease.Since
}

// Advance does the work that goes on whether or not the game is running. Call it about 20 times a second.
func (l *Leases) Advance(now time.Duration) {
	l.Follow(now)
	if !l.ready {
		return
	}
	if now >= l.awaitedUntil {
		l.stopAwaiting()
	}
	l.standDown(now)
	if l.hosting() {
		l.partClashes(now)
	}
	tick := l.mesh.Tick(now)
	l.Commit(now, tick, l.streams.Settle(now, false))
	l.openScopes(now, tick)
	l.Healer.advance(now)
	if now-max(l.playedAt, l.mesh.WokeAt()) > l.cfg.StallTimeout {
		l.Stall(now)
	}
	if now >= l.forgetAt {
		l.forgetAt = now + forgetInterval
		l.forget(now)
	}
}

// Stall hands on what a stalled game would, without waiting for StallTimeout. The next Frame ends it.
func (l *Leases) Stall(now time.Duration) {
	if l.ready {
		tick := l.mesh.Tick(now)
		l.Commit(now, tick, l.streams.Settle(now, true))
		l.setStalled(now, true)
		// What the game holds only for others must not wait for it.
		l.mend(now, tick, func(r *lww.Record) bool { return l.mayWrite(r) && l.inTrust(r) })
		l.handOn(now, tick, stalled)
	}
}

// Frame is called between the game's frames, when it has no writes outstanding.
// While the game runs, leases move only here, so a frame never loses one midway.
func (l *Leases) Frame(now time.Duration, tick clock.Tick) {
	l.playedAt = now
	if !l.ready || l.left {
		return
	}
	if l.latestTick == 0 {
		l.voids.forgetStreams()
	}
	l.latestTick = max(l.latestTick, tick)
	l.setStalled(now, false)
	l.mend(now, tick, l.mayWrite)
	if now >= l.reviewAt {
		l.reviewAt = now + l.pauseAfter(l.handOn(now, tick, playing))
	}
}
