package peer

import (
	"fmt"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// addressed returns an entity whose holder can be called.
func (p *Peer) addressed(id Entity) (*entity, error) {
	e, err := p.world.byID[id], p.usable()
	if err == nil && (e == nil || e.local) {
		err = fmt.Errorf("entity %v: %w", id, ErrNoEntity)
	}
	return e, err
}

// Give hands an entity to another member when the frame commits, with all that the frame has
// written to it. A frame can hand an entity over only once.
func (p *Peer) Give(id Entity, to Domain) error {
	member, err := p.member(to)
	if err != nil {
		return err
	}
	return p.frame.try(&p.world, func() error { return p.handOver(id, member) })
}

// Release unlocks an entity, and gives it to its scope's supervisor when the frame commits.
func (p *Peer) Release(id Entity) error {
	return p.frame.try(&p.world, func() error {
		if err := p.handOver(id, 0); err != nil {
			return err
		}
		return p.Lock(id, false)
	})
}

func (p *Peer) handOver(id Entity, to mesh.ID) error {
	e, err := p.movable(id)
	if err != nil {
		return err
	}
	if p.handedOver(e) && e.giveTo != to {
		return errHandedOver(id)
	}
	if err := p.spendWhole(e); err != nil {
		return err
	}
	p.frame.touch(e)
	e.giveTo, e.release, e.paused = to, to == 0, false
	return p.handOverFamily(e, to)
}

// handedOver reports whether this frame has given an entity away or released it.
func (p *Peer) handedOver(e *entity) bool { return e.release || e.giveTo != 0 && e.giveTo != p.self }

func errHandedOver(id Entity) error {
	return fmt.Errorf("entity %v: %w: this frame has handed it over already", id, ErrNotHolder)
}

// Lock keeps an entity with this peer: requests are denied, and neither a nearer
// player nor a stall takes it away. Only a crash, a leave, Give or Release does.
func (p *Peer) Lock(id Entity, locked bool) error {
	e, err := p.movable(id)
	if err != nil {
		return err
	}
	if locked && p.handedOver(e) {
		return errHandedOver(id)
	}
	return p.setMark(id, ownership.Locked, locked)
}

func (p *Peer) movable(id Entity) (*entity, error) {
	e, err := p.writable(id)
	if err == nil && (e.local || !e.policy.Movable()) {
		err = fmt.Errorf("entity %v: %w: a %v or local entity does not change hands", id, ErrDenied, Policy(e.policy))
	}
	return e, err
}
