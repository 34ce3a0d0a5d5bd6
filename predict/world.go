package predict

import (
	"cmp"
	"math"
	"slices"

	"github.com/dunlin/dunlin/peer"
)

const defaultHistory = 64

// never is earlier than any tick.
const never peer.Tick = math.MinInt64 / 2

// A World is the state that a game's step reads and writes, with a history that
// lets it go back. It knows nothing of the network.
//
// [World.Advance] takes a snapshot and starts a tick, so the state at the end of
// one tick is the snapshot of the next. In a [Loop], leave Advance, Rewind,
// Reset, Insert, Confirm and Expire to the loop.
type World struct {
	tick    peer.Tick
	oldest  peer.Tick // the earliest tick to whose end the world can go back
	history peer.Tick
	// Values can be read back to the end of tick recalled, which is maxRewind
	// before oldest, so that a shot is judged alike when its tick is replayed.
	recalled, maxRewind peer.Tick

	alive   history[struct{}]
	columns []column
	parents *typedColumn[peer.Entity] // the first of them

	bodies    []*body // in id order, unless unsorted
	unsorted  bool
	byID      map[peer.Entity]*body // predicted ids stay here after a rebind
	bySlot    []*body
	freeSlots []int

	byKey   map[Key]*body
	spawned map[Cause]int // in this tick
	minted  uint32
}

// A body is an entity that exists now, or did at some tick in the history.
type body struct {
	id   peer.Entity
	slot int

	// It has been in scope since the end of tick placedAt.
	scope    string
	placedAt peer.Tick

	// For what a step spawned.
	keyed   bool
	key     Key
	alias   peer.Entity // its predicted id
	born    peer.Tick
	options []peer.SpawnOption
	expired bool

	replica
}

// NewWorld returns an empty world at tick zero, which can go back by history
// ticks, and judge a shot up to half as many ticks old. Zero means 64.
func NewWorld(history int, components ...AnyComponent) *World {
	if history <= 0 {
		history = defaultHistory
	}
	w := &World{
		history:   peer.Tick(history),
		maxRewind: peer.Tick(history / 2),
		byID:      map[peer.Entity]*body{},
		byKey:     map[Key]*body{},
		spawned:   map[Cause]int{},
	}
	w.alive.tick = &w.tick
	w.columns = []column{parents.newColumn(w)}
	w.parents = parents.in(w)
	for _, c := range components {
		w.columns = append(w.columns, c.newColumn(w))
	}
	return w
}

// Tick returns the tick that is being simulated, or that last was.
func (w *World) Tick() peer.Tick { return w.tick }

// Advance starts the next tick.
func (w *World) Advance() {
	w.tick++
	clear(w.spawned)
	if w.tick-w.history > w.oldest {
		w.oldest = w.tick - w.history
		w.recalled = max(w.recalled, w.oldest-w.maxRewind)
		w.forget(w.recalled)
	}
}

// Rewind goes back to the end of tick, undoing later writes, inserts, removes,
// spawns and despawns. It returns false if the history does not hold that tick.
func (w *World) Rewind(tick peer.Tick) bool {
	if !w.remembers(tick) {
		return false
	}
	w.alive.rewind(tick)
	for _, c := range w.columns {
		c.rewind(tick)
	}
	w.tick = tick
	return true
}

// Reset keeps the present state, calls it the end of tick, and forgets the history.
func (w *World) Reset(tick peer.Tick) {
	w.forget(w.tick)
	for _, b := range w.bodies {
		b.born, b.placedAt = min(b.born, tick), min(b.placedAt, tick)
	}
	w.tick, w.oldest, w.recalled = tick, tick, tick
}

// Insert adds an entity that was spawned elsewhere, under its own id.
func (w *World) Insert(e peer.Entity) { w.alive.write(w.open(e).slot, present) }

// Despawn removes e and what is attached to it, unless it is [Interpolated] here.
func (w *World) Despawn(e peer.Entity) {
	if b := w.living(e); b != nil && !b.frozen() {
		w.alive.write(b.slot, absent)
		w.despawnChildren(b)
	}
}

// Exists reports whether e is in the world.
func (w *World) Exists(e peer.Entity) bool { return w.living(e) != nil }

// Scope returns the path of the scope that e is in. A peer that holds entities in
// several scopes simulates them all, and its step must keep them apart.
func (w *World) Scope(e peer.Entity) string {
	if b := w.living(e); b != nil {
		return b.scope
	}
	return ""
}

// place records the scope that b is in from the end of tick.
func (b *body) place(scope string, tick peer.Tick) {
	if b.scope != scope && b.confirmed != never {
		b.placedAt = tick
	}
	b.scope = scope
}

var present, absent = maybe[struct{}]{ok: true}, maybe[struct{}]{}

func (w *World) remembers(tick peer.Tick) bool { return w.oldest <= tick && tick <= w.tick }

func (w *World) forget(tick peer.Tick) {
	w.alive.forget(tick)
	for _, c := range w.columns {
		c.forget(tick)
	}
}

func (w *World) isAlive(b *body) bool { return w.alive.cells[b.slot].ok }

func (w *World) living(e peer.Entity) *body {
	if b := w.byID[e]; b != nil && w.isAlive(b) {
		return b
	}
	return nil
}

// open returns e's body, making one that has never been alive if need be.
func (w *World) open(e peer.Entity) *body {
	if b := w.byID[e]; b != nil {
		return b
	}
	b := &body{id: e, slot: len(w.alive.cells), born: w.tick, placedAt: never, replica: replica{confirmed: never, stamp: never, takenAt: never, holders: [2]peer.Domain{peer.Nobody, peer.Nobody}}}
	if n := len(w.freeSlots); n > 0 {
		b.slot, w.freeSlots = w.freeSlots[n-1], w.freeSlots[:n-1]
		w.bySlot[b.slot] = b
	} else {
		w.bySlot = append(w.bySlot, b)
	}
	w.empty(b.slot)
	if n := len(w.bodies); n > 0 && w.bodies[n-1].id > e {
		w.unsorted = true
	}
	w.bodies = append(w.bodies, b)
	w.byID[e] = b
	return b
}

func (w *World) empty(slot int) {
	w.alive.empty(slot)
	for _, c := range w.columns {
		c.empty(slot)
	}
}

// sorted returns the bodies in id order. It sorts a copy, because an outer loop
// may be ranging over the last result.
func (w *World) sorted() []*body {
	if w.unsorted {
		w.bodies, w.unsorted = slices.Clone(w.bodies), false
		slices.SortFunc(w.bodies, func(a, b *body) int { return cmp.Compare(a.id, b.id) })
	}
	return w.bodies
}

// release forgets the bodies for which unwanted returns true.
func (w *World) release(unwanted func(*body) bool) {
	w.bodies = slices.DeleteFunc(w.bodies, func(b *body) bool {
		if !unwanted(b) {
			return false
		}
		delete(w.byID, b.id)
		delete(w.byID, b.alias)
		if w.byKey[b.key] == b {
			delete(w.byKey, b.key)
		}
		w.empty(b.slot)
		w.freeSlots = append(w.freeSlots, b.slot)
		return true
	})
}
