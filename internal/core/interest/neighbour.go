package interest

import (
	"cmp"
	"slices"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// neighbour is a player in range of this one, or about to be.
type neighbour struct {
	id             mesh.ID
	at             space.Vec
	needed, linked bool
	// distance is how far away it will be once a link could be open.
	distance float64
}

// Spares returns the players to which a direct link would pay, best first. It is valid until the next call.
func (in *Interest) Spares(tick clock.Tick) []mesh.Spare {
	in.findNeighbours(tick)
	slices.SortFunc(in.near, func(a, b neighbour) int { return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id)) })
	in.spares = in.spares[:0]
	for _, needed := range [...]bool{true, false} {
		for _, n := range in.near {
			if n.needed == needed && !slices.ContainsFunc(in.spares, func(s mesh.Spare) bool { return s.ID == n.id }) {
				in.spares = append(in.spares, mesh.Spare{ID: n.id, Needed: n.needed, Via: in.via(n)})
			}
		}
	}
	return in.spares
}

func (in *Interest) findNeighbours(tick clock.Tick) {
	l, radius := in.leases, in.leases.Me().Radius
	in.near = in.near[:0]
	if radius <= 0 {
		return
	}
	places := l.Locate(tick)
	for i := range l.Sightings() {
		me := &l.Sightings()[i]
		if !me.Mine || !me.Placed {
			continue
		}
		places.Search(me.At, radius*horizon, func(p *space.Point[*ownership.Sighting], distance float64) float64 {
			other := p.Item.Player
			course := l.Course(p.Item, tick, linkLead).Minus(l.Course(me, tick, linkLead))
			n := neighbour{
				id: other.ID, at: p.At, needed: distance <= radius*fullRate, linked: in.mesh.Linked(other.ID),
				distance: me.At.Minus(course).Distance(p.At),
			}
			if other.ID != in.self && other.Scope == l.Me().Scope && (n.needed || n.distance <= radius*fullRate || n.linked && distance <= radius*linkClose) {
				in.near = append(in.near, n)
			}
			return radius * horizon
		})
	}
}

// via picks a relay for a neighbour that has no link, as in a crowd where all
// are taken. The linked player that stands nearest to it most likely has one.
func (in *Interest) via(to neighbour) (best mesh.ID) {
	least := in.leases.Me().Radius
	for _, n := range in.near {
		if d := n.at.Distance(to.at); n.linked && !to.linked && d < least {
			best, least = n.id, d
		}
	}
	return best
}
