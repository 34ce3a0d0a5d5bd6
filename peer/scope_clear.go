package peer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// clearPatience is how long a Clear waits for its term, which needs a poll of the room.
const clearPatience = 10 * time.Second

var roundCell = builtIn[uint32](spec{name: ownership.Round})

// clearings has this peer's orders to clear scopes, and what it has heard of anyone's.
type clearings struct {
	orders []*clearOrder
	// rounds has each scope's last known round, and begun the scopes whose round has changed since the last Update.
	rounds map[*entity]uint32
	begun  []*entity
}

type clearOrder struct {
	scope string
	call  *Call
	// given is nil until the frame commits.
	given *ownership.Clearing
	by    time.Duration
}

// Clear despawns all that is in a scope and in those inside it, whoever holds it,
// as for a rematch. Only the host may. What only [Peer.Confirm] can despawn is left.
// Each peer loses it all in one Update, and gets
// Cleared. The scopes lose their own components, and one participant of each gets Opened again.
//
// The order leaves when the frame commits, and the call ends in the Update that
// brings Cleared. Like any seizure, it voids a frame that was writing to what it took.
func (p *Peer) Clear(scope string) *Call {
	switch err := cmp.Or(p.usable(), checkScope(scope)); {
	case err != nil:
		return ended(err)
	case scope == "":
		return ended(fmt.Errorf("clear: %w: the root cannot be cleared; play the match in a scope", ErrInvalid))
	case p.Host() != p.Domain():
		return ended(fmt.Errorf("clear %q: %w: only the host may", scope, ErrDenied))
	}
	c, order := &p.world.scopes.clearings, &clearOrder{scope: scope, call: &Call{}}
	c.orders = append(c.orders, order)
	p.frame.onUndo(func() { order.end(fmt.Errorf("withdrawn: %w", p.frame.cause)) })
	return order.call
}

func (o *clearOrder) end(err error) { *o.call = *ended(err) }

// giveOrders follows a commit.
func (p *Peer) giveOrders(now time.Duration) {
	for _, order := range p.world.scopes.orders {
		if order.given != nil || order.call.Done() {
			continue
		}
		order.given, order.by = p.node.Clear(order.scope), now+clearPatience
		if order.given == nil {
			order.end(fmt.Errorf("clear %q: %w: the host is changing, or has too many orders waiting", order.scope, ErrBusy))
		}
	}
}

// endOrders ends the orders whose outcome is known, or overdue.
func (p *Peer) endOrders(now time.Duration) {
	c := &p.world.scopes.clearings
	c.orders = slices.DeleteFunc(c.orders, func(order *clearOrder) bool {
		switch {
		case order.given == nil:
		case p.node.Cleared(order.given):
			order.end(nil)
		case now > order.by || p.Host() != p.Domain() || p.usable() != nil:
			order.end(fmt.Errorf("clear %q: %w: the room did not confirm this peer as its host", order.scope, ErrUnknownOutcome))
		}
		return order.call.Done()
	})
}

// file notes a change of a scope's round. It goes before the entity's epoch is brought up to date.
func (c *clearings) file(e *entity) {
	if e.traits().Kind != ScopeKind {
		return
	}
	if e.dead || e.cell(ownership.IsScope) == nil {
		delete(c.rounds, e)
		return
	}
	round, _ := roundCell.of(e)
	// The round must be a term that is new to the entity. A supervisor can write the cell, but only a host can seize.
	if before, known := c.rounds[e]; known && round != before && round > e.epoch.Term.Number {
		c.begun = append(c.begun, e)
	}
	if c.rounds == nil {
		c.rounds = map[*entity]uint32{}
	}
	c.rounds[e] = round
}

// announceCleared emits Cleared, and despawns what this peer had spawned there too late for the host to know of.
func (p *Peer) announceCleared() {
	w := &p.world
	begun := w.scopes.begun
	w.scopes.begun = nil
	for _, scope := range begun {
		if scope.dead || w.scopes.rounds[scope] > scope.epoch.Term.Number {
			continue
		}
		path := w.scopeOf(scope)
		var late []*entity
		for e := range w.all {
			mine := !e.local && e.id.Domain() == p.Domain() && (e.held || e.policy == lww.Shared)
			if mine && e.traits().Kind != ScopeKind && w.scopeOf(e) == path {
				late = append(late, e)
			}
		}
		for _, e := range late {
			if e.dead || p.Despawn(e.id) == nil {
				w.bury(e)
				p.announce(Event{Kind: Despawned, Entity: e.id}, e.detail)
			}
		}
		if scope.detail != ownership.Unseen || p.Host() == p.Domain() {
			p.emit(Event{Kind: Cleared, Scope: path, Entity: scope.id})
		}
	}
}
