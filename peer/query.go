package peer

import (
	"iter"
	"slices"

	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/ownership"
)

// A Query finds entities by kind, scope, component and distance, at a cost that
// follows what it finds and not the size of the world. Each method returns a
// narrower query, which can be kept and run again.
//
// The first query of a form, such as by kind and distance, indexes the whole
// world. From then on that index follows the changes, and queries allocate nothing.
type Query struct {
	peer   *Peer
	form   form
	group  group
	at     space.Vec
	radius float64
}

// Query returns the query for all that this peer sees or holds.
func (p *Peer) Query() Query { return Query{peer: p} }

// Kind keeps the entities of a [Kind].
func (q Query) Kind(name string) Query {
	q.form.byKind, q.group.kind = true, name
	return q
}

// In keeps the entities in exactly this scope, whether or not this peer sees it. "" is the root.
func (q Query) In(scope string) Query {
	q.form.byScope, q.group.scope = true, scope
	return q
}

// With keeps the entities that have the component of a name, in place of any that With was given before.
func (q Query) With(component string) Query {
	q.form.byComponent, q.form.component = true, component
	return q
}

// Near keeps the entities whose [Peer.WorldPosition] is at most radius from a point, in a straight line.
func (q Query) Near(at Vec, radius float64) Query {
	q.at, q.radius = space.Vec(at), radius
	if !q.at.Finite() || !(radius >= 0) {
		q.at, q.radius = space.Vec{}, -1
	}
	q.form.cellSize = space.CellSize(q.radius)
	return q
}

// All yields the entities in id order. The game may write, spawn, despawn and
// query meanwhile: it is given those that matched at the start and still exist.
func (q Query) All() iter.Seq[Entity] {
	return func(yield func(Entity) bool) { q.each(yield) }
}

func (q *Query) each(yield func(Entity) bool) {
	p := q.peer
	x := &p.world.index
	if q.form.byComponent {
		p.scanning(q.form.component)
	}
	// The results of queries that are in progress lie one above another.
	start, removals := len(x.found), x.removals
	defer func() { x.found = x.found[:start] }()
	x.found = x.table(&p.world, q.form).AppendNear(x.found, q.group, q.at, q.radius)
	slices.Sort(x.found[start:])
	for _, id := range x.found[start:] {
		// In a large world an entity is seldom in the cache, so it is looked at only if it has to be.
		if (x.removals != removals || p.frame.reads != nil) && p.look(id, "") == nil {
			continue
		}
		if !yield(id) {
			return
		}
	}
}

// matches says how an entity is filed in the table of a form, if it is.
func (f *form) matches(w *world, e *entity) (g group, at space.Vec, ok bool) {
	switch {
	case e == nil, f.byComponent && e.cell(f.component) == nil:
		return g, at, false
	case f.byScope:
		g.scope = w.scopeOf(e)
	case !e.held && w.detailOf(e) == ownership.Unseen:
		return g, at, false
	}
	if f.byKind {
		g.kind = e.traits().Kind
	}
	if f.cellSize == 0 {
		return g, at, true
	}
	at, ok = w.positionOf(e)
	return g, at, ok
}
