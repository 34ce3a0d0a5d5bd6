package peer

import (
	"bytes"
	"slices"
	"unique"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// entity is the game's copy of one. It and cell are packed to fill their size classes, as a world has many.
type entity struct {
	key lww.ID
	// breed has its traits, which many entities share.
	breed  unique.Handle[lww.Traits]
	epoch  lww.Epoch
	holder mesh.ID
	// giveTo is who gets it when the frame commits.
	giveTo mesh.ID
	// cells are sorted by name, but for the late ones. See [entity.sorted].
	cells []cell
	// kept has the LocalOnly values that are kept as they are, by name. Their cells only stand for them.
	kept map[string]any

	id     Entity
	policy lww.Policy
	detail ownership.Detail

	held, local, paused, dead bool
	// keptElsewhere means that it lasts only while some other member is here.
	keptElsewhere bool
	// unborn means spawned, and not yet committed.
	unborn bool
	// touched means listed in the frame.
	touched, release bool
	// returned marks a pinned entity that has come back to its player, who sees it whatever scope it is in.
	returned bool
	// unplaced is set only while the order is being mended.
	unplaced bool
}

func entityWith(t lww.Traits) *entity {
	t.Born = lww.Term{}
	return &entity{breed: unique.Make(t), policy: t.Policy}
}

func (e *entity) traits() lww.Traits {
	return e.breed.Value()
}

func (e *entity) belongsTo(player PlayerID) bool {
	return e.policy == lww.Pinned && !e.local && PlayerID(e.key.Maker) == player
}

// cell is one component of one entity.
type cell struct {
	// interned is half the size of a string, and keeps alive the one copy of the name that the store shares.
	interned unique.Handle[string]
	// value is nil for a removal that has not been committed.
	value []byte
	tick  Tick
	// These are as in the [spec] of the last write.
	streamed, detailed, local bool
	grid                      gridIndex
	source                    source
	// written means by this peer and not yet sent; atomic, that it must go in the transaction.
	written, atomic bool
	// late means that it waits at the end of the entity's cells, to be merged among them.
	late bool
}

func newCell(name string) cell { return cell{interned: unique.Make(name)} }

func (c *cell) name() string { return c.interned.Value() }

// gameSees reports whether events name a component.
func gameSees(name string) bool { return !ownership.Reserved(name) || name == ownership.Position }

// cell returns a component that the entity has, or nil. A nil entity has none.
func (e *entity) cell(name string) *cell {
	if e != nil {
		if i, ok := e.find(name); ok && e.cells[i].value != nil {
			return &e.cells[i]
		}
	}
	return nil
}

// state returns all of an entity that others may know, with the values that wire gives.
func (e *entity) state(wire func(*cell) []byte) (state []lww.Component) {
	for i := range e.sorted() {
		if c := &e.cells[i]; c.value != nil && !c.local {
			state = append(state, lww.Component{Name: c.name(), Value: wire(c), Tick: c.tick, Streamed: c.streamed})
		}
	}
	return state
}

// clean forgets what the frame did, once that has been committed or given up.
func (e *entity) clean() {
	e.giveTo, e.release = 0, false
	removals := false
	for i := range e.cells {
		c := &e.cells[i]
		c.written, c.atomic = false, false
		removals = removals || c.value == nil
	}
	if removals {
		e.cells = slices.DeleteFunc(e.cells, func(c cell) bool { return c.value == nil })
	}
}

// keeps reports whether a cell is the game's own, whatever the store says.
func (e *entity) keeps(c *cell) bool { return c.local || c.written && e.paused }

// appendNames appends the names of the components that events list.
func (e *entity) appendNames(names []string) []string {
	for i := range e.cells {
		if c := &e.cells[i]; c.value != nil && gameSees(c.name()) {
			names = append(names, c.name())
		}
	}
	return names
}

// mirror makes the cells match a state, which is sorted by name, and has its references in the game's form.
// It appends the names of the values that differed to set, and returns those that have gone.
func (e *entity) mirror(state []lww.Component, set []string) (_, removed []string) {
	if e.cells == nil {
		e.cells = make([]cell, 0, len(state))
	}
	had, gaps := len(e.sorted()), false
	for i := 0; i < had || len(state) > 0; {
		switch {
		case len(state) > 0 && i < had && e.cells[i].name() == state[0].Name:
			if e.mirrorCell(&e.cells[i], &state[0]) {
				set = append(set, e.cells[i].name())
			}
			i, state = i+1, state[1:]
		case len(state) > 0 && (i == had || state[0].Name < e.cells[i].name()):
			e.cells = append(e.cells, newLateCell(state[0].Name))
			if c := &e.cells[len(e.cells)-1]; e.mirrorCell(c, &state[0]) {
				set = append(set, c.name())
			}
			state = state[1:]
		case e.keeps(&e.cells[i]):
			i++
		default:
			if c := &e.cells[i]; c.value != nil && gameSees(c.name()) {
				removed = append(removed, c.name())
			}
			e.cells[i], gaps = cell{}, true
			i++
		}
	}
	if gaps {
		e.cells = slices.DeleteFunc(e.cells, func(c cell) bool { return c.interned == unique.Handle[string]{} })
	}
	e.sorted()
	return set, removed
}

// mirrorCell makes a cell match the store, and reports whether the game should hear of that.
func (e *entity) mirrorCell(c *cell, stored *lww.Component) bool {
	if e.keeps(c) {
		return false
	}
	c.tick, c.streamed, c.written, c.atomic = stored.Tick, stored.Streamed, false, false
	if bytes.Equal(c.value, stored.Value) {
		return false
	}
	c.value = append(c.value[:0], stored.Value...)
	return gameSees(c.name())
}
