package peer

import (
	"fmt"

	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Method is a message of type T to whoever holds an entity, with a reply of type
// R. It follows the lease if that moves, and is handled once, in its sender's order.
// If the holder is lost with it in hand, the call fails with ErrUnknownOutcome.
// A shared entity's go to its supervisor.
type Method[T, R any] struct{ name string }

// NewMethod declares a method. Its name follows the rules for a component's.
func NewMethod[T, R any](name string) Method[T, R] { return Method[T, R]{name} }

// Reply is a call that ends in a value.
type Reply[R any] struct{ *Call }

// Value returns the holder's reply, once the call has succeeded.
func (r Reply[R]) Value() (v R) {
	if r.Done() {
		v, _ = decode[R](r.reply, false, nil)
	}
	return v
}

// Send sends v to an entity's holder, which may be this peer, when the frame commits.
func (m Method[T, R]) Send(p *Peer, id Entity, v T) Reply[R] {
	e, err := p.addressed(id)
	if err != nil {
		return Reply[R]{ended(err)}
	}
	data, err := payload(p, m.name, v, MaxValue)
	if err != nil {
		return Reply[R]{ended(err)}
	}
	return Reply[R]{p.call(&delivery.Message{Kind: delivery.ToHolder, Entity: e.key, Name: m.name, Data: data, Lane: mesh.Normal})}
}

// Handle runs f on each of these messages that the last Update brought, each time as if under
// [Peer.Atomically]. The sender gets f's reply once it has f's writes. If f fails, they are undone
// and the sender is refused. Call Handle in every frame: a message that no handler takes is refused too.
//
// f does not run on an entity that the frame has despawned or handed over. That call follows the lease, or ends with ErrNoEntity.
func (m Method[T, R]) Handle(p *Peer, f func(msg *Message, v T) (R, error)) {
	p.received(m.name, true, func(msg *Message) bool {
		switch {
		case msg.settled || msg.running:
		case !p.answersFor(msg.Entity):
			msg.settle(delivery.Reply{Outcome: delivery.Moved})
		default:
			p.runHandler(msg, func() ([]byte, error) { return m.answer(p, msg, f) })
		}
		return true
	})
}

// answer runs a handler, and encodes its reply. An empty Raw is no reply.
func (m Method[T, R]) answer(p *Peer, msg *Message, f func(*Message, T) (R, error)) ([]byte, error) {
	v, ok := decode[T](msg.Data, false, nil)
	if !ok {
		return nil, fmt.Errorf("the holder wants a %T", v)
	}
	reply, err := f(msg, v)
	if raw, isRaw := any(reply).(Raw); err != nil || isRaw && len(raw) == 0 {
		return nil, err
	}
	return payload(p, m.name, reply, MaxValue)
}

// answersFor reports whether an entity is still this peer's to handle calls on.
func (p *Peer) answersFor(id Entity) bool {
	e := p.world.byID[id]
	return e != nil && (e.held || e.policy == lww.Shared) && !p.handedOver(e)
}

// runHandler settles a message so that its reply says what became of the handler's writes.
func (p *Peer) runHandler(msg *Message, handler func() ([]byte, error)) {
	msg.running = true
	defer func() {
		msg.running = false
		if !msg.settled {
			msg.Refuse("the handler panicked")
		}
	}()
	var reply []byte
	groups := len(p.frame.groups)
	err := p.Atomically(func() (err error) {
		reply, err = handler()
		if msg.settled {
			return ErrDenied
		}
		return err
	})
	switch {
	case msg.settled:
	case err != nil:
		msg.Refuse(err.Error())
	default:
		msg.settle(delivery.Reply{Outcome: delivery.Handled, Data: reply})
		// Inside another attempt its writes are part of that one's group, and are undone if that fails.
		msg.wrote = len(p.frame.groups) > groups || p.frame.attempts > 0
		p.frame.onUndo(func() { msg.overturn(p.frame.cause.Error()) })
	}
}
