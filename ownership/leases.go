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
	"github.com/dunlin/dunlin/internal/core/wire"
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

	MinHold, StallTimeout, DropAfter, CallTimeout time.Duration
}

func (c Config) withDefaults() Config {
	c.MinHold = cmp.Or(c.MinHold, time.Second)
	c.StallTimeout = cmp.Or(c.StallTimeout, time.Second)
	c.DropAfter = cmp.Or(c.DropAfter, 2*time.Minute)
	c.CallTimeout = cmp.Or(c.CallTimeout, 10*time.Second)
	return c
}

// Leases is one peer's part in ownership.
type Leases struct {
	cfg     Config
	self    mesh.ID
	player  lww.Player
	mesh    *mesh.Mesh
	room    *charter.Machine
	store   *lww.Store
	gossip  *gossip.Gossip
	streams *gossip.Streams

	following
	indexes
	roster
	whereabouts
	journal journal
	calls   calls

	// next is the id that this peer mints next.
	next lww.Entity
	// left is set by Leave. The game's frames go on, but it is playing no longer.
	left bool
	// latestTick is the highest that the game has played.
	latestTick clock.Tick
	// playedAt is the game's last frame.
	playedAt                    time.Duration
	reviewAt, clashAt, forgetAt time.Duration
}

// New returns the leases of a store. me is what the room is told of this peer.
func New(now time.Duration, cfg Config, me Presence, m *mesh.Mesh, store *lww.Store, g *gossip.Gossip, s *gossip.Streams) *Leases {
	identity, _ := m.Identity(m.ID())
	l := &Leases{
		cfg: cfg.withDefaults(), self: m.ID(), player: identity.Player(), mesh: m, room: m.Room(), store: store, gossip: g, streams: s,
		indexes: newIndexes(), roster: roster{me: me, players: map[mesh.ID]*Player{}},
		whereabouts: whereabouts{sighted: map[*lww.Record]int{}},
		journal:     journal{entries: map[lww.ID][]entry{}, cut: noCut}, playedAt: now, reviewAt: now, clashAt: now, forgetAt: now,
	}
	store.Watch(l.track)
	l.room.Attach(replica{l})
	return l
}

// Holds reports whether this peer may write an entity at a tick. A shared entity has no holder.
func (l *Leases) Holds(r *lww.Record, tick clock.Tick) bool {
	lease := r.Live()
	if lease == nil || lease.Holder != l.self {
		return false
	}
	if l.probation[r] {
		return false
	}
	// The last holder may have written at the grant's tick, so this one starts after it.
	return lease.Grant.Author == l.self || l.age(lease, tick) > 0 && !l.room.Fenced(lease.Grant)
}

// age is how many ticks a lease has run. One from the future is waited for, since its
// giver has used those ticks. But it counts as old if it is from before this peer
// took another room's clock, or is further off than two clocks in a room should get.
func (l *Leases) age(lease *lww.Lease, tick clock.Tick) clock.Tick {
	const maxWaitSeconds = 10
	if rate := clock.Tick(l.mesh.TickRate()); lease.Since > tick+rate && (lease.Since <= l.latestTick+rate || lease.Since > tick+maxWaitSeconds*rate) {
		return math.MaxInt64
	}
	return tick - lease.Since
}

// Mail takes one of ownership's signed letters.
func (l *Leases) Mail(now time.Duration, from mesh.ID, msg []byte) error {
	switch t, r := wire.Open(msg); t {
	case wire.Call:
		return l.onCall(now, from, r)
	case wire.CallReply:
		return l.onReply(now, from, r)
	default:
		return wire.ErrMalformed
	}
}

// Advance does the work that goes on whether or not the game is running. Call it about 20 times a second.
func (l *Leases) Advance(now time.Duration) {
	l.Follow(now)
	if !l.ready {
		return
	}
	if l.hosting() {
		l.partClashes(now)
	}
	tick := l.mesh.Tick(now)
	l.Commit(now, tick, l.streams.Settle(now, false))
	l.openScopes(now, tick)
	l.pumpCalls(now)
	if now-max(l.playedAt, l.mesh.WokeAt()) > l.cfg.StallTimeout {
		l.Stall(now)
		l.bounceCalls(now)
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
	l.latestTick = max(l.latestTick, tick)
	l.setStalled(now, false)
	l.pumpCalls(now)
	if now >= l.reviewAt {
		l.reviewAt = now + l.pauseAfter(l.handOn(now, tick, playing))
	}
}

// maxBatch is the size at which a list of the protocol's own operations is split into another transaction.
const maxBatch = 256 << 10

// Commit commits operations that need not be atomic together.
func (l *Leases) Commit(now time.Duration, tick clock.Tick, ops []lww.Op) {
	for len(ops) > 0 {
		n, size := 0, 0
		for ; n < len(ops) && size < maxBatch; n++ {
			size += ops[n].Size()
		}
		l.gossip.Commit(now, tick, ops[:n:n], nil)
		ops = ops[n:]
	}
}
