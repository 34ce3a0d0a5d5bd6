package node

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/confirm"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// confirmRoom answers the replica's questions from the charter, the routes and the store.
type confirmRoom struct{ n *Node }

func (r confirmRoom) ID() uint64 {
	if c := r.n.Mesh.Charter(); c != nil {
		return c.Room
	}
	return 0
}

func (r confirmRoom) Host() mesh.ID {
	if c := r.n.Mesh.Charter(); c != nil {
		return c.Host
	}
	return 0
}

func (r confirmRoom) Time(now time.Duration) time.Duration { return r.n.Mesh.Clock().Now(now) }

func (r confirmRoom) Members() (ids []mesh.ID) {
	for id := range r.n.Mesh.Reached() {
		if r.Seated(id) && !r.Gone(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (r confirmRoom) Seated(id mesh.ID) bool {
	c := r.n.Mesh.Charter()
	return id == r.n.ID() || c != nil && c.Present(id)
}

func (r confirmRoom) Reachable(id mesh.ID) bool { return r.n.Mesh.Reachable(id) && !r.Gone(id) }

func (r confirmRoom) Gone(id mesh.ID) bool {
	if c := r.n.Mesh.Charter(); c != nil && c.Seat(id) != nil {
		// One whose seat has expired may be playing on, beyond a split.
		if standing := c.Seat(id).Standing; standing.Gone() && standing != charter.Expired {
			return true
		}
	}
	return r.n.Mesh.Departed(id)
}

// Distance puts members on thin uplinks last, since the committee gets every transaction twice.
func (r confirmRoom) Distance(id mesh.ID) time.Duration {
	if id != r.n.ID() && r.n.Mesh.Thin(id) {
		return time.Minute + r.n.Mesh.RoundTrip(id)
	}
	return r.n.Mesh.RoundTrip(id)
}

func (r confirmRoom) Body(entity lww.ID) confirm.Body {
	record := r.n.Store.Record(entity)
	if record == nil || record.Live() == nil {
		return confirm.Body{}
	}
	return confirm.Body{Live: true, Scarce: record.Live().Cell(ownership.Scarce) != nil, Holder: record.Live().Holder}
}

func (r confirmRoom) MaySpawn(id mesh.ID) bool {
	c := r.n.Mesh.Charter()
	return c != nil && (!c.NoClientSpawns || Shown(c, id) == lww.AuthorityDomain)
}
