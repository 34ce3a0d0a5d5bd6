package link

import (
	"bytes"
	"errors"
	"time"
)

const (
	// These bound how long an acknowledgement waits for a packet to ride on.
	minAckPatience = 35 * time.Millisecond
	maxAckPatience = 70 * time.Millisecond
	// ackEvery keeps the packets awaiting acknowledgement well within its 33.
	ackEvery = 16
)

// ErrOverrun reports a sender that has more fragments under way than a link allows.
var ErrOverrun = errors.New("too many unfinished messages")

// inbound tracks what has arrived.
type inbound struct {
	started  bool
	newest   uint16
	newestAt time.Duration
	bits     uint32
	unacked  int
	ackDue   time.Duration

	// seen has a bit for each reliable id from floor on. All below floor have arrived.
	floor uint16
	seen  [idWindow / 64]uint64

	partial      map[uint16]map[int][]byte
	partialBytes int
}

// Receive takes in a packet, and calls deliver with each message that it
// completes. A message's bytes are valid only during the call. A malformed
// packet delivers nothing.
func (c *Conn) Receive(now time.Duration, packet []byte, deliver func(msg []byte)) error {
	h, frames := readHeader(packet)
	var f frame
	check := frames
	for check.More() {
		f.read(&check)
	}
	if err := check.Err(); err != nil {
		return err
	}
	c.acknowledge(now, h)
	in := &c.in
	repeat := !in.note(now, h.seq)
	for frames.More() {
		f.read(&frames)
		if f.kind == looseFrame {
			if !repeat {
				deliver(f.payload)
			}
			continue
		}
		in.ackDue = min(in.ackDue, now+c.path.ackPatience())
		if f.kind == paddingFrame || !in.first(f.id) {
			continue
		}
		if f.kind == wholeFrame {
			deliver(f.payload)
		} else if err := in.reassemble(&f, deliver); err != nil {
			return err
		}
	}
	return nil
}

// MustAcknowledge reports whether to call Flush before the next Receive. An acknowledgement
// covers only the last 33 packets, so if a longer burst were read first, its start would be sent again.
func (c *Conn) MustAcknowledge() bool { return c.in.unacked >= ackEvery }

// note records a packet number, and reports whether it is new.
func (in *inbound) note(now time.Duration, seq uint16) bool {
	switch ahead := int(int16(seq - in.newest)); {
	case !in.started:
		in.started, in.newest, in.newestAt = true, seq, now
	case ahead > 0:
		in.bits = (in.bits<<1 | 1) << (ahead - 1)
		in.newest, in.newestAt = seq, now
	case ahead == 0 || ahead < -32 || in.bits>>(-ahead-1)&1 != 0:
		return false
	default:
		in.bits |= 1 << (-ahead - 1)
	}
	in.unacked++
	if in.unacked >= ackEvery {
		in.ackDue = min(in.ackDue, now-maxHold)
	}
	return true
}

func (in *inbound) header(now time.Duration, seq uint16) header {
	in.unacked, in.ackDue = 0, Never
	if !in.started {
		return header{seq: seq, delay: noAck}
	}
	delay := min((now - in.newestAt).Milliseconds(), noAck-1)
	return header{seq: seq, ack: in.newest, bits: in.bits, delay: byte(delay), arrived: momentOf(in.newestAt)}
}

// first records a reliable id, and reports whether it is new.
func (in *inbound) first(id uint16) bool {
	slot := func(id uint16) (*uint64, uint64) { return &in.seen[id%idWindow/64], 1 << (id % 64) }
	word, bit := slot(id)
	if id-in.floor >= idWindow || *word&bit != 0 {
		return false
	}
	*word |= bit
	for word, bit = slot(in.floor); *word&bit != 0; word, bit = slot(in.floor) {
		*word &^= bit
		in.floor++
	}
	return true
}

func (in *inbound) reassemble(f *frame, deliver func([]byte)) error {
	if in.partial == nil {
		in.partial = map[uint16]map[int][]byte{}
	}
	parts := in.partial[f.number]
	if parts == nil {
		parts = map[int][]byte{}
		in.partial[f.number] = parts
	}
	// Each fragment is charged in full, so that tiny ones cannot hide their bookkeeping.
	in.partialBytes += fragmentSize
	if in.partialBytes > maxReassembling || len(in.partial) > maxPartialMessages {
		return ErrOverrun
	}
	parts[f.index] = bytes.Clone(f.payload)
	if len(parts) < f.count {
		return nil
	}
	msg := make([]byte, 0, f.count*fragmentSize)
	for i := range f.count {
		msg = append(msg, parts[i]...)
	}
	in.partialBytes -= len(parts) * fragmentSize
	delete(in.partial, f.number)
	deliver(msg)
	return nil
}
