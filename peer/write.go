package peer

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// writable returns an entity that this peer may write.
func (p *Peer) writable(id Entity) (*entity, error) {
	e, err := p.world.byID[id], p.usable()
	switch {
	case err != nil:
		return nil, err
	case e == nil:
		return nil, fmt.Errorf("entity %v: %w", id, ErrNoEntity)
	case !e.held && e.policy != lww.Shared:
		return nil, fmt.Errorf("entity %v: %w", id, ErrNotHolder)
	}
	return e, nil
}

// Despawn ends an entity that this peer holds, or a shared one, and all that is attached to it.
func (p *Peer) Despawn(id Entity) error {
	if p.endsByConfirm(id) {
		return p.despawnScarce(id)
	}
	e, err := p.writable(id)
	if err != nil {
		return err
	}
	return p.despawn(e)
}

// Replicate switches off or on the sending of this peer's writes to an entity.
// While it is off, others keep what they had. Switching on sends what has changed.
// If the lease moves meanwhile, those changes are lost, so [Peer.Lock] it first.
func (p *Peer) Replicate(id Entity, on bool) error {
	e, err := p.writable(id)
	if err == nil && e.paused && on {
		err = p.spendWhole(e)
	}
	if err == nil && e.paused == on {
		p.frame.touch(e)
		e.paused = !on
	}
	return err
}

// SetFocus says whether an entity is where its holder's player is. See [Focus].
func (p *Peer) SetFocus(id Entity, on bool) error { return p.setMark(id, ownership.Focus, on) }

func (p *Peer) setMark(id Entity, name string, on bool) error {
	mark := builtIn[bool](spec{name: name})
	if on {
		return mark.Set(p, id, true)
	}
	return mark.Remove(p, id)
}

// write changes a cell. A nil value removes it.
func (p *Peer) write(e *entity, s spec, value []byte) error {
	if s.confirmed {
		return p.writeConfirmed(e, s, value)
	}
	if err := p.checkOrdinary(e, s); err != nil {
		return err
	}
	i, exists := e.find(s.name)
	atomic, private := p.frame.atomic > 0, s.local || e.local
	if exists && bytes.Equal(e.cells[i].value, value) && e.policy != lww.Shared && (!atomic || !s.streamed) {
		p.frame.read(e, s.name) // Nothing is sent, so the write stands only if the old value does.
		return nil
	}
	if !private || e.adrift() && !s.local {
		if err := p.admit(e, s, value); err != nil {
			return err
		}
	}
	if private {
		p.frame.remember(e)
	} else {
		p.frame.touch(e)
		p.frame.wrote(e, s.name)
	}
	if e.kept != nil {
		delete(e.kept, s.name)
	}
	if !exists {
		i = e.insert(i, s.name)
	}
	c := &e.cells[i]
	c.streamed, c.detailed, c.local, c.grid = s.streamed, s.detailed, s.local, p.grids.index(s.grid)
	c.tick, c.written, c.atomic = p.Tick(), !private, c.atomic || atomic
	switch {
	case value == nil && private:
		e.cells = slices.Delete(e.cells, i, i+1)
	case value == nil || p.frame.attempts > 0: // An undo needs the old bytes.
		c.value = bytes.Clone(value)
	default:
		c.value = append(c.value[:0], value...)
	}
	p.world.wrote(e, s.name)
	return nil
}

// keep stores a LocalOnly value as it is. Its cell has CBOR's "undefined", for those who read it as Raw.
func (p *Peer) keep(e *entity, s spec, v any) error {
	const undefined = 0xf7
	p.frame.remember(e)
	if err := p.write(e, s, []byte{undefined}); err != nil {
		return err
	}
	if e.kept == nil {
		e.kept = map[string]any{}
	}
	e.kept[s.name], e.cell(s.name).tick = v, p.Tick()
	return nil
}

func (p *Peer) spend(e *entity, size int) error { return p.frame.spend(e, size) }

// spendWhole accounts for sending all of an entity's state.
func (p *Peer) spendWhole(e *entity) error {
	size := 0
	for _, c := range p.stateOf(e) {
		size += c.Size()
	}
	return p.spend(e, size)
}

// admit checks a write that others will see against the limits and the game's rules.
func (p *Peer) admit(e *entity, s spec, value []byte) error {
	if err := checkReferences(value); err != nil {
		return err
	}
	wired := p.toWire(value)
	if len(wired) > MaxValue {
		return fmt.Errorf("%w: %d bytes, and a value is at most 256 KiB", ErrTooLarge, len(wired))
	}
	old, size := e.cell(s.name), (&lww.Component{Name: s.name, Value: wired}).Size()
	growth := size
	if old != nil && !old.local {
		growth = len(value) - len(old.value)
	}
	if merged(s.name) {
		if err := e.checkMerged(s.name); err != nil {
			return err
		}
	} else if value != nil && growth > 0 && !e.hasRoom(s.name, len(wired)) {
		return fmt.Errorf("%w: an entity has at most %d components and 2 MiB", ErrTooLarge, maxComponents)
	}
	if err := p.validate(s.name, wired); err != nil {
		return fmt.Errorf("%w: %w", ErrDenied, err)
	}
	loose := s.streamed && p.frame.atomic == 0 && !e.unborn && len(wired) <= stream.MaxValue
	before := p.frame.added
	// A streamed number's size wavers by a few bytes, and a full world must not stop what moves in it.
	const waver = 32
	if value != nil && growth > 0 && (!loose || old == nil || len(wired) > waver) {
		if err := p.frame.grow(0, growth); err != nil {
			return err
		}
	}
	if loose {
		return nil
	}
	err := p.spend(e, size)
	if err != nil {
		p.frame.added = before
	}
	return err
}

// hasRoom reports whether an entity would be within its limits with a value of some size under a name.
func (e *entity) hasRoom(name string, size int) bool {
	count := 1
	for i := range e.cells {
		if c := &e.cells[i]; c.name() != name && !merged(c.name()) {
			count, size = count+1, size+len(c.value)
		}
	}
	return count <= maxComponents && size <= maxEntitySize
}

// validate asks the game about a value, as every other peer will.
func (p *Peer) validate(name string, value []byte) error {
	name = node.GameName(name)
	if value == nil || p.cfg.Validate == nil || !gameSees(name) {
		return nil
	}
	return p.cfg.Validate(name, unnamed(value))
}
