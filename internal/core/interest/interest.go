// Package interest works out who wants each entity's streams, and which direct links would pay.
package interest

import (
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// A far player reports its position once a second, so who is in range is judged by dead
// reckoning. Sending to all those in a wider ring would cost a fifth more packets.
const (
	// A player is sent every round from streamLead seconds before it comes into
	// range, and a direct link is opened linkLead seconds before.
	streamLead = 0.2
	linkLead   = 1.2

	// The rest are multiples of a player's interest radius. fullRate allows for a change of course.
	fullRate = 1.01
	// Nobody is reckoned to arrive from beyond horizon.
	horizon = 1.6
)

// Interest works out who wants each entity's streams.
type Interest struct {
	self   mesh.ID
	leases *ownership.Leases
	// omniscient has the other players that have no radius, and widest is the largest radius, as of version.
	omniscient []*ownership.Player
	widest     float64
	version    uint64
	// keepers has the other players that keep each entity near.
	keepers map[lww.ID][]*ownership.Player
	peers   []mesh.ID
	near    []neighbour
	spares  []mesh.Spare
}

// New returns the interest management for a peer's leases.
func New(m *mesh.Mesh, l *ownership.Leases) *Interest {
	return &Interest{self: m.ID(), leases: l, keepers: map[lww.ID][]*ownership.Player{}}
}

func (in *Interest) refresh() {
	l := in.leases
	if in.version == l.Version() {
		return
	}
	in.version, in.omniscient, in.widest = l.Version(), in.omniscient[:0], 0
	clear(in.keepers)
	for _, p := range l.Players() {
		for _, id := range p.Near[:min(len(p.Near), ownership.MaxKeptNear)] {
			in.keepers[id] = append(in.keepers[id], p)
		}
		if p.Radius > 0 {
			in.widest = max(in.widest, p.Radius)
		} else if p.ID != in.self {
			in.omniscient = append(in.omniscient, p)
		}
	}
}

// Open reports whether what is in the root scope goes to everyone. One message
// down the tree costs less than a copy for each of a third of the room.
func (in *Interest) Open() bool {
	in.refresh()
	return 3*len(in.omniscient) >= max(len(in.leases.Players())-1, 1)
}

// Audience returns who wants an entity at a tick, valid until the next call. See [stream.Config].
func (in *Interest) Audience(r *lww.Record, tick clock.Tick) stream.Audience {
	l := in.leases
	in.refresh()
	scope := l.Families.Scope(r)
	if scope == "" && in.Open() {
		return stream.Audience{Everyone: true}
	}
	at, placed := l.Position(r)
	if scope == "" && !placed {
		return stream.Audience{Everyone: true}
	}
	in.peers = in.peers[:0]
	in.addKeepers(r, scope)
	add := func(p *ownership.Player) {
		if p.ID != in.self && p.Sees(scope) == ownership.Detailed && !slices.Contains(in.peers, p.ID) {
			in.peers = append(in.peers, p.ID)
		}
	}
	if !placed {
		for _, p := range l.Players() {
			add(p)
		}
		return stream.Audience{Peers: in.peers}
	}
	for _, p := range in.omniscient {
		add(p)
	}
	if in.widest > 0 {
		places, course := l.Locate(tick), space.Vec{}
		if s := l.Sighting(r); s != nil {
			course = l.Course(s, tick, streamLead)
		}
		places.Search(at, in.widest*horizon, func(p *space.Point[*ownership.Sighting], _ float64) float64 {
			if at.Clearance(p.At, l.Course(p.Item, tick, streamLead).Minus(course)) <= p.Item.Player.Radius*fullRate {
				add(p.Item.Player)
			}
			return in.widest * horizon
		})
	}
	return stream.Audience{Peers: in.peers}
}

// addKeepers adds the players that see a scope, and keep an entity in it or one of its ancestors near.
func (in *Interest) addKeepers(r *lww.Record, scope string) {
	if len(in.keepers) == 0 {
		return
	}
	add := func(kept *lww.Record) {
		for _, p := range in.keepers[kept.ID] {
			if p.ID != in.self && p.Sees(scope) != ownership.Unseen && !slices.Contains(in.peers, p.ID) {
				in.peers = append(in.peers, p.ID)
			}
		}
	}
	add(r)
	for above := range in.leases.Families.Ancestors(r) {
		add(above)
	}
}

// Frame names the components that a streamed value is relative to. See [stream.Config].
var Frame = []string{ownership.Parent, ownership.InScope}

// Priority returns a live entity's weight among its holder's streams.
func Priority(r *lww.Record) int {
	c := r.Live().Cell(ownership.Urgency)
	if c == nil {
		return 1
	}
	var n int
	_ = cbor.Unmarshal(c.Component.Value, &n) // What is not a number counts as the least.
	return min(max(n, 1), ownership.MaxUrgency)
}
