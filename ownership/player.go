package ownership

import (
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// MaxPresence bounds an encoded [Presence].
const MaxPresence = 32 << 10

// Presence is what a member tells the room about itself. It lives in a pinned
// entity that games never see, so it needs no protocol of its own.
type Presence struct {
	_    struct{} `cbor:",toarray"`
	Name string
	Meta map[string]string
	// Scope is where the member is, and Subscribed what else it watches.
	Scope      string
	Subscribed []string
	// Radius is its interest radius, and Capacity the most leases that it takes. Zero means no limit.
	Radius   float64
	Capacity int
	// Stalled means that its game is not running, so it should be given nothing.
	Stalled bool
}

// Player is a member that has announced itself.
type Player struct {
	ID mesh.ID
	Presence
	record *lww.Record
}

// roster keeps track of the players.
type roster struct {
	me            Presence
	players       map[mesh.ID]*Player
	rosterVersion uint64

	// here has the players that are present and reachable, in order of admission, as of hereVersion.
	here        []*Player
	hereVersion uint64
}

func (l *Leases) presenceID() lww.ID {
	return lww.ID{Maker: l.player, Entity: lww.MakeEntity(lww.ReservedDomain, uint32(l.self))}
}

func (l *Leases) trackPresence(r *lww.Record) {
	l.rosterVersion++
	lease := r.Live()
	if lease == nil {
		for id, p := range l.players {
			if p.record == r {
				delete(l.players, id)
			}
		}
		return
	}
	p := &Player{ID: lease.Holder, record: r}
	c := lease.Cell(presenceName)
	if c != nil && lease.Traits.Policy == lww.Pinned && r.ID.Entity == lww.MakeEntity(lww.ReservedDomain, uint32(p.ID)) &&
		len(c.Component.Value) <= MaxPresence && cbor.Unmarshal(c.Component.Value, &p.Presence) == nil && ValidScope(p.Scope) {
		l.players[p.ID] = p
	}
}

// SetScopes changes where this peer is and what it watches.
func (l *Leases) SetScopes(now time.Duration, scope string, subscribed []string) {
	l.me.Scope, l.me.Subscribed, l.reviewAt = scope, slices.Clone(subscribed), now
	l.announce(now)
}

func (l *Leases) setStalled(now time.Duration, stalled bool) {
	if l.me.Stalled != stalled {
		l.me.Stalled = stalled
		l.announce(now)
	}
}

func (l *Leases) announce(now time.Duration) {
	if !l.ready {
		return
	}
	tick := l.mesh.Tick(now)
	op := lww.Op{Kind: lww.Set, ID: l.presenceID(), Components: []lww.Component{encode(presenceName, l.me, tick)}}
	if r := l.store.Record(op.ID); r != nil && r.Live() != nil {
		op.Epoch = r.Live().Epoch
	} else {
		op.Kind, op.Traits = lww.Spawn, &lww.Traits{Policy: lww.Pinned, DestroyOnLeave: true}
	}
	l.Commit(now, tick, []lww.Op{op})
}

// Version changes whenever the result of [Leases.Players] or [Leases.Charter] may have.
func (l *Leases) Version() uint64 { return l.rosterVersion + l.mesh.Version() }

// Players returns the members that are present and reachable, in order of
// admission. Two peers that each find the other here agree on every holder, so
// far as their logs go. The slice is shared.
func (l *Leases) Players() []*Player {
	if l.hereVersion == l.Version() || l.charter == nil {
		return l.here
	}
	l.here, l.hereVersion = nil, l.Version()
	for _, s := range l.charter.Seats {
		if p := l.Here(s.ID); p != nil && s.Standing == charter.Present {
			l.here = append(l.here, p)
		}
	}
	if me := l.players[l.self]; me != nil && !l.charter.Present(l.self) {
		l.here = append(l.here, me)
	}
	return l.here
}

// Here returns a member if it is among the Players, and else nil.
func (l *Leases) Here(id mesh.ID) *Player {
	if l.room.Here(id) {
		return l.players[id]
	}
	return nil
}

// willing reports whether a player should be given another lease.
func (l *Leases) willing(p *Player) bool {
	return p != nil && !p.Stalled && (p.Capacity <= 0 || l.load[p.ID] < p.Capacity)
}
