package predict

import (
	"fmt"
	"hash/crc32"
	"iter"
	"math"

	"github.com/dunlin/dunlin/peer"
)

// copying is a component's mode: how it relates to the holder's value.
type copying uint8

const (
	rolledBack copying = iota
	copiedOnce
	neverCopied
)

// A Component reads and writes one kind of value in a [World]. T is a plain
// value: the history copies it, and does not follow pointers.
type Component[T comparable] struct{ def *definition[T] }

type definition[T comparable] struct {
	name    string
	copying copying
	source  peer.Component[T]
	link    link[T]
	close   func(predicted, actual T) bool
}

// A link reads and writes a component on the peer.
type link[T any] interface {
	Get(p *peer.Peer, e peer.Entity) (T, bool)
	Set(p *peer.Peer, e peer.Entity, v T) error
	Remove(p *peer.Peer, e peer.Entity) error
	With(v T) peer.SpawnOption
	// sum returns a checksum of the value, and whether there is one.
	sum(p *peer.Peer, e peer.Entity) (uint32, bool)
}

type componentLink[T any] struct {
	peer.Component[T]
	raw peer.Component[peer.Raw]
}

func linkTo[T any](c peer.Component[T]) link[T] {
	return componentLink[T]{c, peer.NewComponent[peer.Raw](c.Name())}
}

func (c componentLink[T]) sum(p *peer.Peer, e peer.Entity) (uint32, bool) {
	raw, ok := c.raw.Get(p, e)
	return crc32.ChecksumIEEE(raw), ok
}

// AnyComponent is a [Component] of any type.
type AnyComponent interface{ newColumn(w *World) column }

// RolledBack returns the predicted form of c. It has a history, and the holder's
// value corrects it. A prediction for which closeEnough returns true costs no
// rollback; if closeEnough is nil, it must be equal.
func RolledBack[T comparable](c peer.Component[T], closeEnough func(predicted, actual T) bool) Component[T] {
	return Component[T]{&definition[T]{name: c.Name(), copying: rolledBack, source: c, link: linkTo(c), close: closeEnough}}
}

// CopiedOnce returns a form of c that travels with the spawn, and is then each
// peer's own. It has no history.
func CopiedOnce[T comparable](c peer.Component[T]) Component[T] {
	return Component[T]{&definition[T]{name: c.Name(), copying: copiedOnce, source: c, link: linkTo(c)}}
}

// NeverCopied returns a component that stays on this peer, such as a sprite. It
// has no history, and outlasts rollbacks and the confirmation of a spawn.
func NeverCopied[T comparable](name string) Component[T] {
	return Component[T]{&definition[T]{name: name, copying: neverCopied}}
}

// Within returns a tolerance for [RolledBack] positions.
func Within(distance float64) func(predicted, actual peer.Vec) bool {
	return func(a, b peer.Vec) bool { return math.Hypot(math.Hypot(a.X-b.X, a.Y-b.Y), a.Z-b.Z) <= distance }
}

// Get returns e's value.
func (c Component[T]) Get(w *World, e peer.Entity) (T, bool) {
	var v maybe[T]
	if b := w.living(e); b != nil {
		v = c.in(w).cells[b.slot].maybe
	}
	return v.value, v.ok
}

// At returns e's value as of the end of tick. It returns false if there was
// none, or if the history does not reach that far.
func (c Component[T]) At(w *World, e peer.Entity, tick peer.Tick) (T, bool) {
	var v maybe[T]
	if b := w.byID[e]; b != nil && w.remembers(tick) && w.alive.at(b.slot, tick).ok {
		v = c.in(w).at(b.slot, tick)
	}
	return v.value, v.ok
}

// Set inserts or changes e's value. It does nothing if e does not exist, or if
// the component is rolled back and e is [Interpolated] here.
func (c Component[T]) Set(w *World, e peer.Entity, v T) { c.write(w, e, maybe[T]{v, true}) }

// Remove takes the component from e, on the same terms as [Component.Set].
func (c Component[T]) Remove(w *World, e peer.Entity) { c.write(w, e, maybe[T]{}) }

func (c Component[T]) write(w *World, e peer.Entity, v maybe[T]) {
	switch b := w.living(e); {
	case b == nil:
	case c.def.copying != rolledBack:
		c.in(w).overwrite(b.slot, v)
	case !b.frozen():
		c.in(w).write(b.slot, v)
	}
}

// All yields every entity that has the component, in id order. The caller may
// spawn and despawn meanwhile.
func (c Component[T]) All(w *World) iter.Seq2[peer.Entity, T] { return c.each(w, true) }

// Simulated is [Component.All] without the entities that are [Interpolated] here.
func (c Component[T]) Simulated(w *World) iter.Seq2[peer.Entity, T] { return c.each(w, false) }

func (c Component[T]) each(w *World, frozenToo bool) iter.Seq2[peer.Entity, T] {
	return func(yield func(peer.Entity, T) bool) {
		col := c.in(w)
		for _, b := range w.sorted() {
			cell := &col.cells[b.slot]
			if cell.ok && w.isAlive(b) && (frozenToo || !b.frozen()) && !yield(b.id, cell.value) {
				return
			}
		}
	}
}

func (c Component[T]) in(w *World) *typedColumn[T] {
	for _, col := range w.columns {
		if col, ok := col.(*typedColumn[T]); ok && col.def == c.def {
			return col
		}
	}
	panic(fmt.Sprintf("predict: component %q is not one of this world's; list it in Config.Components", c.def.name))
}
