package predict

import (
	"iter"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/peer"
)

// A View holds the values of one component as they should be drawn, with a
// [Track] for each entity that this peer sees. What this peer simulates shows at
// once, and the rest is interpolated.
type View[T comparable] struct {
	component peer.Component[T]
	style     Style[T]
	entities  map[peer.Entity]*viewed[T]
	order     []peer.Entity // those that the current frame has touched
	frame     uint64
	// positions is set for a view of peer.Position.
	positions bool

	rate int
	now  time.Duration
	// interval is the usual time between frames.
	interval time.Duration
	// rewound is set for a view that a loop updates, whose world has the history.
	rewound func(Sighting) (T, bool)
}

type viewed[T comparable] struct {
	track *Track[T]
	place place
	// frame is the last in which it had a value, and placed the last for which drawn has been worked out.
	frame, placed uint64
	drawn         T
	// alighting means that drawn is still from when it had a parent.
	alighting bool

	// The last value given to the track, and its time.
	fed   bool
	value T
	at    time.Duration

	// For what this peer simulates: its past, and the ticks between which it is drawn.
	trail trail[T]
	shown Sighting
}

// A place is what an entity's values are relative to. Nothing is interpolated from one place to another.
type place struct {
	scope  string
	parent peer.Entity
}

// NewView returns a view of c. A game that runs a [Loop] calls [Smooth] instead.
func NewView[T comparable](c peer.Component[T], style Style[T]) *View[T] {
	v := &View[T]{component: c, style: style.withDefaults(), entities: map[peer.Entity]*viewed[T]{}}
	if positions, ok := any(v).(*View[peer.Vec]); ok && c.Name() == peer.Position.Name() {
		v.positions = true
		if style.Attach == nil {
			positions.style.Attach = func(_ peer.Entity, above, own peer.Vec) peer.Vec {
				return peer.Vec{X: above.X + own.X, Y: above.Y + own.Y, Z: above.Z + own.Z}
			}
		}
	}
	return v
}

// Update reads the component from p. Call it once a frame, after the game's
// writes and before drawing.
func (v *View[T]) Update(p *peer.Peer) {
	v.begin(p.Time(), p.TickRate())
	for e, value := range v.component.All(p) {
		if !p.Sees(e) {
			continue
		}
		parent, _ := p.Parent(e)
		s := v.touch(e, place{p.ScopeOf(e), parent})
		if p.Holds(e) {
			v.follow(s, p.Tick(), value)
		} else {
			tick, _ := v.component.Written(p, e)
			v.receive(s, tick, value)
		}
	}
	v.end(p.Parent)
}

// Get returns the value to draw for e. A child's follows from where its parent is drawn, so it never trails behind.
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

// Sighting says how e was last drawn, for a shot that hit it on this screen to carry.
func (v *View[T]) Sighting(e peer.Entity) (Sighting, bool) {
	s, ok := v.entities[e]
	if !ok {
		return Sighting{}, false
	}
	seen := s.shown
	if !s.track.local {
		a, b, share := s.track.playing()
		seen = Sighting{From: v.nearestTick(a.at), To: v.nearestTick(b.at), Share: float32(share), Newest: s.track.dry()}
	}
	seen.Entity = e
	return seen, true
}

// Rewound returns the value that a shooter saw of an entity that this peer holds.
// It returns false for any other, and for a sighting older than [Style.MaxRewind].
// It is for a game with no [Loop]: a step calls [Component.Rewound].
func (v *View[T]) Rewound(seen Sighting) (T, bool) {
	if v.rewound != nil {
		return v.rewound(seen)
	}
	s, ok := v.entities[seen.Entity]
	if !ok || len(s.trail.changes) == 0 {
		var none T
		return none, false
	}
	return rewind(seen, s.trail.tick-v.maxRewind(), s.trail.tick, s.trail.at, v.style.Lerp)
}

func (v *View[T]) nearestTick(at time.Duration) peer.Tick {
	return clock.TickAt(at+peer.Tick(1).Start(v.rate)/2, v.rate)
}

func (v *View[T]) maxRewind() peer.Tick { return clock.TickAt(v.style.MaxRewind, v.rate) }

