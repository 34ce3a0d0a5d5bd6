package interest

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Nobody is reckoned to keep a course for more than longestStay seconds. Of those who stay that long, the nearest come first.
const longestStay = 15

// neighbour is a player in range of this one, or about to be.
type neighbour struct {
	id       mesh.ID
	needed   bool
	distance float64
	// stay is for how long it will be in range once a link could be open, if both keep their courses.
	stay time.Duration
}

// Spares returns the players to which a direct link would pay, best first. It is valid until the next call.
func (in *Interest) Spares(tick clock.Tick) []mesh.Spare {
	in.findNeighbours(tick)
	slices.SortFunc(in.near, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(b.stay, a.stay), cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id))
	})
	in.spares = in.spares[:0]
	for _, n := range in.near {
		if i := slices.IndexFunc(in.spares, func(s mesh.Spare) bool { return s.ID == n.id }); i >= 0 {
			in.spares[i].Needed = in.spares[i].Needed || n.needed
		} else {
			in.spares = append(in.spares, mesh.Spare{ID: n.id, Needed: n.needed, Stay: n.stay})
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
			drift := func(ahead float64) space.Vec {
				return l.Course(p.Item, tick, ahead).Minus(l.Course(me, tick, ahead))
			}
			from, until := me.At.Passage(p.At.Plus(drift(0)), drift(1).Minus(drift(0)), radius*fullRate)
			if other.ID != in.self && other.Scope == l.Me().Scope && until > 0 && from <= linkLead {
				in.near = append(in.near, neighbour{
					id: other.ID, needed: from == 0, distance: distance,
					stay: time.Duration(min(max(until-linkLead, 0), longestStay) * float64(time.Second)),
				})
			}
			return radius * horizon
		})
	}
}
