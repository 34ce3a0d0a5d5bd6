package ownership

import (
	"cmp"
	"slices"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/space"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Distances as multiples of a player's interest radius.
const (
	// Within fullRate a player gets every round. Out to approach it gets one in
	// approachEvery, so both sides know in good time that it is coming into range.
	fullRate      = 1.04
	approach      = 1.3
	approachEvery = 5
	// A direct link is opened within linkOpen, and kept out to linkClose.
	linkOpen  = 1.2
	linkClose = 1.45
)

// Interest works out who wants each entity's streams.
type Interest struct {
	leases *Leases
	// omniscient has the other players that have no radius, and widest is the largest radius, as of version.
	omniscient []*Player
	widest     float64
	version    uint64
	peers      []mesh.ID
}

// NewInterest returns the interest management for a peer's leases.
func NewInterest(l *Leases) *Interest { return &Interest{leases: l} }

func (in *Interest) refresh() {
	l := in.leases
	if in.version == l.Version() {
		return
	}
	in.version, in.omniscient, in.widest = l.Version(), in.omniscient[:0], 0
	for _, p := range l.Players() {
		if p.Radius > 0 {
			in.widest = max(in.widest, p.Radius)
		} else if p.ID != l.self {
			in.omniscient = append(in.omniscient, p)
		}
	}
}

// Audience returns who wants an entity in a round, valid until the next call. See [gossip.StreamConfig].
func (in *Interest) Audience(r *lww.Record, tick clock.Tick, round int64, wide bool) gossip.Audience {
	l := in.leases
	in.refresh()
	scope, others := scopeOf(r.Live()), len(l.Players())-1
	// One message down the tree costs less than a copy for each of a third of the room.
	if scope == "" && 3*len(in.omniscient) >= others {
		return gossip.Audience{Everyone: true}
	}
	at, placed := l.position(r)
	if scope == "" && !placed {
		return gossip.Audience{Everyone: true}
	}
	in.peers = in.peers[:0]
	add := func(p *Player) {
		if p.ID != l.self && p.Sees(scope) == Detailed && !slices.Contains(in.peers, p.ID) {
			in.peers = append(in.peers, p.ID)
		}
	}
	if !placed || wide && scope != "" {
		for _, p := range l.Players() {
			add(p)
		}
		return gossip.Audience{Peers: in.peers, Scoped: true}
	}
	for _, p := range in.omniscient {
		add(p)
	}
	reach := fullRate
	if round%approachEvery == 0 {
		reach = approach
	}
	if in.widest > 0 {
		l.locate(tick).Search(at, in.widest*reach, func(p *space.Point[*Player], distance float64) float64 {
			if distance <= p.Item.Radius*reach {
				add(p.Item)
			}
			return in.widest * reach
		})
	}
	return gossip.Audience{Peers: in.peers, Scoped: scope != ""}
}

// Neighbours returns the players to which a direct link would pay, nearest first.
func (in *Interest) Neighbours(tick clock.Tick) []mesh.ID {
	l := in.leases
	radius := l.me.Radius
	if radius <= 0 {
		return nil
	}
	type neighbour struct {
		id       mesh.ID
		distance float64
	}
	var near []neighbour
	for _, r := range l.foci.list {
		if r.Live().Holder != l.self {
			continue
		}
		at, placed := l.position(r)
		l.locate(tick).Search(at, radius*linkClose, func(p *space.Point[*Player], distance float64) float64 {
			if l.mesh.Linked(p.Item.ID) {
				distance *= linkOpen / linkClose // A link that is open keeps its place.
			}
			if placed && distance <= radius*linkOpen && p.Item.ID != l.self && p.Item.Scope == l.me.Scope {
				near = append(near, neighbour{p.Item.ID, distance})
			}
			return radius * linkClose
		})
	}
	slices.SortFunc(near, func(a, b neighbour) int { return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id)) })
	var ids []mesh.ID
	for _, n := range near {
		if !slices.Contains(ids, n.id) {
			ids = append(ids, n.id)
		}
	}
	return ids
}
