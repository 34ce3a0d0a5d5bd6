package peer

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// provisional has what a game has spawned in a loaded world that nobody has joined.
//
// That world may be live in the room that it is opened on. Then the live one stands, and all
// that was loaded is void. So are these spawns, since the live world may have used their ids
// for others. This peer makes them again there, under new ids where it must.
type provisional struct {
	// on is set from the load until the room has a second member, or has merged.
	on      bool
	spawned []*entity
	// adrift has those that are void, and wait for this peer to be seated in the live room. They are local meanwhile.
	adrift []*entity
}

func (v *provisional) begin() { v.on = true }

func (v *provisional) note(e *entity) {
	if len(v.spawned) == cap(v.spawned) {
		v.spawned = slices.Grow(slices.DeleteFunc(v.spawned, func(e *entity) bool { return e.dead }), len(v.spawned))
	}
	v.spawned = append(v.spawned, e)
}

// follow notes that the charter has gone from old to c.
func (v *provisional) follow(w *world, old, c *charter.Charter) {
	if !v.on || old == nil || old.Room == c.Room && len(c.Seats) == 1 {
		return
	}
	if old.Room != c.Room && old.World == c.World {
		for _, e := range v.spawned {
			if !e.dead && e.cell(ownership.IsScope) == nil { // The live room has its own state.
				delete(w.aliased, e.key)
				e.local, v.adrift = true, append(v.adrift, e)
			}
		}
	}
	v.on, v.spawned = false, nil
}

// respawnAdrift brings the entities that are adrift into the live world, once this peer can spawn there.
func (p *Peer) respawnAdrift(now time.Duration, room *node.Room) {
	v, w := &p.provisional, &p.world
	if len(v.adrift) == 0 || !room.Seated || room.Merging {
		return
	}
	adrift := slices.DeleteFunc(v.adrift, func(e *entity) bool { return e.dead })
	for _, e := range adrift {
		if p.node.Unused(e.key) {
			continue
		}
		key, err := p.node.Mint(now)
		if err != nil {
			v.adrift = adrift
			return // The host is granting another domain.
		}
		e.key = key
	}
	v.adrift = nil

	renames := map[Entity]Entity{}
	for _, e := range adrift {
		w.remove(e)
	}
	for _, e := range adrift {
		name, _ := room.Charter.Name(e.key)
		if id := Entity(name); id != e.id {
			p.emit(Event{Kind: Rebound, Entity: id, Was: e.id})
			renames[e.id], e.id = id, id
		}
		e.local, e.unborn, e.epoch = false, true, lww.Epoch{}
		w.add(e)
	}
	for e := range w.all {
		e.renameReferences(func(id Entity) Entity { return cmp.Or(renames[id], id) })
	}
	w.retry = true // A live entity may have been waiting for one of the old ids.

	for _, e := range adrift {
		if p.spendWhole(e) != nil {
			_ = p.commit(now) // Spawns need no lease, so it cannot fail for want of one.
		}
		p.frame.touch(e)
	}
	_ = p.commit(now)
}
