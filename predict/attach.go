package predict

import (
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/peer"
)

// parents is in every world, as its first column. An entity's parent is rolled
// back with its values, since they mean one thing under one parent and another under the next.
var parents = Component[peer.Entity]{&definition[peer.Entity]{name: "parent", copying: rolledBack, link: parentLink{}}}

// parentLink makes the peer's attachments look like a component.
type parentLink struct{}

func (parentLink) Get(p *peer.Peer, e peer.Entity) (peer.Entity, bool) { return p.Parent(e) }
func (parentLink) Set(p *peer.Peer, e, parent peer.Entity) error       { return p.Attach(e, parent) }
func (parentLink) Remove(p *peer.Peer, e peer.Entity) error            { return p.Detach(e) }
func (parentLink) With(parent peer.Entity) peer.SpawnOption            { return peer.ChildOf(parent) }

func (parentLink) sum(p *peer.Peer, e peer.Entity) (uint32, bool) {
	parent, ok := p.Parent(e)
	return uint32(parent), ok
}

// Attach makes parent the parent of child, as [peer.Peer.Attach] will once the tick
// is final. It changes no component: set the child's position, which is relative to
// the parent's from now on. It reports false if either does not exist, if the child
// is [Interpolated] here, or if the parent is below the child or too deep.
func (w *World) Attach(child, parent peer.Entity) bool {
	below, above := w.living(child), w.living(parent)
	if below == nil || above == nil || below.frozen() {
		return false
	}
	for b, depth := above, 1; b != nil; depth++ {
		if b == below || depth > peer.MaxFamilyDepth {
			return false
		}
		next, _ := w.Parent(b.id)
		b = w.living(next)
	}
	parents.Set(w, child, above.id)
	return true
}

// Detach takes child from its parent. It changes no component: set the child's position in the world.
func (w *World) Detach(child peer.Entity) { parents.Remove(w, child) }

// Parent returns what e is attached to.
func (w *World) Parent(e peer.Entity) (peer.Entity, bool) { return parents.Get(w, e) }

// despawnChildren follows b's despawn.
func (w *World) despawnChildren(b *body) {
	if !w.parents.used {
		return
	}
	for slot := range w.parents.cells {
		if cell := &w.parents.cells[slot]; cell.ok && cell.value == b.id {
			w.Despawn(w.bySlot[slot].id)
		}
	}
}

// publishParent goes before b's other columns. The peer rewrites the position of
// what it attaches, so the step's values are then all written again.
func (l *Loop[C]) publishParent(b *body) error {
	w := l.world
	if !w.parents.truths[b.slot].unsent {
		return nil
	}
	err := w.parents.publish(l.peer, b)
	for _, c := range w.columns[1:] {
		c.resend(b.slot)
	}
	if err == nil {
		return nil
	}
	// The values would be relative to a parent that it does not have, so it goes back to what the peer has.
	for _, c := range w.columns {
		c.read(l.peer, b)
	}
	l.doubt(b.confirmed)
	if errors.Is(err, peer.ErrNoEntity) { // The parent was despawned meanwhile.
		return nil
	}
	return fmt.Errorf("attach: %w", err)
}