func (v *View[T]) begin(now time.Duration, rate int) {
	tick := peer.Tick(1).Start(rate)
	if v.frame == 0 {
		v.interval = tick
	} else if now > v.now {
		v.interval += (min(now-v.now, 2*tick) - v.interval) / 16
	}
	v.frame++
	v.now, v.rate, v.order = now, rate, v.order[:0]
}

func (v *View[T]) touch(e peer.Entity, where place) *viewed[T] {
	if v.style.Attach == nil {
		where.parent = 0
	}
	s := v.entities[e]
	if s == nil {
		s = &viewed[T]{track: &Track[T]{style: v.style}, place: where}
		v.entities[e] = s
	} else if s.place != where {
		alighting := s.place.scope == where.scope && where.parent == 0
		*s = viewed[T]{track: &Track[T]{style: v.style}, place: where, drawn: s.drawn, alighting: alighting}
	}
	s.frame = v.frame
	v.order = append(v.order, e)
	return s
}

// follow shows a value that the game writes. Where frames outnumber ticks, a
// value that moves by ticks would stand still in some, so it is drawn between them.
func (v *View[T]) follow(s *viewed[T], tick peer.Tick, value T) {
	if !s.track.accepts(value) {
		return
	}
	if !s.track.local { // It has just changed hands, and shots at what the last holder sent are on their way.
		for _, sent := range s.track.samples {
			s.trail.note(v.nearestTick(sent.at), sent.value, v.maxRewind())
		}
	}
	s.trail.note(tick, value, v.maxRewind())
	alpha := 1.0
	if v.interval < peer.Tick(1).Start(v.rate)*9/10 {
		alpha = fraction(v.now, tick, v.rate)
		value = s.trail.between(alpha, &v.style)
	}
	v.show(s, tick, alpha, value)
}

// show draws a value that is alpha of the way through tick.
func (v *View[T]) show(s *viewed[T], tick peer.Tick, alpha float64, value T) {
	s.fed, s.shown = false, Sighting{From: max(tick-1, 0), To: tick, Share: float32(alpha)}
	s.track.Show(v.now, value)
}

// receive takes in the newest value that another peer has written, at tick.
func (v *View[T]) receive(s *viewed[T], tick peer.Tick, value T) {
	s.trail.changes = nil
	at := tick.Start(v.rate)
	if s.fed && at <= s.at {
		if value == s.value {
			return
		}
		// A new holder has restated an older tick. Its value stands all the same.
		at = min(s.at+usualGap, v.now)
	}
	if s.track.accepts(value) {
		s.fed, s.value, s.at = true, value, min(at, v.now)
		s.track.Add(v.now, at, value)
	}
}

// place works out where an entity is drawn in this frame. It reports false if it is not.
func (v *View[T]) place(s *viewed[T], parentOf func(peer.Entity) (peer.Entity, bool)) bool {
	if s.frame != v.frame || s.placed == v.frame {
		return s.frame == v.frame
	}
	own, ok := s.track.At(v.now)
	if ok && s.alighting {
		s.track.Correct(s.drawn, own)
		own, _ = s.track.At(v.now)
	}
	s.placed, s.drawn, s.alighting = v.frame, own, false

	ancestor, attached := s.place.parent, s.place.parent != 0
	for depth := 0; ok && attached && depth < peer.MaxFamilyDepth; depth++ {
		if above := v.entities[ancestor]; above != nil && v.place(above, parentOf) {
			s.drawn = v.style.Attach(ancestor, above.drawn, own)
			return true
		}
		ancestor, attached = parentOf(ancestor)
	}
	// An offset from nothing is no place to draw.
	if !ok || v.positions && s.place.parent != 0 {
		s.frame = 0
	}
	return s.frame == v.frame
}

func (v *View[T]) end(parentOf func(peer.Entity) (peer.Entity, bool)) {
	for e, s := range v.entities {
		if !v.place(s, parentOf) {
			delete(v.entities, e)
		}
	}
	if len(v.order) > len(v.entities) {
		v.order = slices.DeleteFunc(v.order, func(e peer.Entity) bool { return v.entities[e] == nil })
	}
	slices.Sort(v.order)
}
