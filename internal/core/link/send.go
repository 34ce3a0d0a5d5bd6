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
	if min(c.in.ackDue, c.sendTime()) > now {
		return nil
	}
	w := c.in.header(now, c.out.seq).append(buf[:0])
	if msg := rider(); len(msg) > 0 {
		w = (&frame{payload: msg}).append(w)
	}

	var pieces []*piece
	w = c.fill(now, w, Urgent, &pieces)
	if max(c.budget.readyAt, c.uplink.readyAt) <= now {
		for _, l := range c.byCredit() {
			before := len(w)
			if w = c.fill(now, w, l, &pieces); len(w)-before > MTU/4 || !c.lanes[l].ready(c.out.open()) {
				c.lanes[l].credit = 0
			} else {
				c.lanes[l].credit += laneWeights[l]
			}
		}
	}
	if c.Waiting() == 0 && !c.anyLost() {
		c.due = Never
	}

	c.out.sent(now, pieces)
	c.budget.spend(now, len(w)+Overhead)
	c.uplink.spend(now, len(w)+Overhead)
	return w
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
func (c *Conn) fill(now time.Duration, w wire.Writer, which Lane, pieces *[]*piece) wire.Writer {
	l := &c.lanes[which]
	for l.lost.len() > 0 {
		p := *l.lost.front()
		if !p.acked {
			if !fits(w, len(p.payload)) {
				break
			}
			w, *pieces = p.append(w), append(*pieces, p)
		}
		l.lost.skip(1)
	}
	empty := len(w)
	if !l.crowdedOut {
		w = l.fillLoose(now, w)
	}
	loose := len(w) - empty
	for l.reliable.len() > 0 && c.out.open() && fits(w, l.nextSize()) {
		p := c.out.track(l.nextFrame(&c.out.messages), which)
		w, *pieces = p.append(w), append(*pieces, p)
	}
	if len(w) > empty {
		l.crowdedOut = len(w)-empty == loose && l.reliable.len() > 0
	}
	return l.fillLoose(now, w)
}

func fits(packet wire.Writer, size int) bool { return len(packet)+frameOverhead+size <= MTU }

func (l *lane) fillLoose(now time.Duration, w wire.Writer) wire.Writer {
	for l.loose.len() > 0 {
		if m := l.loose.front(); m.expires >= now {
			if !fits(w, m.size) {
				break
			}
			w = (&frame{payload: l.looseBytes.all()[:m.size]}).append(w)
		}
		l.popLoose()
	}
	return w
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
	if l.cut++; l.cut == f.count {
		l.cut = 0
		l.reliable.skip(1)
	}
	return f
}
