package peer

import (
	"fmt"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// world is the game's own copy of the entities. The node's store moves whenever
// a packet comes; this moves only in Update, and needs no lock.
type world struct {
	byID map[Entity]*entity
	// charter is the one by which they have those ids.
	charter *charter.Charter
	// aliased has the few entities that are shown under an id other than their key's.
	aliased   map[lww.ID]*entity
	order     order
	lastLocal uint32

	families families
	foci     foci
	scopes   scopes
	index    index

	// withheld has the live entities that the game is not shown: their keeper is
	// away, or their id is taken. retry has them looked at again.
	withheld map[lww.ID]struct{}
	retry    bool
	// again has what to look at in the next Update, and renamed has everything looked at.
	again   []lww.ID
	renamed bool

	// buried has the entities that the last Update reported as Despawned, as they last were.
	buried map[Entity]*entity
}

func newWorld() world {
	return world{byID: map[Entity]*entity{}, aliased: map[lww.ID]*entity{}, withheld: map[lww.ID]struct{}{}}
}

// byKey returns the entity that the store knows by a key, or nil.
func (w *world) byKey(key lww.ID) *entity {
	if e := w.byID[Entity(key.Entity)]; e != nil && e.key == key && !e.local {
		return e
	}
	return w.aliased[key]
}

func (w *world) add(e *entity) {
	w.byID[e.id], e.dead = e, false
	if !e.local && e.id != Entity(e.key.Entity) {
		w.aliased[e.key] = e
	}
	w.order.add(e)
	w.changed(e)
}

func (w *world) remove(e *entity) {
	e.dead, w.order.stale = true, true
	delete(w.byID, e.id)
	delete(w.aliased, e.key)
	w.changed(e)
}

// bury removes an entity, and keeps what it had for the game to read when it hears of that.
func (w *world) bury(e *entity) {
	if !e.dead {
		w.remove(e)
	}
	if w.buried == nil {
		w.buried = map[Entity]*entity{}
	}
	w.buried[e.id] = e
}

// forgetBuried forgets the buried entities, but for those that some events have yet to report.
func (w *world) forgetBuried(unreported []Event) {
	buried := w.buried
	w.buried = nil
	for _, event := range unreported {
		if e := buried[event.Entity]; e != nil && w.byID[e.id] == nil {
			w.bury(e)
		}
	}
}

// restore puts an entity back as it was, in the world or out of it.
func (w *world) restore(e, was *entity) {
	if was.dead && !e.dead {
		w.remove(e)
	}
	revived := e.dead && !was.dead
	*e = *was
	if revived {
		w.add(e)
	}
	w.changed(e)
}

func (w *world) setHeld(e *entity, held bool) {
	if e.held != held {
		e.held, w.order.held = held, nil
		w.changed(e)
	}
}

// review has the destroy-on-leave entities of a member looked at again.
func (w *world) review(keeper mesh.ID) {
	for e := range w.all {
		if e.keptElsewhere && (e.holder == keeper || e.policy == lww.Shared) {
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
