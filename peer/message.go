package peer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Message has come over a [Channel], or by a [Method] to an entity that this
// peer holds. Unless refused, it is acknowledged by the next Update, whether or not the game has looked at it.
type Message struct {
	// Channel is the name of the channel or the method.
	Channel string
	From    Domain
	// Entity is zero unless it was sent to one.
	Entity Entity
	// Tick is when it was sent, or the tick that it was sent for.
	Tick Tick
	Data Raw

	call    *ownership.Call
	outcome ownership.Outcome
	reply   []byte
	// handled means that the answer is settled, and goes with the next commit.
	handled bool
}

// Refuse makes the sender's call fail with ErrDenied and this reason. A broadcast
// or an unreliable message has no call, and is unaffected.
func (m *Message) Refuse(reason string) {
	const maxReason = 1024
	m.outcome, m.reply, m.handled = ownership.Refused, []byte(reason[:min(len(reason), maxReason)]), true
}

// post has what the game says to others, apart from its writes.
type post struct {
	// outgoing has the calls made in this frame, and waiting all that have not ended.
	outgoing []*ownership.Call
	waiting  map[*ownership.Call]*Call
	// unanswered has the messages that this frame was given.
	unanswered []*Message

	// scopes has where the game has asked to be. rescoped means that the room has not been told.
	scopes             ownership.Presence
	rescoped, entering bool
}

// sendPost follows a commit, so that an acknowledgement never outruns the writes that it stands for.
func (p *Peer) sendPost(now time.Duration) {
	s, leases := &p.post, p.node.Leases
	s.unanswered = slices.DeleteFunc(s.unanswered, func(m *Message) bool {
		if m.handled {
			leases.Answer(now, m.call, m.outcome, m.reply)
		}
		return m.handled
	})
	if s.rescoped {
		leases.SetScopes(now, s.scopes.Scope, s.scopes.Subscribed)
		for e := range p.world.all {
			if !e.local && e.cell(ownership.InScope) != nil {
				p.world.again = append(p.world.again, e.key)
			}
		}
	}
	for _, c := range s.outgoing {
		leases.Call(now, c)
	}
	s.outgoing, s.rescoped = nil, false
}

// voidAnswers refuses the messages to an entity whose writes did not stand. Zero means every entity.
func (s *post) voidAnswers(id Entity) {
	for _, m := range s.unanswered {
		if m.Entity != 0 && (id == 0 || m.Entity == id) && m.outcome == ownership.Handled {
			m.Refuse("the holder lost its lease, and what it did was voided")
		}
	}
}

// speaker returns the domain of a member whose messages the game may be given:
// one that it has been told of, or one that has gone since it spoke.
func (p *Peer) speaker(id mesh.ID) (Domain, bool) {
	if d, ok := p.room.domains[id]; ok {
		return d, true
	}
	seat := p.room.charter.Seat(id)
	gone := seat != nil && seat.Standing != charter.Kicked && (p.node.Departed(id) || !p.node.Reachable(id))
	return p.domainOf(id, Nobody), gone
}

func (p *Peer) collectPost(now time.Duration) {
	s, leases := &p.post, p.node.Leases
	p.node.TakeNotes(now, p.Tick(), func(n *node.Note) bool {
		from, known := p.speaker(n.From)
		if known {
			p.emit(Event{Kind: Received, Domain: from, Message: &Message{Channel: n.Channel, From: from, Tick: n.Tick, Data: p.fromWire(n.Data)}})
		}
		return known
	})
	for _, c := range leases.TakeCalls(now, p.Tick(), false) {
		m := &Message{Channel: c.Name, From: p.domainOf(c.Peer, Nobody), Tick: c.Tick, Data: p.fromWire(c.Data), call: c}
		if e := p.world.byKey(c.Entity); e != nil {
			m.Entity = e.id
		} else if c.Kind != ownership.ToPeer {
			leases.Answer(now, c, ownership.NoEntity, nil)
			continue
		}
		s.unanswered = append(s.unanswered, m)
		p.emit(Event{Kind: Received, Domain: m.From, Entity: m.Entity, Message: m})
	}
	for _, result := range leases.TakeResults(p.Tick()) {
		if c := s.waiting[result.Call]; c != nil {
			if c.done, c.err = true, failure(result); c.err == nil {
				c.reply = p.fromWire(result.Data)
			}
			delete(s.waiting, result.Call)
		}
	}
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
