package stream

import (
	"math"
	"math/bits"
)

const (
	// maxSamples bounds those in a message.
	maxSamples = 1024
	// Slots from the last of these on share their odds, and so do numbers that follow ones of many bits.
	slotKinds, sizeKinds = 4, 5
	// How far the lengths of small fields, and of differences, are counted off.
	fieldUnary, errorUnary = 2, maxUnary
)

// model is what a message has taught so far. Its writer and its reader keep the same one.
type model struct {
	numbered, more, ackNow, sameCheck, nextSamples, reciprocal, single odds

	bySlot [slotKinds]struct {
		difference, quantised, detailed, sameShape odds
		// entity and slot are of the sample that follows one in this slot.
		entity, slot, number numberOdds
		// errors are by the length of the one before in the same value.
		errors [sizeKinds]numberOdds
	}
	serial, index, length, perUnit numberOdds

	// last is the sample before, check the last that was spelt out, and newer and older the last samples forecast from.
	last         slotKey
	check        byte
	newer, older place
	// sum hashes the numbers, so that a reader whose baseline was tampered with finds out.
	sum uint64
}

func slotKind(slot uint8) int { return min(int(slot), slotKinds-1) }

// sizeKind classes an error for the sake of the next. The first of a value has kind zero.
func sizeKind(e int64) int { return 1 + min(bits.Len64(uint64(max(e, -e))), sizeKinds-2) }

func (m *model) fold(s *sample) {
	m.sum = hash(m.sum^uint64(s.entity)<<8^uint64(s.check)^math.Float64bits(s.grid.Step), s.template)
	for _, n := range s.numbers {
		m.sum = (m.sum ^ m.sum>>32 ^ uint64(n)) * 0x9e3779b97f4a7c15
	}
}

func (m *model) checksum() uint64 { return m.sum * 0x9e3779b97f4a7c15 >> 48 }

// shapes has the last sample of each kind of slot that spelt out its template.
type shapes [slotKinds]sample

func (ss *shapes) reset() {
	for i := range ss {
		ss[i].template, ss[i].numbers = ss[i].template[:0], ss[i].numbers[:0]
	}
}

func (s *sample) copyShape(from *sample) {
	s.grid = from.grid
	s.template = append(s.template[:0], from.template...)
	s.numbers = append(s.numbers[:0], from.numbers...)
}
