package peer

import (
	"bytes"

	"github.com/dunlin/dunlin/lww"
)

// history has the reliable writes that the last Update brought, in order. The world has only the last of each.
type history struct {
	writes []pastWrite
	// latest has the last value in writes of each cell.
	latest map[cellKey][]byte
}

type cellKey struct {
	entity lww.ID
	name   string
}

type pastWrite struct {
	cellKey
	// value is nil for a removal.
	value []byte
}

// add notes a write, unless it changes nothing. current is the cell as the world has it, or nil.
func (h *history) add(w pastWrite, current *cell) {
	before, known := h.latest[w.cellKey]
	if !known && current != nil {
		before = current.value
	}
	if bytes.Equal(before, w.value) {
		return
	}
	if h.latest == nil {
		h.latest = map[cellKey][]byte{}
	}
	h.latest[w.cellKey], h.writes = w.value, append(h.writes, w)
}

// settle is called once the world is up to date. It forgets the cells whose
// values came by another way, such as a snapshot, so that covers is false for them.
func (h *history) settle(w *world) {
	for key, latest := range h.latest {
		if c := w.byKey(key.entity).cell(key.name); c == nil || !bytes.Equal(c.value, latest) {
			delete(h.latest, key)
		}
	}
}

// covers reports whether the writes end in the value that the Update left in a cell.
func (h *history) covers(e *entity, name string) bool {
	_, known := h.latest[cellKey{e.key, name}]
	return known
}

func (h *history) reset() { *h = history{} }
