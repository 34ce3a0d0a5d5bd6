// Package space holds positions: their encoding, indexes for finding what is near, and what is attached to what.
package space

import (
	"encoding/binary"
	"math"
)

// Vec is a position. A 2D game leaves Z at zero.
type Vec struct{ X, Y, Z float64 }

// Distance returns the straight-line distance between two positions.
func (a Vec) Distance(b Vec) float64 {
	x, y, z := a.X-b.X, a.Y-b.Y, a.Z-b.Z
	// The conversions forbid fused multiply-add, which would differ between machines.
	return math.Sqrt(float64(x*x) + float64(y*y) + float64(z*z))
}

// Plus returns the sum of a and b.
func (a Vec) Plus(b Vec) Vec { return Vec{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Minus returns a less b.
func (a Vec) Minus(b Vec) Vec { return Vec{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Times returns a scaled by k.
func (a Vec) Times(k float64) Vec { return Vec{float64(a.X * k), float64(a.Y * k), float64(a.Z * k)} }

func (a Vec) dot(b Vec) float64 { return float64(a.X*b.X) + float64(a.Y*b.Y) + float64(a.Z*b.Z) }

// Clearance returns how near to a something comes, on its way from start to start+course.
func (a Vec) Clearance(start, course Vec) float64 {
	if along := a.Minus(start).dot(course); along > 0 {
		a = a.Minus(course.Times(min(along/course.dot(course), 1)))
	}
	return a.Distance(start)
}

// Passage returns from when until when something is within radius of a, if it leaves start at time zero
// with a steady velocity. Both are zero if it never will be, and until is infinite if it rests there.
func (a Vec) Passage(start, velocity Vec, radius float64) (from, until float64) {
	to := a.Minus(start)
	speed2, along, outside := velocity.dot(velocity), to.dot(velocity), to.dot(to)-float64(radius*radius)
	if speed2 == 0 && outside <= 0 {
		return 0, math.Inf(1)
	}
	square := float64(along*along) - float64(speed2*outside)
	if square <= 0 || square-square != 0 { // It passes wide, or the products have overflowed.
		return 0, 0
	}
	half := math.Sqrt(square)
	return max((along-half)/speed2, 0), max((along+half)/speed2, 0)
}

// Finite reports whether every coordinate is a finite number.
func (a Vec) Finite() bool { return a.X-a.X == 0 && a.Y-a.Y == 0 && a.Z-a.Z == 0 }

// The CBOR that a position uses. It is written by hand because it is the hottest
// value in the room, and must cost no allocation.
const (
	cborArray   = 0x80
	cborFloat32 = 0xfa
	cborFloat64 = 0xfb
)

// Append appends v as a CBOR array of two numbers, or of three. Each takes five
// bytes if that loses nothing, and else nine.
func Append(dst []byte, v Vec, three bool) []byte {
	if !three {
		return appendFloat(appendFloat(append(dst, cborArray+2), v.X), v.Y)
	}
	return appendFloat(appendFloat(appendFloat(append(dst, cborArray+3), v.X), v.Y), v.Z)
}

func appendFloat(dst []byte, f float64) []byte {
	if float64(float32(f)) == f {
		return binary.BigEndian.AppendUint32(append(dst, cborFloat32), math.Float32bits(float32(f)))
	}
	return binary.BigEndian.AppendUint64(append(dst, cborFloat64), math.Float64bits(f))
}

// Decode reads what Append wrote. It reports false for anything else, or for a position that is not finite.
func Decode(b []byte) (v Vec, ok bool) {
	if len(b) == 0 || b[0] != cborArray+2 && b[0] != cborArray+3 {
		return Vec{}, false
	}
	var c [3]float64
	count, b := int(b[0]-cborArray), b[1:]
	for i := range count {
		switch {
		case len(b) >= 5 && b[0] == cborFloat32:
			c[i], b = float64(math.Float32frombits(binary.BigEndian.Uint32(b[1:]))), b[5:]
		case len(b) >= 9 && b[0] == cborFloat64:
			c[i], b = math.Float64frombits(binary.BigEndian.Uint64(b[1:])), b[9:]
		default:
			return Vec{}, false
		}
	}
	if v = (Vec{c[0], c[1], c[2]}); len(b) > 0 || !v.Finite() {
		return Vec{}, false
	}
	return v, true
}
