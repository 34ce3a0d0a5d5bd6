package stream

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/dunlin/dunlin/lww"
)

// These stand in a template for the numbers that were taken out. CBOR uses neither.
const (
	pointMark   = 0x1c
	integerMark = 0x1d
)

// slotKey names one streamed component of one entity.
type slotKey struct {
	entity lww.Entity
	slot   uint8
}

// sample is one streamed value, taken apart.
type sample struct {
	slotKey
	// check is the flow's, and detailed is as in [Style].
	check    byte
	detailed bool
	// template is the value's CBOR with a mark for each of numbers: a whole number, or a point of the grid
	// by its index. If there are no numbers it is the value as it was written, whatever bytes that has.
	grid     Grid
	template []byte
	numbers  []int32
}

// split fills in a sample's value, reusing its buffers. Only a number that join will give back byte for byte is taken out.
func (s *sample) split(value []byte, g Grid) {
	s.grid, s.template, s.numbers = g, s.template[:0], s.numbers[:0]
	var buffer [9]byte
	for rest := value; g.Step > 0 && len(rest) > 0; {
		size, f, isFloat := nextToken(rest)
		token := rest[:size]
		rest = rest[size:]
		n, mark := integerIn(token), byte(integerMark)
		if isFloat {
			n, mark = math.Round(f/g.Step), pointMark
		}
		switch {
		case token[0] == pointMark || token[0] == integerMark:
			s.numbers, rest = s.numbers[:0], nil
		case math.Abs(n) <= math.MaxInt32 && bytes.Equal(g.appendNumber(buffer[:0], mark, int32(n)), token):
			s.template = append(s.template, mark)
			s.numbers = append(s.numbers, int32(n))
		default:
			s.template = append(s.template, token...)
		}
	}
	if len(s.numbers) == 0 {
		s.template = append(s.template[:0], value...)
	}
}

// join appends the value that was split.
func (s *sample) join(dst []byte) []byte {
	rest := s.template
	for _, n := range s.numbers {
		at := nextMark(rest)
		dst = s.grid.appendNumber(append(dst, rest[:at]...), rest[at], n)
		rest = rest[at+1:]
	}
	return append(dst, rest...)
}

// nextMark returns where a template's first mark is, or its length.
func nextMark(template []byte) (at int) {
	for at < len(template) && template[at] != pointMark && template[at] != integerMark {
		size, _, _ := nextToken(template[at:])
		at += size
	}
	return at
}

func countMarks(template []byte) (marks int) {
	for at := nextMark(template); at < len(template); at += 1 + nextMark(template[at+1:]) {
		marks++
	}
	return marks
}

// sameShape reports whether two samples differ in nothing but their numbers.
func (s *sample) sameShape(other *sample) bool {
	return s.grid == other.grid && len(s.numbers) == len(other.numbers) && bytes.Equal(s.template, other.template)
}

// CBOR's negative integers have this bit, and count down from -1.
const cborNegative = 0x20

// integerIn returns the whole number that a token is, or NaN.
func integerIn(token []byte) float64 {
	if token[0] >= 2*cborNegative {
		return math.NaN()
	}
	var n uint64
	for _, c := range token[1:] {
		n = n<<8 | uint64(c)
	}
	if len(token) == 1 {
		n = uint64(token[0] &^ cborNegative)
	}
	if token[0]&cborNegative != 0 {
		return -1 - float64(n)
	}
	return float64(n)
}

func (g Grid) appendNumber(dst []byte, mark byte, n int32) []byte {
	if mark == pointMark {
		return appendFloat(dst, g.point(float64(n)))
	}
	var major byte
	if n < 0 {
		major, n = cborNegative, -1-n
	}
	switch {
	case n < 24:
		return append(dst, major|byte(n))
	case n <= math.MaxUint8:
		return append(dst, major|24, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(dst, major|25), uint16(n))
	}
	return binary.BigEndian.AppendUint32(append(dst, major|26), uint32(n))
}
