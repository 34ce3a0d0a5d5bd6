package predict

import "github.com/dunlin/dunlin/peer"

// Key names a spawn on every peer that simulates it, before it has an id.
type Key struct {
	Cause
	// Index counts the spawns that the cause has made before this one.
	Index int
}

// Cause returns the cause for what e does by itself in this tick, such as a
// turret firing. For a command's doing, use the command's own.
func (w *World) Cause(e peer.Entity) Cause {
	return Cause{Tick: w.tick, Author: peer.Nobody, Entity: e}
}

// Spawn adds an entity under a provisional id in [peer.PredictedDomain]. If the
// tick is simulated again, the same cause gives the same entity. The options are
// for the real spawn, which a [Loop] makes if it holds the cause's entity.
func (w *World) Spawn(cause Cause, opts ...peer.SpawnOption) peer.Entity {
	key := Key{Cause: cause, Index: w.spawned[cause]}
	w.spawned[cause]++
	b := w.byKey[key]
	if b == nil {
		b = w.open(w.mint())
		b.alias, b.scope = b.id, w.Scope(cause.Entity)
		w.name(b, key)
	}
	b.born, b.options = w.tick, opts
	// A replay must not bring back what is known to have gone.
	if over := b.expired || b.gone && b.confirmed < w.tick; !over && !b.frozen() {
		w.alive.write(b.slot, present)
	}
	return b.id
}

// Key returns the key under which e was spawned, if a step spawned it.
func (w *World) Key(e peer.Entity) (Key, bool) {
	if b := w.byID[e]; b != nil && b.keyed {
		return b.key, true
	}
	return Key{}, false
}

// Confirm says that the spawn under key is really e, and reports whether it had
// been predicted. The entity keeps its components, ids in every component and in
// the history are rewritten, and the provisional id goes on working.
func (w *World) Confirm(key Key, e peer.Entity) (predicted bool) {
	b := w.byKey[key]
	if b == nil || !b.unconfirmed() || w.byID[e] != nil {
		w.name(w.open(e), key)
		return false
	}
	b.expired = false
	w.rebind(b, e)
	return true
}

// Expire removes the spawns that have gone unconfirmed for age ticks, and returns
// how many such ghosts there were. It also frees what has left the history, so
// call it regularly.
func (w *World) Expire(age int) (ghosts int) {
	w.release(func(b *body) bool {
		if b.unconfirmed() && !b.expired && w.tick-b.born >= peer.Tick(age) {
			if w.isAlive(b) {
				ghosts++
			}
			b.expired = true
			w.alive.overwrite(b.slot, absent)
		}
		if w.isAlive(b) || b.waiting || b.born >= w.oldest || b.confirmed != never && (!b.gone || b.confirmed >= w.oldest) {
			return false
		}
		death := w.alive.entry(w.alive.cells[b.slot].last)
		return death == nil || death.tick <= w.oldest
	})
	return ghosts
}

func (b *body) unconfirmed() bool { return b.id.Domain() == peer.PredictedDomain }

func (w *World) name(b *body, key Key) {
	b.keyed, b.key = true, key
	w.byKey[key] = b
}

func (w *World) mint() peer.Entity {
	for {
		w.minted++
		if e := peer.MakeEntity(peer.PredictedDomain, w.minted); e.Counter() != 0 && w.byID[e] == nil {
			return e
		}
	}
}

func (w *World) rebind(b *body, to peer.Entity) {
	from := b.id
	if from != b.alias {
		delete(w.byID, from)
	}
	b.id, w.byID[to], w.unsorted = to, b, true
	for _, c := range w.columns {
		c.rebind(from, to)
	}
	for _, child := range w.bodies {
		if key := child.key; child.keyed && key.Entity == from {
			delete(w.byKey, key)
			key.Entity = to
			w.name(child, key)
		}
	}
}
