package predict

import (
	"iter"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// LerpVec is the [Style.Lerp] for positions.
func LerpVec(a, b peer.Vec, t float64) peer.Vec {
	return peer.Vec{X: Lerp(a.X, b.X, t), Y: Lerp(a.Y, b.Y, t), Z: Lerp(a.Z, b.Z, t)}
}

// A View holds the values of one component as they should be drawn, with a
// [Track] for each entity. What this peer simulates shows at once, and the rest
// is interpolated.
type View[T comparable] struct {
	component peer.Component[T]
	style     Style[T]
	entities  map[peer.Entity]*viewed[T]
	order     []peer.Entity // those that the current frame has touched
	frame     uint64
}

type viewed[T comparable] struct {
	track *Track[T]
	frame uint64
	drawn T

	// The last value given to the track, and its time.
	fed   bool
	value T
	at    time.Duration
}

// NewView returns a view of c. A game that runs a [Loop] calls [Smooth] instead.
func NewView[T comparable](c peer.Component[T], style Style[T]) *View[T] {
	return &View[T]{component: c, style: style.withDefaults(), entities: map[peer.Entity]*viewed[T]{}}
}

// Update reads the component from p. Call it once a frame, after the game's
// writes and before drawing.
func (v *View[T]) Update(p *peer.Peer) {
	now := p.Time()
	v.begin()
	for e, value := range v.component.All(p) {
		if p.Holds(e) {
			v.touch(e).show(now, value)
		} else {
			v.receive(p, now, e, value)
		}
	}
	v.end(now)
}

// Get returns the value to draw for e.
func (v *View[T]) Get(e peer.Entity) (T, bool) {
	if s, ok := v.entities[e]; ok {
		return s.drawn, true
	}
	var none T
	return none, false
}

// All yields every value to draw, in id order.
func (v *View[T]) All() iter.Seq2[peer.Entity, T] {
	return func(yield func(peer.Entity, T) bool) {
		for _, e := range v.order {
			if !yield(e, v.entities[e].drawn) {
				return
			}
		}
	}
}

func (v *View[T]) begin() {
	v.frame++
	v.order = v.order[:0]
}

func (v *View[T]) touch(e peer.Entity) *viewed[T] {
	s := v.entities[e]
	if s == nil {
		s = &viewed[T]{track: &Track[T]{style: v.style}}
		v.entities[e] = s
	}
	s.frame = v.frame
	v.order = append(v.order, e)
	return s
}

func (s *viewed[T]) show(now time.Duration, value T) {
	s.fed = false
	s.track.Show(now, value)
}

func (v *View[T]) receive(p *peer.Peer, now time.Duration, e peer.Entity, value T) {
	s := v.touch(e)
	tick, _ := v.component.Written(p, e)
	at := tick.Start(p.TickRate())
	if s.fed && at <= s.at {
		if value == s.value {
			return
		}
		// A new holder has restated an older tick. Its value stands all the same.
		at = min(s.at+usualGap, now)
	}
	s.fed, s.value, s.at = true, value, min(at, now)
	s.track.Add(now, at, value)
}

func (v *View[T]) end(now time.Duration) {
	for e, s := range v.entities {
		if s.frame != v.frame {
			delete(v.entities, e)
			continue
		}
		s.drawn, _ = s.track.At(now)
	}
	slices.Sort(v.order)
}
