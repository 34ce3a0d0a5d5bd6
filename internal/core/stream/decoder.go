package stream

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

const (
	readerMemory = 2 * writerMemory
	// An acknowledgement repeats what came in the last ackSpan, so that losing one costs little.
	ackSpan  = 400 * time.Millisecond
	maxAcked = 256
)

// errNoBaseline reports a message that is a difference from something which this reader lacks.
var errNoBaseline = errors.New("stream baseline is missing")

// decoded is one message, read whole. Nothing in it is shown unless all of it was sound.
type decoded struct {
	values []decodedValue
	bytes  []byte
	// numbered messages are acknowledged, and ackNow says when.
	numbered, ackNow bool
}

type decodedValue struct {
	slotKey
	check    byte
	detailed bool
	value    []byte
}

// decoder is the inverse of encoder. It keeps nothing between messages but buffers, so one serves for all writers.
type decoder struct {
	decoded
	r      rangeReader
	model  model
	shapes shapes
	sample sample
}

// decode reads a message's body, and adds it to its writer's baselines if it is numbered. The result is valid until the next call.
func (d *decoder) decode(now time.Duration, body []byte, base lww.Entity, tick uint16, from *baselines) (*decoded, error) {
	d.r.begin(body)
	d.model = model{last: slotKey{entity: base}}
	d.shapes.reset()
	d.decoded = decoded{values: d.values[:0], bytes: d.bytes[:0], numbered: d.r.bit(&d.model.numbered)}
	if !d.numbered {
		return &d.decoded, d.readSamples(nil, from)
	}
	from.expire(now - readerMemory)
	draft := from.draft(now, uint16(d.r.plain(16)), tick)
	err := d.readSamples(draft, from)
	if err == nil {
		d.ackNow = d.r.bit(&d.model.ackNow)
		if d.r.plain(16) != d.model.checksum() {
			err = errNoBaseline
		}
	}
	if err != nil {
		from.discard(draft)
	} else {
		from.keep(draft)
	}
	return &d.decoded, err
}

func (d *decoder) readSamples(draft *baseline, from *baselines) error {
	r, m, s := &d.r, &d.model, &d.sample
	for r.bit(&m.more) {
		before := &m.bySlot[slotKind(m.last.slot)]
		s.entity = m.last.entity + lww.Entity(r.signed(&before.entity, fieldUnary))
		slot := r.number(&before.slot, fieldUnary)
		if slot >= maxSlots || len(d.values) == maxSamples {
			return wire.ErrMalformed
		}
		s.slot = uint8(slot)
		m.last = s.slotKey

		var err error
		if draft != nil && r.bit(&m.bySlot[slotKind(s.slot)].difference) {
			err = d.readDifference(draft, from)
		} else {
			err = d.readWhole()
		}
		if err != nil {
			return err
		}
		start := len(d.bytes)
		d.bytes = s.join(d.bytes)
		if r.overrun() || len(d.bytes)-start > MaxValue {
			return wire.ErrMalformed
		}
		d.values = append(d.values, decodedValue{s.slotKey, s.check, s.detailed, d.bytes[start:]})
		if draft != nil && len(s.numbers) > 0 {
			m.fold(s)
			draft.add(s)
		}
	}
	return nil
}

func (d *decoder) readDifference(draft *baseline, from *baselines) error {
	r, m, s := &d.r, &d.model, &d.sample
	m.newer.index++
	m.older.index++
	if !r.bit(&m.nextSamples) {
		newer := draft.serial - uint16(r.number(&m.serial, 0))
		older := newer - uint16(r.number(&m.serial, 0))
		m.newer = place{from.find(newer), m.newer.index + int(int16(r.signed(&m.index, fieldUnary)))}
		m.older = place{nil, m.older.index + int(int16(r.signed(&m.index, fieldUnary)))}
		if older != newer {
			m.older.baseline = from.find(older)
			if m.older.baseline == nil {
				return errNoBaseline
			}
		}
	}
	var f forecast
	if !f.from(s.slotKey, draft.tick, m.newer, m.older) {
		return errNoBaseline
	}
	s.copyShape(&f.newer)
	s.check, s.detailed = f.newer.check, f.newer.detailed
	errors, kind := &m.bySlot[slotKind(s.slot)].errors, 0
	for i := range s.numbers {
		off := r.signed(&errors[kind], errorUnary)
		s.numbers[i] = int32(f.at(i) + off)
		kind = sizeKind(off)
	}
	return nil
}

func (d *decoder) readWhole() error {
	r, m, s := &d.r, &d.model, &d.sample
	own, shape := &m.bySlot[slotKind(s.slot)], &d.shapes[slotKind(s.slot)]
	if !r.bit(&m.sameCheck) {
		m.check = byte(r.plain(8))
	}
	s.check, s.detailed = m.check, r.bit(&own.detailed)
	if !r.bit(&own.quantised) {
		var ok bool
		s.template, ok = r.bytes(&m.length, s.template[:0])
		s.numbers = s.numbers[:0]
		return malformedUnless(ok)
	}
	if !r.bit(&own.sameShape) {
		var ok bool
		shape.grid = d.readGrid()
		shape.template, ok = r.bytes(&m.length, shape.template[:0])
		if !ok || !finite(shape.grid.Step) {
			return wire.ErrMalformed
		}
		marks := countMarks(shape.template)
		shape.numbers = slices.Grow(shape.numbers[:0], marks)[:marks]
	}
	s.copyShape(shape)
	for i := range s.numbers {
		s.numbers[i] = int32(r.signed(&own.number, 0))
	}
	return malformedUnless(len(s.numbers) > 0)
}

func (d *decoder) readGrid() (g Grid) {
	r, m := &d.r, &d.model
	g.Single = r.bit(&m.single)
	if r.bit(&m.reciprocal) {
		g.Step = 1 / float64(r.number(&m.perUnit, 0))
	} else {
		g.Step = math.Float64frombits(r.plain(64))
	}
	return g
}

func malformedUnless(ok bool) error {
	if ok {
		return nil
	}
	return wire.ErrMalformed
}

// appendAck lists the serials of the baselines that came lately, each as a step back from the one before.
func (bs *baselines) appendAck(now time.Duration, w wire.Writer) wire.Writer {
	var last uint16
	for i, b := range slices.Backward(bs.kept) {
		if now-b.at > ackSpan || len(bs.kept)-i > maxAcked {
			break
		}
		w = w.Uvarint(uint64(last - b.serial))
		last = b.serial
	}
	return w
}

func readAck(serials []uint16, r *wire.Reader) []uint16 {
	var last uint16
	for r.More() && len(serials) < maxAcked {
		last -= uint16(r.Count(math.MaxUint16))
		serials = append(serials, last)
	}
	return serials
}
