package peer

import (
	"fmt"
	"unicode/utf8"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// SpawnOption describes a new entity: a component's first value from
// [Component.With], a [Policy], or one of the options listed with this type.
type SpawnOption interface{ describe(*blueprint) }

type blueprint struct {
	traits         lww.Traits
	destroyOnLeave *bool
	hasPolicy      bool
	parent         Entity
	local          bool
	scope          *string
	values         []func(*Peer, Entity) error
}

type spawnOption func(*blueprint)

func (f spawnOption) describe(b *blueprint) { f(b) }
func (p Policy) describe(b *blueprint)      { b.traits.Policy, b.hasPolicy = lww.Policy(p), true }

var (
	// Focus says that the entity is where its holder's player is, for proximity and interest.
	Focus SpawnOption = spawnOption(focus)
	// Local keeps the entity on this peer alone.
	Local SpawnOption = spawnOption(keepLocal)
)

func focus(b *blueprint)     { builtIn[bool](spec{name: ownership.Focus}).With(true).describe(b) }
func keepLocal(b *blueprint) { b.local = true }

// Kind names what the entity is, so that others know what to build for it.
func Kind(name string) SpawnOption { return spawnOption(func(b *blueprint) { b.traits.Kind = name }) }

// In puts the entity in a scope. Without it, the entity is in the root, which everyone sees.
func In(scope string) SpawnOption { return spawnOption(func(b *blueprint) { b.scope = &scope }) }

// DestroyOnLeave says whether the entity ends when its holder leaves. It is true by default for Pinned alone.
func DestroyOnLeave(on bool) SpawnOption {
	return spawnOption(func(b *blueprint) { b.destroyOnLeave = &on })
}

// Spawn makes an entity, which this peer holds. It is Pinned unless a policy is given.
func (p *Peer) Spawn(opts ...SpawnOption) (id Entity, err error) {
	var b blueprint
	for _, opt := range opts {
		opt.describe(&b)
	}
	p.inherit(&b)
	b.traits.DestroyOnLeave = b.traits.Policy == lww.Pinned
	if b.destroyOnLeave != nil {
		b.traits.DestroyOnLeave = *b.destroyOnLeave
	}
	err = p.frame.try(&p.world, func() error {
		e, err := p.newEntity(&b)
		if err != nil {
			return err
		}
		id = e.id
		for _, set := range b.values {
			if err := set(p, id); err != nil {
				return err
			}
		}
		if err := p.attachNew(e, b.parent); err != nil {
			return err
		}
		if b.scope != nil {
			return p.Move(id, *b.scope)
		}
		return nil
	})
	if err != nil {
		return 0, fmt.Errorf("spawn: %w", err)
	}
	return id, nil
}

func (p *Peer) newEntity(b *blueprint) (e *entity, err error) {
	switch {
	case p.usable() != nil:
		return nil, p.usable()
	case b.traits.Policy > lww.Shared || len(b.traits.Kind) > lww.MaxName || !utf8.ValidString(b.traits.Kind):
		return nil, fmt.Errorf("%w: want a known policy, and a kind of at most %d bytes of UTF-8", ErrInvalid, lww.MaxName)
	case !b.local && p.room.charter.NoClientSpawns && p.room.domain != AuthorityDomain:
		return nil, fmt.Errorf("%w: only the authority may spawn in this room", ErrDenied)
	}
	e = entityWith(b.traits)
	e.holder, e.held, e.local, e.unborn, e.detail = p.self, e.policy != lww.Shared, b.local, !b.local, ownership.Detailed
	e.cells = make([]cell, 0, len(b.values))
	if err := p.spend(e, 0); err != nil {
		return nil, err
	}
	if b.local {
		e.id, err = p.world.localID()
	} else {
		e.key, e.id, err = p.mint()
	}
	if err != nil {
		return nil, err
	}
	e.dead = true // As it was before this frame, should the spawn be undone.
	p.frame.touch(e)
	p.world.add(e)
	return e, nil
}

func (p *Peer) mint() (lww.ID, Entity, error) {
	if err := p.frame.grow(1, 0); err != nil {
		return lww.ID{}, 0, err
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	key, err := p.node.Mint(now)
	if err != nil {
		return key, 0, fmt.Errorf("%w: %w", ErrBusy, err)
	}
	p.minted = key
	name, _ := p.room.charter.Name(key)
	if p.world.byID[Entity(name)] != nil {
		return key, 0, fmt.Errorf("%w: this peer's domain is changing", ErrBusy)
	}
	return key, Entity(name), nil
}
