package peer

import (
	"fmt"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Method is a message of type T to whoever holds an entity, with a reply of type
// R. It follows the lease if that moves, and is handled once. If the holder is
// lost with it in hand, the call fails with ErrUnknownOutcome. A shared entity's go to its supervisor.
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
	return Reply[R]{p.call(&ownership.Call{Kind: ownership.ToHolder, Entity: e.key, Name: m.name, Data: data, Lane: mesh.Normal})}
}

// Handle runs f on each of these messages that the last Update brought. The sender
// gets f's reply when the frame commits. If f fails, its writes are undone and the sender is refused.
func (m Method[T, R]) Handle(p *Peer, f func(msg *Message, v T) (R, error)) {
	p.received(m.name, true, func(msg *Message) bool {
		if msg.handled {
			return true
		}
		err := p.attempt(func() error {
			v, ok := decode[T](msg.Data, false, nil)
			if !ok {
				return fmt.Errorf("the holder wants a %T", v)
			}
			reply, err := f(msg, v)
			if err == nil && !msg.handled {
				msg.reply, err = payload(p, m.name, reply, MaxValue)
			}
			return err
		})
		if msg.handled = true; err != nil {
			msg.Refuse(err.Error())
		}
		return true
	})
}
