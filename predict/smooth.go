package predict

import (
	"time"

	"github.com/dunlin/dunlin/peer"
)

// A smoother is a view that a loop keeps up to date.
type smoother interface {
	beforeRollback()
	afterRollback()
	rename(from, to peer.Entity)
	draw(p *peer.Peer, now time.Duration, alpha float64)
}

// Smooth returns a view of c that the loop updates. What this peer simulates is
// drawn between its last two ticks, with corrections faded in, and what is
// [Interpolated] is drawn in the past. Do not call the view's Update.
func Smooth[C any, T comparable](l *Loop[C], c Component[T], style Style[T]) *View[T] {
	v := &loopView[T]{View: NewView(c.def.source, style), world: l.world, column: c.in(l.world)}
	v.rewound = func(s Sighting) (T, bool) { return c.Rewound(l.world, s, style.Lerp) }
	l.views = append(l.views, v)
	return v.View
}

type loopView[T comparable] struct {
	*View[T]
	world  *World
	column *typedColumn[T]
	before []predicted[T]
}

type predicted[T comparable] struct {
	body  *body
	value T
}

func (v *loopView[T]) value(b *body) (T, bool) {
	cell := v.column.cells[b.slot]
	return cell.value, cell.ok && v.world.isAlive(b)
}

func (v *loopView[T]) beforeRollback() {
	v.before = v.before[:0]
	for _, b := range v.world.bodies {
		if value, ok := v.value(b); ok && !b.frozen() {
			v.before = append(v.before, predicted[T]{b, value})
		}
	}
}

func (v *loopView[T]) afterRollback() {
	for _, was := range v.before {
		// A track that was interpolating fades over to the new value by itself.
		s := v.entities[was.body.id]
		samePlace := s != nil && (v.style.Attach == nil || s.place.parent == v.world.parents.cells[was.body.slot].value)
		if value, ok := v.value(was.body); ok && value != was.value && samePlace && s.track.local {
			s.track.Correct(was.value, value)
		}
	}
}

func (v *loopView[T]) rename(from, to peer.Entity) {
	if s := v.entities[from]; s != nil {
		delete(v.entities, from)
		v.entities[to] = s
	}
	if !v.world.parents.used {
		return
	}
	for _, s := range v.entities {
		if s.place.parent == from {
			s.place.parent = to
		}
	}
}

func (v *loopView[T]) draw(p *peer.Peer, now time.Duration, alpha float64) {
	w := v.world
	v.begin(now, p.TickRate())
	for _, b := range w.sorted() {
		value, ok := v.value(b)
		if !ok || !b.unconfirmed() && !p.Sees(b.id) {
			continue
		}
		parent := w.parents.cells[b.slot].maybe
		s := v.touch(b.id, place{b.scope, parent.value})
		if b.frozen() && v.column.rolls() {
			tick, _ := v.component.Written(p, b.id)
			v.receive(s, tick, value)
			continue
		}
		last := v.column.at(b.slot, w.tick-1)
		samePlace := b.placedAt < w.tick && w.parents.at(b.slot, w.tick-1) == parent
		if last.ok && last.value != value && samePlace && !v.style.teleports(last.value, value) {
			value = v.style.Lerp(last.value, value, alpha)
		}
		v.show(s, w.tick, alpha, value)
	}
	v.end(w.Parent)
}
