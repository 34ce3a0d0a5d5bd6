package stream

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// Grid is the set of numbers to which a quantised value's floats are rounded.
// The zero Grid rounds nothing.
type Grid struct {
	// Step is the distance between neighbouring points.
	Step float64
	// Single means that each point is then rounded to a float32.
	Single bool
}

// point returns the nth point. It is one IEEE multiplication, which every machine rounds alike.
func (g Grid) point(n float64) float64 {
	f := float64(n * g.Step)
	if g.Single {
		return float64(float32(f))
	}
	return f
}

// Round appends a CBOR value with each float in it moved to the nearest point.
// NaN stays, and so does a number so large that its point would be infinite.
func (g Grid) Round(dst, value []byte) []byte {
	if g.Step == 0 {
		return append(dst, value...)
	}
	for len(value) > 0 {
		size, f, isFloat := nextToken(value)
		n := math.Round(f / g.Step)
		if n == 0 {
			n = 0 // Not minus zero, which would be a second encoding of one point.
		}
		if rounded := g.point(n); isFloat && finite(rounded) {
			dst = appendFloat(dst, rounded)
		} else {
			dst = append(dst, value[:size]...)
		}
		value = value[size:]
	}
	return dst
}

func finite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// The first bytes of CBOR's floats.
const (
	cborFloat16 = 0xf9
	cborFloat32 = 0xfa
	cborFloat64 = 0xfb
)

// nextToken measures the CBOR head at the front of b, with its bytes if it is a
// string's, and reads it if it is a float. What is cut short is one token to the end.
func nextToken(b []byte) (size int, f float64, isFloat bool) {
	const byteString, textString, oneByteFollows, eightBytesFollow = 2, 3, 24, 27
	major, argument := b[0]>>5, uint64(b[0]&31)
	size = 1
	if oneByteFollows <= argument && argument <= eightBytesFollow {
		size += 1 << (argument - oneByteFollows)
		if size > len(b) {
			return len(b), 0, false
		}
		argument = 0
		for _, c := range b[1:size] {
			argument = argument<<8 | uint64(c)
		}
	} else if argument > eightBytesFollow {
		return size, 0, false
	}
	switch {
	case major == byteString || major == textString:
		return size + int(min(argument, uint64(len(b)-size))), 0, false
	case b[0] == cborFloat16:
		return size, float64(float16.Frombits(uint16(argument)).Float32()), true
	case b[0] == cborFloat32:
		return size, float64(math.Float32frombits(uint32(argument))), true
	case b[0] == cborFloat64:
		return size, math.Float64frombits(argument), true
	}
	return size, 0, false
}

// appendFloat takes five bytes if that loses nothing, and else nine, as a position does.
func appendFloat(dst []byte, f float64) []byte {
	if float64(float32(f)) == f {
		return binary.BigEndian.AppendUint32(append(dst, cborFloat32), math.Float32bits(float32(f)))
	}
	return binary.BigEndian.AppendUint64(append(dst, cborFloat64), math.Float64bits(f))
}
