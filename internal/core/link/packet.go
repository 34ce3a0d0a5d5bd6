package link

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

const (
	headerSize = 11
	// frameOverhead is the most that a frame adds to its payload.
	frameOverhead = 12
	// Two fragments fill a packet, and one fills a packet on a narrow path.
	fragmentSize = 548
	maxFragments = (MaxMessage + fragmentSize - 1) / fragmentSize

	// noAck in the delay field says that nothing has been received yet.
	noAck = 0xff
)

// moment is a time in steps of momentStep, which wraps about once a second.
type moment byte

const momentStep = 4 * time.Millisecond

func momentOf(t time.Duration) moment { return moment(t / momentStep) }

// header starts every packet. The acknowledgement covers packet ack, and bit i
// covers packet ack-1-i, so each packet is acknowledged many times over.
type header struct {
	seq, ack uint16
	bits     uint32
	// delay is how many milliseconds packet ack waited for this acknowledgement.
	delay byte
	// arrived is when packet ack came, by the receiver's own clock.
	arrived moment
}

func (h header) append(w wire.Writer) wire.Writer {
	return w.Byte(byte(wire.Data)).Uint16(h.seq).Uint16(h.ack).Uint32(h.bits).Byte(h.delay).Byte(byte(h.arrived))
}

func (h header) ackDelay() time.Duration { return time.Duration(h.delay) * time.Millisecond }

func readHeader(packet []byte) (header, wire.Reader) {
	t, r := wire.Open(packet)
	if t != wire.Data || len(packet) > MTU {
		r.Fail()
	}
	return header{seq: r.Uint16(), ack: r.Uint16(), bits: r.Uint32(), delay: r.Byte(), arrived: moment(r.Byte())}, r
}

type frameKind uint8

const (
	looseFrame frameKind = iota
	wholeFrame
	fragmentFrame
	// A paddingFrame only takes up room, and asks for an acknowledgement.
	paddingFrame
)

func (k frameKind) reliable() bool { return k == wholeFrame || k == fragmentFrame }

// frame is a message, or a fragment of one, inside a packet.
type frame struct {
	kind frameKind
	// id is the same each time that a reliable frame is sent.
	id uint16
	// A fragment is number index of the count that make up message number.
	number       uint16
	index, count int
	payload      []byte
}

func (f *frame) append(w wire.Writer) wire.Writer {
	w = w.Count(len(f.payload)<<2 | int(f.kind))
	if f.kind.reliable() {
		w = w.Uint16(f.id)
	}
	if f.kind == fragmentFrame {
		w = w.Uint16(f.number).Count(f.index).Count(f.count)
	}
	return w.Raw(f.payload)
}

func (f *frame) read(r *wire.Reader) {
	head := r.Count(MTU << 2)
	f.kind = frameKind(head & 3)
	if f.kind.reliable() {
		f.id = r.Uint16()
	}
	if f.kind == fragmentFrame {
		f.number, f.index, f.count = r.Uint16(), r.Count(maxFragments), r.Count(maxFragments)
	}
	f.payload = r.Take(head >> 2)
	if len(f.payload) == 0 || f.kind == fragmentFrame && f.index >= f.count {
		r.Fail()
	}
}

// Dissect calls f with each frame's payload. first is false for the later
// fragments of a message, which do not start with its type.
func Dissect(packet []byte, f func(payload []byte, first bool)) {
	_, r := readHeader(packet)
	for r.More() {
		var fr frame
		fr.read(&r)
		if r.Err() == nil && fr.kind != paddingFrame {
			f(fr.payload, fr.index == 0)
		}
	}
}
