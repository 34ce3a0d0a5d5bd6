package peer

import (
	"slices"

	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/ownership"
)

// maxTables bounds the forms of query that are kept indexed. The one that has gone longest unused makes room.
const maxTables = 64

// A form is a query less its arguments, so a game has about as many as it has lines that query.
type form struct {
	byKind, byScope, byComponent bool
	component                    string
	// cellSize is zero unless it asks by distance.
	cellSize float64
}

// A group is the kind and the scope that a query asks for.
type group struct{ kind, scope string }

// index has a table for each form of query that the game has used. A change only
// lists its entity, and the next query files it, so a game that never asks pays nothing.
type index struct {
	tables  []table
	queries uint64
	// unfiled has the entities that have changed since the last query, and listed the same as a set.
	unfiled []Entity
	listed  map[Entity]bool
	found   []Entity
	// removals counts the entities that have left the world.
	removals uint64
}

type table struct {
	form form
	grid *space.Grid[group, Entity]
	used uint64
}

// changed follows any change to an entity, and its joining or leaving the world.
func (w *world) changed(e *entity) {
	w.families.file(e)
	w.foci.file(e)
	w.scopes.file(e)
	if e.dead {
		w.index.removals++
	}
	w.moved(e)
}

// wrote is changed for a write of one component.
func (w *world) wrote(e *entity, name string) {
	if gameSees(name) {
		w.moved(e)
	} else {
		w.changed(e)
	}
}

// moved is changed for an entity of which none of the protocol's components has changed, but for its position.
func (w *world) moved(e *entity) {
	x := &w.index
	if len(x.tables) == 0 || x.listed[e.id] {
		return
	}
	x.listed[e.id], x.unfiled = true, append(x.unfiled, e.id)
	// A game that has stopped asking must not keep every entity that has since died.
	if len(x.unfiled) > 2*len(w.byID)+1024 {
		x.tables = nil
		x.catchUp(w)
	}
}

// table returns the table of a form, up to date.
func (x *index) table(w *world, f form) *space.Grid[group, Entity] {
	x.catchUp(w)
	x.queries++
	for i := range x.tables {
		if t := &x.tables[i]; t.form == f {
			t.used = x.queries
			return t.grid
		}
	}
	if len(x.tables) == maxTables {
		oldest := 0
		for i, t := range x.tables {
			if t.used < x.tables[oldest].used {
				oldest = i
			}
		}
		x.tables = slices.Delete(x.tables, oldest, oldest+1)
	}
	t := table{form: f, grid: space.NewGrid[group, Entity](max(f.cellSize, space.CellSize(0))), used: x.queries}
	for e := range w.all {
		t.file(w, e.id)
	}
	if x.listed == nil {
		x.listed = map[Entity]bool{}
	}
	x.tables = append(x.tables, t)
	return t.grid
}

// catchUp files what has changed, and what hangs from it.
func (x *index) catchUp(w *world) {
	for _, id := range x.unfiled {
		delete(x.listed, id)
		for i := range x.tables {
			x.tables[i].file(w, id)
			for below := range w.families.forest.Descendants(id) {
				x.tables[i].file(w, below)
			}
		}
	}
	x.unfiled = x.unfiled[:0]
}

func (t *table) file(w *world, id Entity) {
	if g, at, ok := t.form.matches(w, w.byID[id]); ok {
		t.grid.Put(id, g, at)
	} else {
		t.grid.Remove(id)
	}
}

// detailOf returns how much of an entity this peer sees. A local one is seen with what it is attached to.
func (w *world) detailOf(e *entity) ownership.Detail {
	if e.local {
		return w.rootOf(e).detail
	}
	return e.detail
}
