package peer

import (
	"fmt"
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Request asks for the lease of a ByRequest entity. The call succeeds in the
// Update that brings Acquired, or fails with ErrDenied. Of two who ask at once, one is denied.
func (p *Peer) Request(id Entity) *Call {
	e, err := p.addressed(id)
	switch {
	case err != nil || e.held && !p.handedOver(e):
		return ended(err)
	case Policy(e.policy) != ByRequest:
		return ended(fmt.Errorf("request %v: %w: its policy is %v", id, ErrDenied, Policy(e.policy)))
	}
	return p.call(&ownership.Call{Kind: ownership.ForLease, Entity: e.key, Lane: mesh.Urgent})
}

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
	return p.handOver(id, member)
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
	return nil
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

// decideRequests answers those who ask for this peer's leases. It lets go of the
// lock while the game decides, and returns the time at which it has it again.
func (p *Peer) decideRequests(now time.Duration) time.Duration {
	for _, call := range p.node.Leases.TakeCalls(now, p.Tick(), true) {
		approved := true
		asker, known := p.room.domains[call.Peer]
		e := p.world.byKey(call.Entity)
		// The game is not asked about a lease that has just gone to an earlier asker.
		grantable := e != nil && e.cell(ownership.Locked) == nil && p.node.Entity(e.key, p.Tick()).Held
		if grantable && known && call.Peer != p.self && p.cfg.Approve != nil {
			approved, now = p.approve(e.id, asker)
			_ = p.commit(now) // Whatever Approve wrote goes with the lease.
		}
		p.node.Leases.Decide(now, p.Tick(), call, approved)
	}
	return now
}

func (p *Peer) approve(e Entity, asker Domain) (approved bool, now time.Duration) {
	p.driver.Unlock()
	defer func() { now = p.driver.Lock() }()
	return p.cfg.Approve(e, asker), 0
}
