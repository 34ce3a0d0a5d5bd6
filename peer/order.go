package peer

import (
	"cmp"
	"maps"
	"slices"
)

// order lists a world's entities by id. It is mended when a game next ranges
// over them, in one pass and without sorting them all again.
type order struct {
	// Each list is replaced, not changed, so the game can spawn and despawn while
	// it ranges over it. Nil means that it must be made afresh.
	sorted, held []*entity
	// stale means that entities have come or gone since, and added has those that came.
	stale bool
	added []*entity
}

func (o *order) add(e *entity) {
	o.stale = true
	if len(o.added) < len(o.sorted) {
		o.added = append(o.added, e)
	} else {
		o.sorted, o.added = nil, nil
	}
}

func compareIDs(a, b *entity) int { return cmp.Compare(a.id, b.id) }

func (w *world) inOrder() []*entity {
	o := &w.order
	if !o.stale {
		return o.sorted
	}
	if o.sorted == nil {
		o.added = slices.AppendSeq(make([]*entity, 0, len(w.byID)), maps.Values(w.byID))
	}
	// An entity may have come twice, or be in both lists, after an undo or a rebind.
	added := slices.DeleteFunc(o.added, func(e *entity) (twice bool) {
		twice, e.unplaced = e.unplaced, !e.dead
		return twice || e.dead
	})
	slices.SortFunc(added, compareIDs)
	sorted, rest := make([]*entity, 0, len(w.byID)), added
	for _, e := range o.sorted {
		if e.dead || e.unplaced {
			continue
		}
		for len(rest) > 0 && rest[0].id < e.id {
			sorted, rest = append(sorted, rest[0]), rest[1:]
		}
		sorted = append(sorted, e)
	}
	for _, e := range added {
		e.unplaced = false
	}
	*o = order{sorted: append(sorted, rest...)}
	return o.sorted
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
	o := &w.order
	if sorted := w.inOrder(); o.held == nil {
		o.held = []*entity{}
		for _, e := range sorted {
			if e.held {
				o.held = append(o.held, e)
			}
		}
	}
	for _, e := range o.held {
		if !e.dead && e.held && !w.asleep(e) && !yield(e) {
			return
		}
	}
}
