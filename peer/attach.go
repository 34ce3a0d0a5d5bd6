package peer

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/ownership"
)

// The limits on a family: an entity with no parent, and all that hangs from it.
const (
	// MaxFamilyDepth is how many parents may lie above an entity.
	MaxFamilyDepth = space.MaxDepth
	// MaxFamilySize is how many entities a family may have.
	MaxFamilySize = 256
)

var parentCell = builtIn[Entity](spec{name: ownership.Parent})

// ChildOf attaches the entity to a parent, and makes its [Position] relative to
// the parent's. If this peer holds the parent, or the parent is shared, the child
// takes its policy and [DestroyOnLeave] unless it is given its own.
func ChildOf(parent Entity) SpawnOption {
	return spawnOption(func(b *blueprint) { b.parent = parent })
}

// inherit gives a new child what its options left open.
func (p *Peer) inherit(b *blueprint) {
	parent := p.world.byID[b.parent]
	if parent == nil {
		return
	}
	b.local = b.local || parent.local
	if !b.hasPolicy && (parent.held || Policy(parent.policy) == Shared) {
		b.traits.Policy = parent.policy
		b.destroyOnLeave = cmp.Or(b.destroyOnLeave, new(parent.traits().DestroyOnLeave))
	}
}

// attachNew attaches an entity that has just been spawned, whose position is relative already.
func (p *Peer) attachNew(e *entity, parent Entity) error {
	if parent == 0 {
		return nil
	}
	if err := p.link(e, parent); err != nil {
		return err
	}
	return p.anchor(e)
}

// Attach makes parent the parent of child, in place of any other. This peer must
// be able to write the child, and anyone may hold the parent. The child stays where
// it is, and its [Position] becomes relative to the parent's: set that in the same
// frame to seat it. It joins the parent's scope, and is despawned with the parent.
//
// A cycle is ErrInvalid. A family past MaxFamilyDepth or MaxFamilySize is ErrTooLarge.
func (p *Peer) Attach(child, parent Entity) error {
	e, err := p.writable(child)
	if err != nil || p.world.parentOf(e) == parent && parent != 0 {
		return err
	}
	return p.rearrange(e, func() error {
		if err := p.link(e, parent); err != nil {
			return fmt.Errorf("attach %v: %w", child, err)
		}
		return nil
	})
}

// Detach takes an entity from its parent, if it has one. It stays where it is, in the family's scope.
func (p *Peer) Detach(child Entity) error {
	e, err := p.writable(child)
	if err != nil || e.cell(ownership.Parent) == nil {
		return err
	}
	return p.rearrange(e, func() error {
		scope := p.world.scopeOf(e)
		return cmp.Or(parentCell.Remove(p, child), p.setMark(child, ownership.Anchor, false), p.setScope(child, scope))
	})
}

// rearrange runs a change of parent, and rewrites the position so that the entity
// has not moved. All goes in one transaction, since either half alone is a wrong place.
func (p *Peer) rearrange(e *entity, change func() error) error {
	return p.Atomically(func() error {
		at, placed := p.world.positionOf(e)
		if err := change(); err != nil {
			return err
		}
		if placed && e.cell(ownership.Position) != nil {
			origin, _ := p.world.positionOf(p.world.byID[p.world.parentOf(e)])
			if err := Position.Set(p, e.id, Vec(at.Minus(origin))); err != nil {
				return err
			}
		}
		return p.anchor(e)
	})
}

// link writes an entity's parent, if the family allows that.
func (p *Peer) link(e *entity, id Entity) error {
	parent, forest := p.look(id, ""), &p.world.families.forest
	switch {
	case parent == nil:
		return fmt.Errorf("parent %v: %w", id, ErrNoEntity)
	case e.cell(ownership.IsScope) != nil || parent.cell(ownership.IsScope) != nil:
		return fmt.Errorf("%w: a scope is neither a parent nor a child", ErrDenied)
	case parent == e || slices.Contains(slices.Collect(forest.Ancestors(id)), e.id):
		return fmt.Errorf("%w: it would be its own ancestor", ErrInvalid)
	}
	root, depth, _ := forest.Root(id)
	height, members := 0, map[Entity]bool{root: true, e.id: true}
	for below, distance := range forest.Descendants(e.id) {
		height, members[below] = max(height, distance), true
	}
	for below := range forest.Descendants(root) {
		members[below] = true
	}
	if depth+1+height > MaxFamilyDepth || len(members) > MaxFamilySize {
		return fmt.Errorf("%w: a family is at most %d deep, and has at most %d entities", ErrTooLarge, MaxFamilyDepth, MaxFamilySize)
	}
	if err := parentCell.Set(p, e.id, id); err != nil {
		return err
	}
	if p.handedOver(parent) {
		return p.handOverChildren(parent, parent.giveTo)
	}
	return nil
}

// anchor records where an attached entity is, in case its parent is lost. See [ownership.Anchor].
func (p *Peer) anchor(e *entity) error {
	if e.local || e.cell(ownership.Parent) == nil {
		return nil
	}
	at, _ := p.world.positionOf(e)
	return cmp.Or(p.write(e, spec{name: ownership.Anchor}, space.Append(nil, at, at.Z != 0)), p.setScope(e.id, p.world.scopeOf(e)))
}

// Parent returns what an entity is attached to.
func (p *Peer) Parent(id Entity) (Entity, bool) {
	p.look(id, ownership.Parent)
	return p.world.families.forest.Parent(id)
}

// Children yields what is attached to an entity, in id order. The game may attach, detach and despawn meanwhile.
func (p *Peer) Children(id Entity) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		for _, child := range p.world.childrenOf(id) {
			if !child.dead && !yield(child.id) {
				return
			}
		}
	}
}

// WorldPosition returns an entity's [Position], plus those of all above it.
// It reports false if the top of its family has none.
func (p *Peer) WorldPosition(id Entity) (Vec, bool) {
	at, ok := p.world.positionOf(p.look(id, ownership.Position))
	return Vec(at), ok
}
