package peer

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/gossip"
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

// Despawn ends an entity that this peer holds, or a shared one.
func (p *Peer) Despawn(id Entity) error {
	e, err := p.writable(id)
	if err == nil {
		err = p.spend(e, 0)
	}
	if err == nil {
		p.touch(e)
		p.world.remove(e)
	}
	return err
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
		p.touch(e)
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
	i, exists := e.find(s.name)
	atomic := p.frame.atomic > 0
	if exists && bytes.Equal(e.cells[i].value, value) && e.policy != lww.Shared && (!atomic || !s.streamed) {
		return nil
	}
	if !s.local && !e.local {
		if err := p.admit(e, s, value, exists && len(value) <= len(e.cells[i].value)); err != nil {
			return err
		}
		p.touch(e)
	} else if p.frame.attempts > 0 {
		p.touch(e)
	}
	if !exists {
		e.cells = slices.Insert(e.cells, i, newCell(s.name))
	}
	c := &e.cells[i]
	c.streamed, c.detailed, c.local = s.streamed, s.detailed, s.local
	c.tick, c.written, c.atomic = p.Tick(), !s.local, c.atomic || atomic
	if c.value = append(c.value[:0], value...); value == nil {
		c.value = nil
	}
	return nil
}

// admit checks a write that others will see against the limits and the game's rules.
func (p *Peer) admit(e *entity, s spec, value []byte, fits bool) error {
	if err := checkReferences(value); err != nil {
		return err
	}
	wired := p.toWire(value)
	if len(wired) > MaxValue {
		return fmt.Errorf("%w: %d bytes, and a value is at most 256 KiB", ErrTooLarge, len(wired))
	}
	if !fits {
		count, size := 1, len(wired)
		for i := range e.cells {
			if c := &e.cells[i]; c.name() != s.name {
				count, size = count+1, size+len(c.value)
			}
		}
		if count > lww.MaxComponents-8 || size > maxEntitySize {
			return fmt.Errorf("%w: an entity has at most %d components and 2 MiB", ErrTooLarge, lww.MaxComponents-8)
		}
		if value != nil && p.frame.stored > gossip.MaxStored {
			return fmt.Errorf("%w: a player may add %d MiB to the world; despawn or remove something", ErrBusy, gossip.MaxStored>>20)
		}
	}
	if err := p.validate(s.name, wired); err != nil {
		return fmt.Errorf("%w: %w", ErrDenied, err)
	}
	if s.streamed && p.frame.atomic == 0 && !e.unborn && len(wired) <= gossip.MaxStreamed {
		return nil
	}
	return p.spend(e, (&lww.Component{Name: s.name, Value: wired}).Size())
}

// validate asks the game about a value, as every other peer will.
func (p *Peer) validate(name string, value []byte) error {
	if value == nil || p.cfg.Validate == nil || !gameSees(name) {
		return nil
	}
	return p.cfg.Validate(name, unnamed(value))
}
