package stream

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A message is closed at this size, so that two fill a packet, and one fits the narrowest path.
	messageSize = 530
	// slowFlag marks a message of a slow round, in its hop count.
	slowFlag = 0x80
	// Acknowledgements are asked for at least this often.
	maxAckInterval = 250 * time.Millisecond
)

// How a stream message leaves its writer, and how it is relayed.
var (
	fastSend  = mesh.Delivery{Lane: mesh.Fresh}
	fastRelay = mesh.Delivery{Lane: mesh.Fresh, Patience: 20 * time.Millisecond}
	slowRelay = mesh.Delivery{Lane: mesh.Background, Patience: 50 * time.Millisecond}
)

// round is what all of one round's messages share.
type round struct {
	mesh *mesh.Mesh
	now  time.Duration
	tick uint16
	// shown is the domain by which others know the writer, base the first id in the one where it mints, and others how many can hear it.
	shown  lww.Domain
	base   lww.Entity
	others int
	// serial counts the writer's numbered messages, and broadcasts those to everyone.
	serial     uint16
	broadcasts byte
}

// channel packs one audience's values into messages.
type channel struct {
	// to is zero for everyone.
	to      mesh.ID
	slow    bool
	encoder encoder
	buffer  []byte

	// open is set from a round's first value to its end.
	open, numbered bool
	usedAt         time.Duration
	// quantised counts such values in this round, and unasked those since acknowledgements were asked for, at askedAt.
	quantised, unasked int
	askedAt            time.Duration
}

func (c *channel) audience(r *round) int {
	if c.to != 0 {
		return 1
	}
	return r.others
}

// add appends a value, and returns the bytes that it took.
func (c *channel) add(r *round, s *sample) int {
	e := &c.encoder
	if !c.open {
		// Differences save a few bytes on each value, and cost an acknowledgement from each listener.
		c.numbered = !c.slow && c.quantised >= 4+2*c.audience(r)
		c.open, c.quantised, c.usedAt = true, 0, r.now
		e.review(r.now)
	}
	if e.count > 0 && (e.size()+len(s.template)+4*len(s.numbers) > messageSize || e.count == maxSamples) {
		c.dispatch(r, false)
	}
	before := e.size()
	if e.count == 0 {
		before = 0
		c.begin(r)
	}
	if len(s.numbers) > 0 {
		c.quantised++
		c.unasked++
	}
	e.add(s)
	return e.size() - before
}

func (c *channel) begin(r *round) {
	w := wire.Writer(c.buffer[:0])
	if c.to != 0 {
		w = w.Byte(byte(wire.Stream))
	} else {
		hops := byte(mesh.MaxHops)
		if c.slow {
			hops |= slowFlag
		}
		r.broadcasts++
		w = w.Byte(byte(wire.StreamAll)).Byte(hops).Uint16(uint16(r.shown)).Byte(r.broadcasts)
	}
	if c.numbered {
		r.serial++
	}
	c.encoder.begin(r.now, w.Uint16(r.tick), r.base, r.tick, c.numbered, r.serial)
}

// close ends a round. The more values go by, the more a fresh baseline is worth, and the sooner acknowledgements are asked for.
func (c *channel) close(r *round) {
	ackNow := c.unasked >= 48+16*c.audience(r) || r.now-c.askedAt >= maxAckInterval
	if ackNow {
		c.unasked, c.askedAt = 0, r.now
	}
	c.dispatch(r, ackNow)
	c.open = false
}

func (c *channel) dispatch(r *round, ackNow bool) {
	c.buffer = c.encoder.finish(ackNow)
	switch {
	case c.to != 0:
		r.mesh.Send(r.now, c.to, c.buffer, fastSend)
	case c.slow:
		r.mesh.Spread(r.now, r.mesh.ID(), 0, c.buffer, slowRelay)
	default:
		r.mesh.Spread(r.now, r.mesh.ID(), 0, c.buffer, fastSend)
	}
}
