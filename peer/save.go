package peer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/internal/platform/atomicfile"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// Save writes the world as this game sees it, for [Load]. Other players'
// destroy-on-leave entities are left out, and so is all that is local.
func (p *Peer) Save(w io.Writer) error {
	switch {
	case p.room.charter == nil:
		return ErrNotReady
	case p.frame.attempts > 0:
		return fmt.Errorf("%w: Save was called inside Atomically or a handler, whose writes may yet be undone", ErrInvalid)
	}
	return sized(save.Write(w, p.savedWorld()))
}

// SaveFile is [Peer.Save] to a file, which is replaced whole or not at all. Only its owner may read it.
func (p *Peer) SaveFile(path string) error {
	if err := atomicfile.Replace(path, p.Save); err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

// sized makes an error about a world's size match ErrTooLarge.
func sized(err error) error {
	if errors.Is(err, save.ErrTooLarge) {
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return err
}

// savedWorld shares the world's values, so it must be written before the game goes on.
func (p *Peer) savedWorld() *save.World {
	w := &save.World{Entities: make([]save.Entity, 0, len(p.world.byID))}
	used := make([]lww.ID, 0, len(p.world.byID)+1)
	for e := range p.world.all {
		if e.local {
			continue
		}
		used = append(used, e.key)
		if p.saves(e) {
			w.Entities = append(w.Entities, p.savedEntity(e))
		}
	}
	if p.minted != (lww.ID{}) {
		used = append(used, p.minted)
	}
	slices.SortFunc(w.Entities, func(a, b save.Entity) int { return a.ID().Compare(b.ID()) })

	now := p.driver.Lock()
	defer p.driver.Unlock()
	w.Header = p.node.Header(p.room.charter, used)
	w.Build, w.TickRate, w.Tick = p.cfg.Build, p.cfg.TickRate, p.Tick()
	w.Time, _ = p.node.Time(now)
	for _, m := range p.room.members {
		w.Members = append(w.Members, save.Member{Player: lww.Player(m.Player), Domain: m.Domain, Name: m.Name})
	}
	p.saveConfirmed(w)
	return w
}

func (p *Peer) saves(e *entity) bool {
	return e != nil && !e.local && !e.keptElsewhere
}

func (p *Peer) savedEntity(e *entity) save.Entity {
	saved := save.Entity{Maker: e.key.Maker, Entity: e.key.Entity, Policy: e.policy, Kind: e.traits().Kind, DestroyOnLeave: e.traits().DestroyOnLeave}
	for _, c := range e.sorted() {
		component := save.Component{Name: c.name(), Value: p.toWire(c.value), Streamed: c.streamed, Tick: min(c.tick, p.Tick())}
		// These marks are about the holder, and the next one is whoever loads the file.
		switch {
		case c.value == nil || c.local || ownership.OfHolder(c.name()):
			continue
		case c.name() == ownership.Focus && !e.held && e.policy != lww.Pinned:
			continue
		case c.name() == ownership.Focus && e.policy == lww.Pinned && (!e.held || p.cfg.Key != nil):
			component.Value = focusInTrust // Its player may come back. One with no key cannot, and the loader plays its part.
		}
		saved.Components = append(saved.Components, component)
	}
	if parent := p.world.parentOf(e); parent != 0 && !p.saves(p.world.byID[parent]) {
		saved.Components = p.putDown(e, saved.Components)
	}
	return saved
}

// putDown detaches a saved entity where it stands. With its parent left out, it would never be shown.
func (p *Peer) putDown(e *entity, components []save.Component) []save.Component {
	components = withoutSaved(components, ownership.Parent, ownership.Anchor, ownership.InScope)
	if scope := p.world.scopeOf(e); scope != "" {
		path, _ := encode(p, scope, false, inScope.codec) // A string always encodes.
		components = withSaved(components, save.Component{Name: ownership.InScope, Value: bytes.Clone(path)})
	}
	if at, placed := p.world.positionOf(e); placed {
		components = withSaved(components, save.Component{Name: ownership.Position, Value: space.Append(nil, at, at.Z != 0), Streamed: true})
	}
	return components
}
