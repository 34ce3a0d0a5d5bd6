package peer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// world is the game's own copy of the entities. The node's store moves whenever
// a packet comes; this moves only in Update, and needs no lock.
type world struct {
	byID  map[Entity]*entity
	byKey map[lww.ID]*entity
	// sorted and held are in id order. Each is replaced, not changed, so the game
	// can spawn and despawn while it ranges over them. Nil means out of date.
	sorted, held []*entity
	lastLocal    uint32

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

type entity struct {
	id     Entity
	key    lww.ID
	record *lww.Record
	traits lww.Traits
	epoch  lww.Epoch
	holder mesh.ID
	keeper mesh.ID
	// cells are sorted by name.
	cells  []cell
	detail ownership.Detail

	held, local, paused, dead bool
	// unborn means spawned, and not yet committed.
	unborn bool
	// touched means listed in the frame, and giveTo is who gets it when that commits.
	touched bool
	giveTo  mesh.ID
	release bool
}

type cell struct {
	spec
	// value is nil for a removal that has not been committed.
	value []byte
	tick  Tick
	// written means by this peer and not yet sent; atomic, that it must go in the transaction.
	written, atomic bool
}

func newWorld() world {
	return world{byID: map[Entity]*entity{}, byKey: map[lww.ID]*entity{}, withheld: map[lww.ID]struct{}{}}
}

func (e *entity) find(name string) (int, bool) {
	if len(e.cells) > 8 {
		return slices.BinarySearchFunc(e.cells, name, func(c cell, name string) int { return strings.Compare(c.name, name) })
	}
	for i := range e.cells {
		if e.cells[i].name == name {
			return i, true
		}
	}
	return len(e.cells) - countAfter(e.cells, name), false
}

func countAfter(cells []cell, name string) (n int) {
	for i := range cells {
		if cells[i].name > name {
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

func (w *world) add(e *entity) {
	if w.byID[e.id], e.dead, w.sorted, w.held = e, false, nil, nil; !e.local {
		w.byKey[e.key] = e
	}
}

func (w *world) remove(e *entity) {
	e.dead, w.sorted, w.held = true, nil, nil
	delete(w.byID, e.id)
	delete(w.byKey, e.key)
}

func (w *world) setHeld(e *entity, held bool) {
	if e.held != held {
		e.held, w.held = held, nil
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

func (w *world) inOrder() []*entity {
	if w.sorted == nil {
		w.sorted = make([]*entity, 0, len(w.byID))
		for _, e := range w.byID {
			w.sorted = append(w.sorted, e)
		}
		slices.SortFunc(w.sorted, func(a, b *entity) int { return cmp.Compare(a.id, b.id) })
	}
	return w.sorted
}

// all yields every entity.
func (w *world) all(yield func(*entity) bool) {
	for _, e := range w.inOrder() {
		if !e.dead && !yield(e) {
			return
		}
	}
}

// awake yields the entities that this peer should simulate.
func (w *world) awake(yield func(*entity) bool) {
	if w.held == nil {
		w.held = []*entity{}
		for _, e := range w.inOrder() {
			if e.held {
				w.held = append(w.held, e)
			}
		}
	}
	for _, e := range w.held {
		if !e.dead && e.held && (e.traits.Policy != lww.Proximity || e.cell(ownership.Asleep) == nil) && !yield(e) {
			return
		}
	}
}
