package peer

import (
	"fmt"
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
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
	return p.call(&delivery.Message{Kind: delivery.ForLease, Entity: e.key, Lane: mesh.Urgent})
}

// decideRequests answers those who ask for this peer's leases. It lets go of the
// lock while the game decides, and returns the time at which it has it again.
func (p *Peer) decideRequests(now time.Duration) time.Duration {
	for _, request := range p.node.TakeRequests(now, p.Tick()) {
		approved := true
		asker, known := p.room.domains[request.Peer]
		e := p.world.byKey(request.Entity)
		if p.cfg.Approve != nil && (!known || e == nil) {
			// The game has yet to be shown one of the two, so it cannot be asked. The asker tries again.
			p.node.Answer(now, request, delivery.Reply{Outcome: delivery.Moved})
			continue
		}
		// The game is not asked about a lease that has just gone to an earlier asker.
		grantable := e != nil && e.cell(ownership.Locked) == nil && p.node.Entity(e.key, p.Tick()).Held
		if grantable && request.Peer != p.self && p.cfg.Approve != nil {
			approved, now = p.approve(e.id, asker)
			_ = p.commit(now) // Whatever Approve wrote goes with the lease.
		}
		p.node.Decide(now, p.Tick(), request, approved)
	}
	return now
}

func (p *Peer) approve(e Entity, asker Domain) (approved bool, now time.Duration) {
	p.driver.Unlock()
	defer func() { now = p.driver.Lock() }()
	return p.cfg.Approve(e, asker), 0
}
