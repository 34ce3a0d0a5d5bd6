package peer

import (
	"fmt"
	"iter"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/mesh"
)

// Channel carries messages of type T beside the world, for match set-up, chat or
// input. By default each arrives once, in its sender's order whether it was sent to one or to all,
// and after the writes that its sender had made or seen. A [Missed] event tells of any that never will.
type Channel[T any] struct{ channel }

type channel struct {
	name string
	promise
	priority int
	timed    bool
	at       Tick
}

// ChannelOption says how a channel's messages travel.
type ChannelOption interface{ tune(*channel) }

var (
	// Unreliable messages leave at once, are never resent, and are at most 1,000 bytes.
	Unreliable ChannelOption = promise{loose: true}
	// LatestOnly messages replace their sender's earlier ones, so an old one never
	// follows a newer. They leave at once, and are at most 1,000 bytes.
	LatestOnly ChannelOption = promise{loose: true, latest: true}
)

// promise is how a channel delivers. A loose one's messages are not acknowledged.
type promise struct{ loose, latest bool }

func (d promise) tune(c *channel) { c.promise = d }

// Priority decides what goes first on a busy link: above zero, ahead of streams;
// below zero, behind them. Nothing starves. A reliable broadcast goes with its frame's transaction regardless.
func Priority(n int) ChannelOption { return priority(n) }

type priority int

func (n priority) tune(c *channel) { c.priority = int(n) }

// NewChannel declares a channel. Its name follows the rules for a component's.
func NewChannel[T any](name string, opts ...ChannelOption) Channel[T] {
	c := channel{name: name}
	for _, opt := range opts {
		opt.tune(&c)
	}
	return Channel[T]{c}
}

// At returns the channel with its messages held until the receiver's first Update at or after a tick, up to a minute ahead.
func (c Channel[T]) At(tick Tick) Channel[T] {
	c.timed, c.at = true, tick
	return c
}

func (c channel) lane() mesh.Lane {
	switch {
	case c.priority < 0:
		return mesh.Background
	case c.priority == 0 && c.loose:
		return mesh.Fresh
	}
	return mesh.Normal
}

func (c Channel[T]) note(p *Peer, v T) (delivery.Note, error) {
	n, limit := delivery.Note{Channel: c.name, Tick: p.Tick(), Timed: c.timed, Latest: c.latest}, MaxValue
	if c.timed {
		n.Tick = c.at
	}
	if p.usable() == nil && n.Tick > p.Tick()+clock.TickAt(delivery.MaxHold, p.TickRate()) {
		return n, fmt.Errorf("message on %q: %w: tick %d is over a minute ahead", c.name, ErrInvalid, n.Tick)
	}
	if c.loose {
		limit = delivery.MaxNote
	}
	var err error
	n.Data, err = payload(p, c.name, v, limit)
	return n, err
}

// Send sends v to one member. On a reliable channel the call ends when that
// member's game has had it; on the others it ends at once.
func (c Channel[T]) Send(p *Peer, to Domain, v T) *Call {
	id, err := p.member(to)
	if err != nil {
		return ended(err)
	}
	n, err := c.note(p, v)
	if err != nil {
		return ended(err)
	}
	if !c.loose {
		return p.call(&delivery.Message{Kind: delivery.ToPeer, Peer: id, Name: c.name, Tick: n.Tick, Timed: n.Timed, Data: n.Data, Lane: c.lane()})
	}
	p.sendNote(id, n, c.lane())
	return ended(nil)
}

// Broadcast sends v to every other member. On a reliable channel it is part of
// the frame's transaction, and so arrives together with the frame's writes.
func (c Channel[T]) Broadcast(p *Peer, v T) error {
	n, err := c.note(p, v)
	if err != nil {
		return err
	}
	if c.loose {
		p.sendNote(0, n, c.lane())
		return nil
	}
	if err := p.frame.spend(nil, opSize+len(n.Data)); err != nil {
		return err
	}
	p.say(&delivery.Message{Kind: delivery.ToAll, Name: c.name, Tick: n.Tick, Timed: n.Timed, Data: n.Data})
	return nil
}

func (p *Peer) sendNote(to mesh.ID, n delivery.Note, lane mesh.Lane) {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	p.node.SendNote(now, to, n, lane)
}

// Receive yields the messages that the last Update brought, with their senders. One that is not a T is refused.
func (c Channel[T]) Receive(p *Peer) iter.Seq2[Domain, T] {
	return func(yield func(Domain, T) bool) {
		p.received(c.name, false, func(m *Message) bool {
			v, ok := decode[T](m.Data, false, nil)
			if !ok {
				m.Refuse("the receiver wants another type")
			}
			m.settled = true
			return !ok || yield(m.From, v)
		})
	}
}
