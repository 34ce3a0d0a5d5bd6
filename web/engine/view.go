//go:build js

package main

import (
	"encoding/binary"
	"math"
	"syscall/js"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/predict"
)

// view updates a predict.View, and returns what to draw: for each entity, its id and
// then its value's numbers, all as 64-bit floats, which the page reads with no parsing.
type view func(*peer.Peer) []byte

// draw runs the view of a component in one of src/view.js's styles. The first call makes the view.
func (s *session) draw(style, component string) js.Value {
	key := style + " " + component
	if s.views[key] == nil {
		s.views[key] = newView(style, component)
	}
	return toPage(s.views[key](s.peer))
}

func newView(style, component string) view {
	scalar := func(v float64) [4]float64 { return [4]float64{v} }
	switch style {
	case "position":
		return viewOf(peer.Position, predict.LerpVec, 3, func(v peer.Vec) [4]float64 { return [4]float64{v.X, v.Y, v.Z} })
	case "rotation":
		return viewOf(peer.NewComponent[predict.Quat](component), predict.LerpQuat, 4, func(q predict.Quat) [4]float64 { return [4]float64{q.X, q.Y, q.Z, q.W} })
	case "degrees":
		return viewOf(peer.NewComponent[float64](component), predict.LerpDegrees, 1, scalar)
	case "angle":
		return viewOf(peer.NewComponent[float64](component), predict.LerpAngle, 1, scalar)
	}
	return viewOf(peer.NewComponent[float64](component), predict.Lerp, 1, scalar)
}

// viewOf draws the first width of the numbers that a value spreads into.
func viewOf[T comparable](c peer.Component[T], lerp func(a, b T, t float64) T, width int, spread func(T) [4]float64) view {
	drawn := predict.NewView(c, predict.Style[T]{Lerp: lerp})
	var rows []byte
	return func(p *peer.Peer) []byte {
		drawn.Update(p)
		rows = rows[:0]
		for e, value := range drawn.All() {
			numbers := spread(value)
			rows = binary.LittleEndian.AppendUint64(rows, math.Float64bits(float64(e)))
			for _, number := range numbers[:width] {
				rows = binary.LittleEndian.AppendUint64(rows, math.Float64bits(number))
			}
		}
		return rows
	}
}
