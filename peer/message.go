package peer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
)

// Message has come over a [Channel], or by a [Method] to an entity that this peer holds.
// The next Update acknowledges a channel's unless it was refused, and refuses a method's unless it was handled.
type Message struct {
	// Channel is the name of the channel or the method.
	Channel string
	From    Domain
	// Entity is zero unless it was sent to one.
	Entity Entity
	// Tick is when it was sent, or the tick that it was sent for.
	Tick Tick
	Data Raw

	call  *delivery.Message
	reply delivery.Reply
	// settled means that reply is final, and goes with the next commit.
	settled bool
	// running means that its handler has yet to return, and wrote that the handler changed the world.
	running, wrote bool
}

// Refuse makes the sender's call fail with ErrDenied and this reason. Inside a handler it also undoes
// the handler's writes. A broadcast or an unreliable message has no call, and is unaffected.
func (m *Message) Refuse(reason string) {
	const maxReason = 1024
	if !m.wrote { // Or the sender would be told that nothing happened.
		m.settle(delivery.Reply{Outcome: delivery.Refused, Data: []byte(reason[:min(len(reason), maxReason)])})
	}
}

func (m *Message) settle(reply delivery.Reply) { m.reply, m.settled = reply, true }

// overturn refuses a message whose handler's writes did not stand after all.
func (m *Message) overturn(reason string) {
	if m.settled && m.reply.Outcome == delivery.Handled {
		m.wrote = false
		m.Refuse(reason)
	}
}

// post has what the game says to others, apart from its writes.
type post struct {
	// said has this frame's reliable messages in order, and waiting has all the calls that have not ended.
	said    []*delivery.Message
	waiting map[*delivery.Message]*Call
	// unanswered has the calls that this frame was given.
	unanswered []*Message
	// committed is the place of the last frame in this peer's log.
	committed uint64
	successes successes
}

// settleAnswers ends the frame for the calls that the game has left alone.
func (p *Peer) settleAnswers() {
	if p.early > 0 {
		return // The game has yet to see what came during Join.
	}
	for _, m := range p.post.unanswered {
		switch {
		case m.settled:
		case m.Entity == 0:
			m.settle(delivery.Reply{Outcome: delivery.Handled})
		case m.running || !p.answersFor(m.Entity):
			m.settle(delivery.Reply{Outcome: delivery.Moved})
		default:
			m.Refuse(fmt.Sprintf("the holder has no handler for %q", m.Channel))
		}
	}
}

// sendPost follows a commit, so that each answer and each call is seen after the frame's writes.
func (p *Peer) sendPost(now time.Duration) {
	s := &p.post
	s.unanswered = slices.DeleteFunc(s.unanswered, func(m *Message) bool {
		if m.wrote {
			m.reply.Seq = s.committed
		}
		if m.settled {
			p.node.Answer(now, m.call, m.reply)
		}
		return m.settled
	})
	s.said = nil
	p.node.SendCalls(now)
}

const lostLease = "the holder lost its lease, and what it did was voided"

// voidPost follows a commit of which nothing stands. What the frame said may rest on its writes, so that goes too.
func (p *Peer) voidPost(why error) {
	for _, m := range p.post.unanswered {
		if m.Entity != 0 {
			m.overturn(lostLease)
		}
	}
	if n := p.post.withdraw(0, why); n > 0 {
		p.emitLater(Event{Kind: Missed, Domain: p.Domain(), Reason: fmt.Sprintf("%s: their frame was voided", messages(uint64(n)))})
	}
}

// voidAnswers refuses the calls to an entity whose streamed writes did not stand. One whose handler's own writes did is left alone.
func (s *post) voidAnswers(id Entity) {
	for _, m := range s.unanswered {
		if m.Entity == id && !m.wrote {
			m.overturn(lostLease)
		}
	}
}

func messages(n uint64) string {
	if n == 1 {
		return "1 message"
	}
	return fmt.Sprintf("%d messages", n)
}

// collectPost gives the game what has come. The world must have been refreshed under the same lock.
func (p *Peer) collectPost(now time.Duration) {
	post := p.node.TakePost(now, p.Tick())
	for _, gap := range post.Gaps {
		p.emit(Event{Kind: Missed, Domain: p.domainOf(gap.From, Nobody), Reason: fmt.Sprintf("%s: %s", messages(gap.Count), gap.Cause)})
	}
	for _, n := range post.Notes {
		p.deliver(&Message{Channel: n.Channel, From: p.domainOf(n.From, Nobody), Tick: n.Tick, Data: p.fromWire(n.Data)})
	}
	for _, in := range post.Messages {
		m := &Message{Channel: in.Name, From: p.domainOf(in.Peer, Nobody), Tick: in.Tick, Data: p.fromWire(in.Data), call: in}
		if in.Kind == delivery.ToHolder {
			e := p.world.byKey(in.Entity)
			if e == nil {
				p.node.Answer(now, in, delivery.Reply{Outcome: delivery.NoEntity})
				continue
			}
			m.Entity = e.id
		}
		if in.Kind != delivery.ToAll {
			p.post.unanswered = append(p.post.unanswered, m)
		}
		p.deliver(m)
	}
	for _, result := range post.Results {
		p.endCall(now, result)
	}
	for _, token := range post.Voided {
		p.voidCall(token)
	}
}

func (p *Peer) deliver(m *Message) {
	p.emit(Event{Kind: Received, Domain: m.From, Entity: m.Entity, Message: m})
}

// payload encodes a message's value for the wire.
func payload[T any](p *Peer, name string, v T, limit int) ([]byte, error) {
	value, err := encode(p, v, false, nil)
	if err = cmp.Or(p.usable(), checkName(name), err); err != nil {
		return nil, err
	}
	if err = checkReferences(value); err != nil {
		return nil, fmt.Errorf("message on %q: %w", name, err)
	}
	if value = slices.Clone(p.toWire(value)); len(value) > limit {
		return nil, fmt.Errorf("message on %q: %w: %d bytes, of at most %d", name, ErrTooLarge, len(value), limit)
	}
	return value, nil
}

// received yields the last Update's messages of one name, to entities or else to this peer.
func (p *Peer) received(name string, toEntity bool, f func(*Message) bool) {
	for i := range p.events {
		if m := p.events[i].Message; m != nil && m.Channel == name && (m.Entity != 0) == toEntity && !f(m) {
			return
		}
	}
}
