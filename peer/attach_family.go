package peer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// families has the attachments in the game's world, those not yet committed too.
type families struct {
	forest space.Forest[Entity]
	// doomed has the entities that others hold, whose ancestors this frame has despawned.
	doomed []*entity
}

// file brings the forest into line with an entity.
func (f *families) file(e *entity) {
	if parent, ok := parentCell.of(e); ok && !e.dead {
		f.forest.Attach(e.id, parent)
	} else {
		f.forest.Detach(e.id)
	}
}

// parentOf returns the id that an entity is attached to, or zero.
func (w *world) parentOf(e *entity) Entity {
	parent, _ := w.families.forest.Parent(e.id)
	return parent
}

// childrenOf returns a new list, in id order.
func (w *world) childrenOf(id Entity) (children []*entity) {
	for _, child := range w.families.forest.Children(id) {
		children = append(children, w.byID[child])
	}
	slices.SortFunc(children, compareIDs)
	return children
}

// rootOf returns the highest of an entity's ancestors that is in the world, or the entity itself.
func (w *world) rootOf(e *entity) *entity {
	for id := range w.families.forest.Ancestors(e.id) {
		above := w.byID[id]
		if above == nil {
			break
		}
		e = above
	}
	return e
}

// positionOf returns where an entity is in the world. A child with no position is where its parent is.
func (w *world) positionOf(e *entity) (at space.Vec, ok bool) {
	for depth := 0; e != nil && depth <= MaxFamilyDepth; depth++ {
		var own space.Vec
		own, ok = e.position()
		at = at.Plus(own)
		parent, attached := w.families.forest.Parent(e.id)
		if !attached {
			return at, ok && at.Finite()
		}
		e = w.byID[parent]
	}
	return space.Vec{}, false
}

func (e *entity) position() (space.Vec, bool) {
	if c := e.cell(ownership.Position); c != nil {
		return space.Decode(c.value)
	}
	return space.Vec{}, false
}

// despawn ends an entity that this peer may write, and its descendants.
func (p *Peer) despawn(e *entity) error {
	if e.cell(ownership.IsScope) != nil {
		return fmt.Errorf("entity %v: %w: a scope cannot be despawned; the host can Clear it", e.id, ErrDenied)
	}
	if len(p.world.families.forest.Children(e.id)) == 0 {
		return p.despawnAlone(e)
	}
	return p.attempt(func() error { return p.despawnFrom(e) })
}

// despawnFrom despawns an entity and all below it. What others hold is taken out of
// the world at once, so that the game never has half a family. Their holders
// despawn them on seeing the parent dead.
func (p *Peer) despawnFrom(e *entity) error {
	w := &p.world
	if p.endsByConfirm(e.id) { // It stays, and its holder puts it down.
		if e.held || e.policy == lww.Shared {
			return p.Detach(e.id)
		}
		return nil
	}
	if _, _, rooted := w.families.forest.Root(e.id); !rooted {
		// Out of the forest, it cannot be reached again by way of a cycle.
		w.families.forest.Detach(e.id)
		p.frame.onUndo(func() { w.changed(e) })
	}
	for _, child := range w.childrenOf(e.id) {
		if err := p.despawnFrom(child); err != nil {
			return err
		}
	}
	if e.held || e.policy == lww.Shared {
		return p.despawnAlone(e)
	}
	w.remove(e)
	p.frame.onUndo(func() { w.add(e) })
	w.families.doomed = append(w.families.doomed, e)
	return nil
}

// despawnAlone ends an entity that this peer may write, with no regard to its family.
func (p *Peer) despawnAlone(e *entity) error {
	if err := p.spend(e, 0); err != nil {
		return err
	}
	p.frame.touch(e)
	p.world.remove(e)
	return nil
}

// reviewDoomed puts the doomed back for the store to judge, so that the game gets
// Despawned for each, or has it again if the parent's despawn did not stand.
func (w *world) reviewDoomed() {
	for _, e := range w.families.doomed {
		if e.dead && w.byID[e.id] == nil {
			w.add(e)
			w.again = append(w.again, e.key)
		}
	}
	w.families.doomed = nil
}

// handOverFamily follows an entity's being given to a member, or released if to is zero.
func (p *Peer) handOverFamily(e *entity, to mesh.ID) error {
	return cmp.Or(p.passFocus(e, to), p.handOverChildren(e, to))
}

// handOverChildren sends along with an entity those of its children that can go.
// One that is pinned, locked or another's rides on under its own holder.
func (p *Peer) handOverChildren(e *entity, to mesh.ID) error {
	for _, child := range p.world.childrenOf(e.id) {
		_, err := p.movable(child.id)
		if err != nil || child.cell(ownership.Locked) != nil || p.handedOver(child) || to != 0 && child.giveTo == to {
			continue
		}
		if err := p.handOver(child.id, to); err != nil {
			return err
		}
	}
	return nil
}

// standing is what the game is shown of a live entity, given its family.
type standing uint8

const (
	withFamily standing = iota
	hiddenWithFamily
	// awaitingFamily entities are left as they were, until their parent comes or their holder puts them down.
	awaitingFamily
)

// standingOf judges a live entity by those above it in the store, and returns its scope. e is nil if the game does not have it.
func (p *Peer) standingOf(key lww.ID, lease *lww.Lease, e *entity) (standing, string) {
	if lease.Cell(ownership.Parent) == nil {
		if c := lease.Cell(ownership.InScope); c != nil {
			return withFamily, p.world.scopes.path(c.Component.Value)
		}
		return withFamily, ""
	}
	kin, _ := p.node.Kin(key)
	hidden, orphaned := false, kin.Kinship == ownership.Orphaned
	for _, above := range kin.Ancestors {
		// A confirmed transaction may have despawned an ancestor whose body is still in the store.
		stands := p.overrule(above.ID, node.Entity{Lease: above.Live()}).Lease
		if stands == nil {
			hidden, orphaned = true, orphaned || lease.Cell(ownership.Scarce) == nil
			continue
		}
		_, shown := p.shown(above.ID, stands, p.world.byKey(above.ID))
		hidden = hidden || !shown
	}
	switch {
	case kin.Kinship == ownership.Rooted && !hidden:
		return withFamily, kin.Scope
	case e == nil && lease.Cell(ownership.Scarce) == nil || orphaned:
		return hiddenWithFamily, ""
	case e == nil:
		return withFamily, kin.Scope
	}
	return awaitingFamily, ""
}

// hideChildren follows an entity's leaving the game's world.
func (p *Peer) hideChildren(e *entity) {
	for _, child := range p.world.childrenOf(e.id) {
		if child.local {
			p.despawned(child)
		} else {
			p.refresh(child.key)
		}
	}
}

// announceParent emits Reparented for an entity that the game could see before, if another peer has changed its parent.
func (p *Peer) announceParent(e *entity, was Entity, saw ownership.Detail) {
	if saw != ownership.Unseen && p.world.parentOf(e) != was {
		p.announce(Event{Kind: Reparented, Entity: e.id, Was: was}, e.detail)
	}
}
