package predict

import "github.com/dunlin/dunlin/peer"

// maybe is a value that may be absent. An absent one is all zero, so == works.
type maybe[T comparable] struct {
	value T
	ok    bool
}

// A history keeps one value for each slot, and a journal of what each tick
// overwrote. A snapshot is thus only a position in the journal, and a tick costs
// in proportion to what it changes.
type history[T comparable] struct {
	tick  *peer.Tick // the world's
	cells []cell[T]
	used  bool // a cell has had a value

	// Entries are numbered from 1 for ever; journal[0] is number dropped+1.
	journal []undo[T]
	dropped int
	expired int // how many at the front are too old to need
}

type cell[T comparable] struct {
	maybe[T]
	last int // the newest entry for this cell, or 0
}

// An undo is a cell as it was before its first write in a tick.
type undo[T comparable] struct {
	cell[T]
	tick peer.Tick
	slot int
}

func (h *history[T]) entry(number int) *undo[T] {
	if number <= h.dropped {
		return nil
	}
	return &h.journal[number-h.dropped-1]
}

// write changes a cell as part of the current tick.
func (h *history[T]) write(slot int, v maybe[T]) {
	c := &h.cells[slot]
	if c.maybe == v {
		return
	}
	if last := h.entry(c.last); last == nil || last.tick != *h.tick {
		h.journal = append(h.journal, undo[T]{cell: *c, tick: *h.tick, slot: slot})
		c.last = h.dropped + len(h.journal)
	}
	c.maybe, h.used = v, true
}

// overwrite changes a cell as though it had always held v.
func (h *history[T]) overwrite(slot int, v maybe[T]) {
	h.cells[slot], h.used = cell[T]{maybe: v}, h.used || v.ok
}

// at returns a cell's value at the end of tick.
func (h *history[T]) at(slot int, tick peer.Tick) maybe[T] { return h.cellAt(slot, tick).maybe }

func (h *history[T]) cellAt(slot int, tick peer.Tick) *cell[T] {
	c := &h.cells[slot]
	for u := h.entry(c.last); u != nil && u.tick > tick; u = h.entry(c.last) {
		c = &u.cell
	}
	return c
}

// rewind undoes every tick after tick.
func (h *history[T]) rewind(tick peer.Tick) {
	n := len(h.journal)
	for ; n > 0 && h.journal[n-1].tick > tick; n-- {
		// An entry that its cell does not point to was cut off by overwrite.
		if u := &h.journal[n-1]; h.cells[u.slot].last == h.dropped+n {
			h.cells[u.slot] = u.cell
		}
	}
	h.journal = h.journal[:n]
}

// forget gives up the means to undo tick and those before it.
func (h *history[T]) forget(tick peer.Tick) {
	for h.expired < len(h.journal) && h.journal[h.expired].tick <= tick {
		h.expired++
	}
	if h.expired > len(h.journal)/2 {
		h.journal = h.journal[:copy(h.journal, h.journal[h.expired:])]
		h.dropped += h.expired
		h.expired = 0
	}
}

// empty makes a slot ready for a new entity.
func (h *history[T]) empty(slot int) {
	if slot == len(h.cells) {
		h.cells = append(h.cells, cell[T]{})
	}
	h.cells[slot] = cell[T]{}
}
