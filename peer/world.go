package peer

import (
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// world is the game's own copy of the entities. The node's store moves whenever
// a packet comes; this moves only in Update, and needs no lock.
type world struct {
	byID map[Entity]*entity
	// aliased has the few entities that are shown under an id other than their key's.
	aliased   map[lww.ID]*entity
	order     order
	lastLocal uint32

	// withheld has the live entities that the game is not shown: their keeper is
	// away, or their id is taken. retry has them looked at again.
	withheld map[lww.ID]struct{}
	retry    bool
	// again has what to look at in the next Update, and renamed has everything looked at.
	again   []lww.ID
	renamed bool

	// state is scratch for an entity's components.
	state []lww.Component
}

// entity and cell are packed to fill their size classes, as a world has many.
type entity struct {
	key    lww.ID
	record *lww.Record
	kind   string
	epoch  lww.Epoch
	holder mesh.ID
	keeper mesh.ID
	// giveTo is who gets it when the frame commits.
	giveTo mesh.ID
	// cells are sorted by name.
	cells []cell

	id             Entity
	policy         lww.Policy
	destroyOnLeave bool
	detail         ownership.Detail

	held, local, paused, dead bool
	// unborn means spawned, and not yet committed.
	unborn bool
	// touched means listed in the frame.
	touched, release bool
	// unplaced is set only while the order is being mended.
	unplaced bool
}

func entityWith(t lww.Traits) *entity {
	return &entity{kind: t.Kind, policy: t.Policy, destroyOnLeave: t.DestroyOnLeave}
}

func (e *entity) traits() lww.Traits {
	return lww.Traits{Kind: e.kind, Policy: e.policy, DestroyOnLeave: e.destroyOnLeave}
}

type cell struct {
	// interned is half the size of a string, and keeps alive the one copy of the name that the store shares.
	interned unique.Handle[string]
	// value is nil for a removal that has not been committed.
	value []byte
	tick  Tick
	// These three are as in the [spec] of the last write.
	streamed, detailed, local bool
	// written means by this peer and not yet sent; atomic, that it must go in the transaction.
	written, atomic bool
}

func newCell(name string) cell { return cell{interned: unique.Make(name)} }

func (c *cell) name() string { return c.interned.Value() }

func newWorld() world {
	return world{byID: map[Entity]*entity{}, aliased: map[lww.ID]*entity{}, withheld: map[lww.ID]struct{}{}}
}

func (e *entity) find(name string) (int, bool) {
	if len(e.cells) > 8 {
		return slices.BinarySearchFunc(e.cells, name, func(c cell, name string) int { return strings.Compare(c.name(), name) })
	}
	for i := range e.cells {
		if e.cells[i].name() == name {
			return i, true
		}
	}
	return len(e.cells) - countAfter(e.cells, name), false
}

func countAfter(cells []cell, name string) (n int) {
	for i := range cells {
		if cells[i].name() > name {
			n++
		}
	}
	return n
}

// cell returns a component that the entity has, or nil.
func (e *entity) cell(name string) *cell {
	if e != nil {
		if i, ok := e.find(name); ok && e.cells[i].value != nil {
			return &e.cells[i]
		}
	}
	return nil
}

// byKey returns the entity that the store knows by a key, or nil.
func (w *world) byKey(key lww.ID) *entity {
	if e := w.byID[Entity(key.Entity)]; e != nil && e.key == key && !e.local {
		return e
	}
	return w.aliased[key]
}

func (w *world) add(e *entity) {
	if w.byID[e.id], e.dead = e, false; !e.local && e.id != Entity(e.key.Entity) {
		w.aliased[e.key] = e
	}
	w.order.add(e)
}

func (w *world) remove(e *entity) {
	e.dead, w.order.stale = true, true
	delete(w.byID, e.id)
	delete(w.aliased, e.key)
}

func (w *world) setHeld(e *entity, held bool) {
	if e.held != held {
		e.held, w.order.held = held, nil
	}
}

// review has the destroy-on-leave entities of a member looked at again.
func (w *world) review(keeper mesh.ID) {
	for e := range w.all {
		if e.keeper == keeper {
			w.again = append(w.again, e.key)
		}
	}
}

func (w *world) localID() (Entity, error) {
	for range lww.MaxCounter {
		w.lastLocal = w.lastLocal%lww.MaxCounter + 1
		if id := MakeEntity(Nobody, w.lastLocal); w.byID[id] == nil {
			return id, nil
		}
	}
	return 0, fmt.Errorf("%w: out of local ids", ErrBusy)
}
