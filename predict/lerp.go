package predict

import (
	"math"

	"github.com/dunlin/dunlin/peer"
)

// Lerp is the [Style.Lerp] for numbers.
func Lerp[T ~float32 | ~float64](a, b T, t float64) T { return a + T(float64(b-a)*t) }

// LerpVec is the [Style.Lerp] for positions.
func LerpVec(a, b peer.Vec, t float64) peer.Vec {
	return peer.Vec{X: Lerp(a.X, b.X, t), Y: Lerp(a.Y, b.Y, t), Z: Lerp(a.Z, b.Z, t)}
}

// LerpAngle is the [Style.Lerp] for angles in radians. It turns the short way.
func LerpAngle[T ~float32 | ~float64](a, b T, t float64) T {
	return a + T(math.Remainder(float64(b-a), 2*math.Pi)*t)
}

// LerpDegrees is [LerpAngle] for angles in degrees.
func LerpDegrees[T ~float32 | ~float64](a, b T, t float64) T {
	return a + T(math.Remainder(float64(b-a), 360)*t)
}

// Quat is a rotation in three dimensions, as a quaternion whose real part is W.
// Its length does not matter, so it may be quantised, and the zero Quat is no rotation.
type Quat struct {
	_          struct{} `cbor:",toarray"`
	X, Y, Z, W float64
}

// Turn returns the rotation by an angle in radians about an axis, by the right-hand rule.
func Turn(axis peer.Vec, angle float64) Quat {
	length := axis.Distance(peer.Vec{})
	if length == 0 {
		return Quat{W: 1}
	}
	sin, cos := math.Sincos(angle / 2)
	return Quat{X: axis.X / length * sin, Y: axis.Y / length * sin, Z: axis.Z / length * sin, W: cos}
}

// Rotate returns v turned by q.
func (q Quat) Rotate(v peer.Vec) peer.Vec {
	q = q.unit()
	turned := q.times(Quat{X: v.X, Y: v.Y, Z: v.Z}).times(q.inverse())
	return peer.Vec{X: turned.X, Y: turned.Y, Z: turned.Z}
}

// LerpQuat is the [Style.Lerp] for rotations in three dimensions. It turns the short way, at an even speed.
func LerpQuat(a, b Quat, t float64) Quat {
	a = a.unit()
	step := a.inverse().times(b.unit())
	axis := peer.Vec{X: step.X, Y: step.Y, Z: step.Z}
	angle := 2 * math.Atan2(axis.Distance(peer.Vec{}), step.W)
	return a.times(Turn(axis, LerpAngle(0, angle, t)))
}

func (q Quat) unit() Quat {
	length := math.Sqrt(q.X*q.X + q.Y*q.Y + q.Z*q.Z + q.W*q.W)
	if length == 0 {
		return Quat{W: 1}
	}
	return Quat{X: q.X / length, Y: q.Y / length, Z: q.Z / length, W: q.W / length}
}

// inverse is for a quaternion of unit length.
func (q Quat) inverse() Quat { return Quat{X: -q.X, Y: -q.Y, Z: -q.Z, W: q.W} }

// Times returns the rotation by r and then by q, as of a child and its parent.
func (q Quat) Times(r Quat) Quat { return q.unit().times(r.unit()) }

func (q Quat) times(r Quat) Quat {
	return Quat{
		X: q.W*r.X + q.X*r.W + q.Y*r.Z - q.Z*r.Y,
		Y: q.W*r.Y - q.X*r.Z + q.Y*r.W + q.Z*r.X,
		Z: q.W*r.Z + q.X*r.Y - q.Y*r.X + q.Z*r.W,
		W: q.W*r.W - q.X*r.X - q.Y*r.Y - q.Z*r.Z,
	}
}
