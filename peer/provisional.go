package peer

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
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
	spawned []*newborn
	byKey   map[lww.ID]*newborn
	// adrift has those that are void, and wait for this peer to be seated in the live room. They are local meanwhile.
	adrift []*newborn
}

// newborn is one of those spawns, with what it takes to undo the groups that would fall with the loaded world.
type newborn struct {
	*entity
	// doomed means that such a group spawned it. before has what the first such group overwrote in each cell.
	doomed bool
	before map[string]ownership.Overwrite
}

// adrift reports whether an entity is local only until it has been spawned in the live world.
func (e *entity) adrift() bool { return e.local && e.key != lww.ID{} }

func (v *provisional) begin() { v.on, v.byKey = true, map[lww.ID]*newborn{} }

// yielding reports whether the game may be looking at entities that nobody else will know by those ids.
func (v *provisional) yielding(merging bool) bool { return v.on && merging || len(v.adrift) > 0 }

func (v *provisional) note(e *entity) {
	if len(v.spawned) == cap(v.spawned) {
		v.spawned = slices.Grow(slices.DeleteFunc(v.spawned, func(n *newborn) bool { return n.dead }), len(v.spawned))
		maps.DeleteFunc(v.byKey, func(_ lww.ID, n *newborn) bool { return n.dead })
	}
	v.byKey[e.key] = &newborn{entity: e}
	v.spawned = append(v.spawned, v.byKey[e.key])
}

// noteGroup takes in a group that has been committed. Without it, a sword
// that was dropped from a loaded bag would end both in the bag and on the floor.
func (v *provisional) noteGroup(g *ownership.Group) {
	if len(v.spawned) == 0 || !v.falls(g) {
		return
	}
	for _, id := range g.Spawned {
		if n := v.byKey[id]; n != nil {
			n.doomed = true
		}
	}
	for _, w := range g.Writes {
		if n := v.byKey[w.Entity]; n != nil && !n.marred(w.Name) {
			if n.before == nil {
				n.before = map[string]ownership.Overwrite{}
			}
			n.before[w.Name] = w
		}
	}
}

// falls reports whether a group changes something that was loaded, or builds on a group that does.
func (v *provisional) falls(g *ownership.Group) bool {
	marred := func(c ownership.CellID) bool { return v.byKey[c.Entity] != nil && v.byKey[c.Entity].marred(c.Name) }
	return slices.ContainsFunc(g.Reads, marred) ||
		slices.ContainsFunc(g.Writes, func(w ownership.Overwrite) bool { return v.byKey[w.Entity] == nil || marred(w.CellID) }) ||
		slices.ContainsFunc(g.Despawned, func(d ownership.Despawn) bool {
			n := v.byKey[d.Entity]
			return n == nil || n.doomed || n.before != nil
		})
}

func (n *newborn) marred(name string) bool {
	_, overwritten := n.before[name]
	return n.doomed || overwritten
}

// undoGroups gives a newborn the values that it had before the groups that have fallen.
func (p *Peer) undoGroups(n *newborn) {
	state := slices.DeleteFunc(n.state(func(c *cell) []byte { return bytes.Clone(c.value) }), func(c lww.Component) bool {
		return n.marred(c.Name) || ownership.OfHolder(c.Name) && c.Name != ownership.Locked
	})
	for name, w := range n.before {
		if w.Was != nil {
			state = append(state, lww.Component{Name: name, Value: p.fromWire(w.Was), Tick: p.Tick(), Streamed: w.Streamed})
		}
	}
	slices.SortFunc(state, func(a, b lww.Component) int { return strings.Compare(a.Name, b.Name) })
	if set, removed := n.mirror(state, nil); len(set)+len(removed) > 0 {
		p.world.changed(n.entity)
		p.emit(Event{Kind: Changed, Entity: n.id, Components: set, Removed: removed})
	}
}

// follow notes that the charter has gone from old to c.
func (v *provisional) follow(w *world, old, c *charter.Charter) {
	if old == nil || old.Room == c.Room {
		v.on = v.on && len(c.Seats) == 1
		return
	}
	if old.World == c.World {
		for _, n := range v.spawned {
			if !n.dead && !n.doomed && n.cell(ownership.IsScope) == nil { // The live room has its own state.
				delete(w.aliased, n.key)
				n.local, v.adrift = true, append(v.adrift, n)
			}
		}
	}
	v.on, v.spawned, v.byKey = false, nil, nil
}

// respawnAdrift brings the entities that are adrift into the live world, once this peer can spawn there.
func (p *Peer) respawnAdrift(now time.Duration, room *node.Room) {
	v, w := &p.provisional, &p.world
	if len(v.adrift) == 0 || !room.Seated || room.Merging {
		return
	}
	adrift := slices.DeleteFunc(v.adrift, func(n *newborn) bool { return n.dead })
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
		p.undoGroups(e)
		w.remove(e.entity)
	}
	for _, e := range adrift {
		name, _ := room.Charter.Name(e.key)
		if id := Entity(name); id != e.id {
			p.emit(Event{Kind: Rebound, Entity: id, Was: e.id})
			renames[e.id], e.id = id, id
		}
		e.local, e.unborn, e.epoch = false, true, lww.Epoch{}
		w.add(e.entity)
	}
	for e := range w.all {
		e.renameReferences(func(id Entity) Entity { return cmp.Or(renames[id], id) })
	}
	w.retry = true // A live entity may have been waiting for one of the old ids.

	for _, e := range adrift {
		if p.spendWhole(e.entity) != nil {
			_ = p.commit(now) // Spawns need no lease, so it cannot fail for want of one.
		}
		p.frame.touch(e.entity)
	}
	_ = p.commit(now)
}
