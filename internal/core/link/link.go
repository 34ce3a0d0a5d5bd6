// Package link turns one lossy datagram channel into messages: batched into
// shared packets, acknowledged, resent where they must arrive, and sent in order
// of priority under a byte budget. Reliable messages arrive once, in any order,
// so a lost one never holds up the rest.
package link

import (
	"bytes"
	"math"
	"time"
)

// The limits on a link.
const (
	// MTU is the largest packet. With SCTP's and DTLS's headers it fits in IPv6's minimum.
	MTU = 1150
	// MaxUnreliable is the largest message that can be sent unreliably, since it must fit one packet.
	MaxUnreliable = MTU - headerSize - frameOverhead
	// MaxMessage is the largest reliable message.
	MaxMessage = 32 << 20

	// maxHold is how long an acknowledgement or a keep-alive waits for a budget that is spent.
	maxHold = 150 * time.Millisecond

	maxQueued          = 8 << 20  // reliable bytes waiting in one lane, besides one message of any size
	maxQueuedLoose     = 96 << 10 // unreliable bytes waiting in one lane
	maxReassembling    = MaxMessage + maxQueued
	maxPartialMessages = 256
)

// Never is the deadline of a link that has nothing to do.
const Never = time.Duration(math.MaxInt64)

// Lane is a class of traffic. Urgent always goes first. The others share what
// is left by accumulating priority, so that none starves.
type Lane uint8

// The lanes.
const (
	Urgent Lane = iota
	Normal
	Fresh
	Background
	Bulk
	laneCount
)

// Delivery says how to send a message.
type Delivery struct {
	Lane     Lane
	Reliable bool
	// Patience is how long the message may wait for others to share its packet.
	Patience time.Duration
}

// Conn is one end of a link.
type Conn struct {
	lanes [laneCount]lane
	// due is when the least patient waiting message must leave.
	due time.Duration

	out    outbound
	in     inbound
	path   path
	width  width
	budget budget
	uplink *Uplink
	// sentAt is when the last packet left.
	sentAt time.Duration

	// overhead is what the carrier adds to each packet.
	overhead int
	openedAt time.Duration
}

// New returns a link that draws on uplink, which a peer's links share.
// Each packet costs the budgets its own bytes and overhead more.
func New(now time.Duration, uplink *Uplink, overhead int) *Conn {
	return &Conn{
		due:      Never,
		out:      newOutbound(),
		in:       inbound{ackDue: Never},
		budget:   newBudget(now, 0, linkFloors),
		uplink:   uplink,
		sentAt:   now - maxSpacing,
		overhead: overhead,
		openedAt: now,
	}
}

// Queue adds a message, and reports false if its lane is full. A reliable
// message is not copied, so the caller must not change it afterwards.
func (c *Conn) Queue(now time.Duration, msg []byte, d Delivery) bool {
	if !d.Reliable && c.width.narrow() && len(msg) > fragmentSize && len(msg) <= MaxUnreliable {
		// Only a reliable message can be cut to fit. Like any unreliable one, it is dropped rather than build a backlog.
		if c.lanes[d.Lane].size() > maxQueuedLoose-len(msg) {
			return true
		}
		msg, d.Reliable = bytes.Clone(msg), true
	}
	if !c.lanes[d.Lane].push(now, msg, d) {
		return false
	}
	c.due = min(c.due, now+d.Patience)
	if c.Waiting() >= MTU {
		c.due = min(c.due, now)
	}
	return true
}

// Wake asks for a packet at the given time, even an empty one. It may leave a little later if the budget is spent.
func (c *Conn) Wake(at time.Duration) { c.in.ackDue = min(c.in.ackDue, at) }

// Hurry has the next Flush send a packet, whatever the budget.
func (c *Conn) Hurry(now time.Duration) { c.Wake(now - maxHold) }

// Queued returns the bytes waiting in a lane.
func (c *Conn) Queued(l Lane) int { return c.lanes[l].size() }

// Mark is a place in a lane's queue of reliable messages.
type Mark struct {
	lane *lane
	at   int64
}

// Mark returns the end of a lane's queue.
func (c *Conn) Mark(l Lane) Mark { return Mark{&c.lanes[l], c.lanes[l].pushed} }

// Waiting reports whether some of what was queued before the mark has yet to be sent at all.
func (m Mark) Waiting() bool {
	return m.lane != nil && m.lane.pushed-int64(m.lane.reliableBytes) < m.at
}

// Receiving returns the bytes of messages that have partly arrived.
func (c *Conn) Receiving() int { return c.in.partialBytes }

// Unacknowledged returns the bytes of reliable messages that are waiting or in flight.
func (c *Conn) Unacknowledged() int {
	bytes := c.out.unacked
	for i := range c.lanes {
		bytes += c.lanes[i].reliableBytes
	}
	return bytes
}

// Settled reports whether every reliable message has been acknowledged.
func (c *Conn) Settled() bool { return c.Unacknowledged() == 0 }

// AckedAt returns when a packet was last acknowledged for the first time, which shows that both directions work.
func (c *Conn) AckedAt() time.Duration { return c.out.ackedAt }

// Deadline returns when Flush should next be called.
func (c *Conn) Deadline() time.Duration {
	return min(c.WakeTime(c.in.ackDue), c.sendTime(), c.out.lossTime(&c.path))
}

// Due returns since when the link has had something to send. Flushing links in
// that order shares a spent uplink fairly.
func (c *Conn) Due() time.Duration { return min(c.due, c.in.ackDue) }

// readyAt is when the budgets allow the next packet. One that would not be full also keeps the uplink's spacing.
func (c *Conn) readyAt() time.Duration {
	at := max(c.budget.readyAt, c.uplink.budget.readyAt)
	if c.uplink.spacing > 0 && c.Waiting() < fragmentSize {
		return max(at, c.sentAt+c.uplink.spacing)
	}
	return at
}

// WakeTime returns when a packet that is asked for at a time will leave, even if it is empty.
// On a thin uplink such packets would crowd out all others, so they wait for the budget for a while.
func (c *Conn) WakeTime(at time.Duration) time.Duration {
	return at + min(max(c.readyAt(), at)-at, maxHold)
}

// sendTime is when waiting messages can leave.
func (c *Conn) sendTime() time.Duration {
	if c.due == Never || c.lanes[Urgent].ready(c.out.open()) {
		return c.due
	}
	for l := Normal; l < laneCount; l++ {
		if c.lanes[l].ready(c.out.open()) {
			return max(c.due, c.readyAt())
		}
	}
	return Never // The window is shut, and an acknowledgement will open it.
}

// Waiting returns the bytes in all the lanes.
func (c *Conn) Waiting() (bytes int) {
	for i := range c.lanes {
		bytes += c.lanes[i].size()
	}
	return bytes
}
