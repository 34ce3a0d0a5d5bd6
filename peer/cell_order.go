package peer

import (
	"slices"
	"sort"
	"strings"

	"github.com/dunlin/dunlin/internal/core/node"
)

// An entity's cells are two runs, each sorted by name. A map's new entries go into the
// second, the late run, which is short. To put each straight among tens of
// thousands would move half of them every time.

// maxLate is about the square root of the most cells, where inserting and merging cost the same.
const maxLate = 256

func newLateCell(name string) cell {
	c := newCell(name)
	c.late = true
	return c
}

// firstLate returns where the late run begins.
func (e *entity) firstLate() int {
	if n := len(e.cells); n == 0 || !e.cells[n-1].late {
		return n
	}
	return sort.Search(len(e.cells), func(i int) bool { return e.cells[i].late })
}

// find returns where a cell is, or where it would go.
func (e *entity) find(name string) (int, bool) {
	late := e.firstLate()
	i, ok := search(e.cells[:late], name)
	if ok || !strings.HasPrefix(name, node.MapEntry) {
		return i, ok
	}
	i, ok = search(e.cells[late:], name)
	return late + i, ok
}

func search(run []cell, name string) (int, bool) {
	if len(run) > 8 {
		return slices.BinarySearchFunc(run, name, func(c cell, name string) int { return strings.Compare(c.name(), name) })
	}
	// Equal names mostly share their bytes, so looking for one is quicker than ordering them.
	for i := range run {
		if run[i].name() == name {
			return i, true
		}
	}
	before := 0
	for before < len(run) && run[before].name() < name {
		before++
	}
	return before, false
}

// insert adds a cell where find has said that it would go, and returns where it is.
func (e *entity) insert(i int, name string) int {
	if !strings.HasPrefix(name, node.MapEntry) {
		e.cells = slices.Insert(e.cells, i, newCell(name))
		return i
	}
	if len(e.cells)-e.firstLate() >= maxLate {
		i = len(e.sorted())
	}
	e.cells = slices.Insert(e.cells, i, newLateCell(name))
	return i
}

// sorted merges the two runs into one, and returns it. That moves cells, so a pointer to one does not outlast it.
func (e *entity) sorted() []cell {
	end := e.firstLate()
	late := e.cells[end:]
	for i := range late {
		late[i].late = false
	}
	if len(late) == 0 || end == 0 || e.cells[end-1].name() < late[0].name() {
		return e.cells
	}
	for i, c := range slices.Backward(slices.Clone(late)) {
		at, _ := search(e.cells[:end], c.name())
		copy(e.cells[at+i+1:], e.cells[at:end])
		e.cells[at+i], end = c, at
	}
	return e.cells
}
