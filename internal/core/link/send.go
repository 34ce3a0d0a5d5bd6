package link

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

// Flush builds the next packet that is due, in buf, and returns nil when there
// is none. A rider is an unreliable message that must leave in this very packet,
// such as a timestamp; Flush calls it only when it builds one.
func (c *Conn) Flush(now time.Duration, buf []byte, rider func() []byte) []byte {
	c.declareLosses(now)
	if min(c.WakeTime(c.in.ackDue), c.sendTime()) > now {
		return nil
	}
	p := packet{Writer: c.in.header(now, c.out.seq).append(buf[:0]), limit: c.width.limit(now)}
	if msg := rider(); len(msg) > 0 {
		p.Writer = (&frame{payload: msg}).append(p.Writer)
	}

	c.fill(now, &p, Urgent)
	// A packet that is leaving anyway has paid for its headers, so it may take more on credit.
	if c.readyAt() <= now+maxHold {
		for _, which := range c.byCredit() {
			l, before := &c.lanes[which], len(p.Writer)
			c.fill(now, &p, which)
			if len(p.Writer)-before > MTU/4 || !l.ready(c.out.open()) {
				l.credit = 0
			} else {
				l.credit += laneWeights[which]
			}
		}
	}
	if c.Waiting() == 0 && !c.anyLost() {
		c.due = Never
	} else {
		c.due = max(c.due, now)
	}

	onTrial := c.pad(now, &p)
	size := len(p.Writer)
	c.out.sent(flight{at: now, size: size, pieces: p.pieces, onTrial: onTrial})
	c.width.sent(now, size)
	c.budget.spend(now, size+c.overhead)
	c.sentAt = now
	c.uplink.budget.spend(now, size+c.overhead)
	return p.Writer
}

// packet is one being built.
type packet struct {
	wire.Writer
	limit  int
	pieces []*piece
}

func (p *packet) fits(size int) bool { return len(p.Writer)+frameOverhead+size <= p.limit }

func (p *packet) add(reliable *piece) {
	p.Writer = reliable.append(p.Writer)
	p.pieces = append(p.pieces, reliable)
}

// byCredit orders the lanes below Urgent by what they have accumulated.
func (c *Conn) byCredit() (order [laneCount - 1]Lane) {
	rank := func(l Lane) int { return c.lanes[l].credit + laneWeights[l] }
	for i := range order {
		order[i] = Normal + Lane(i)
		for j := i; j > 0 && rank(order[j]) > rank(order[j-1]); j-- {
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
	return order
}

func (c *Conn) anyLost() bool {
	for i := range c.lanes {
		if c.lanes[i].lost.len() > 0 {
			return true
		}
	}
	return false
}

// fill moves what fits from one lane into the packet. Unreliable messages go
// before new reliable ones, unless they crowded those out of the last packet.
func (c *Conn) fill(now time.Duration, p *packet, which Lane) {
	l := &c.lanes[which]
	for l.lost.len() > 0 {
		lost := *l.lost.front()
		if !lost.acked {
			if !p.fits(len(lost.payload)) {
				break
			}
			p.add(lost)
		}
		l.lost.skip(1)
	}
	empty := len(p.Writer)
	if !l.crowdedOut {
		l.fillLoose(now, p)
	}
	loose := len(p.Writer) - empty
	for l.reliable.len() > 0 && c.out.open() && p.fits(l.nextSize()) {
		p.add(c.out.track(l.nextFrame(&c.out.messages), which))
	}
	if len(p.Writer) > empty {
		l.crowdedOut = len(p.Writer)-empty == loose && l.reliable.len() > 0
	}
	l.fillLoose(now, p)
}

// fillLoose adds unreliable messages. It drops those that are stale, or were queued before the path proved too narrow for them.
func (l *lane) fillLoose(now time.Duration, p *packet) {
	for l.loose.len() > 0 {
		if m := l.loose.front(); m.expires >= now && headerSize+frameOverhead+m.size <= p.limit {
			if !p.fits(m.size) {
				break
			}
			p.Writer = (&frame{payload: l.looseBytes.all()[:m.size]}).append(p.Writer)
		}
		l.popLoose()
	}
}

func (l *lane) nextSize() int {
	return min(len(*l.reliable.front())-l.cut*fragmentSize, fragmentSize)
}

// nextFrame takes the next reliable message, or the next fragment of it.
func (l *lane) nextFrame(messages *uint16) frame {
	msg, size := *l.reliable.front(), l.nextSize()
	l.reliableBytes -= size
	if len(msg) <= fragmentSize {
		l.reliable.skip(1)
		return frame{kind: wholeFrame, payload: msg}
	}
	if l.cut == 0 {
		*messages++
		l.number = *messages
	}
	f := frame{
		kind: fragmentFrame, number: l.number, index: l.cut, count: (len(msg) + fragmentSize - 1) / fragmentSize,
		payload: msg[l.cut*fragmentSize:][:size],
	}
	l.cut++
	if l.cut == f.count {
		l.cut = 0
		l.reliable.skip(1)
	}
	return f
}
