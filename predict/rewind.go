package predict

import (
	"math"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	defaultMaxRewind = 750 * time.Millisecond
	// maxGuess is how many ticks a sighting may extrapolate. It is twice what a
	// view does by default at 60 Hz, and too little to put a target anywhere at will.
	maxGuess = 6
)

// A Sighting says how a player's screen was drawing an entity: Share of the way
// from its value at tick From to its value at tick To. A shot carries one from
// [View.Sighting] to the target's holder, which judges the shot against
// [Component.Rewound] or [View.Rewound]. It holds no position, so a shooter
// can claim only where the target has lately been.
type Sighting struct {
	_        struct{} `cbor:",toarray"`
	Entity   peer.Entity
	From, To peer.Tick
	Share    float32
	// Newest says that the view knew of nothing after To, as when the entity is at rest.
	Newest bool
}

// rewind returns the value that s describes, from the history at. It reads no
// tick outside earliest to latest.
func rewind[T comparable](s Sighting, earliest, latest peer.Tick, at func(peer.Tick) maybe[T], lerp func(a, b T, t float64) T) (T, bool) {
	var none T
	share := float64(s.Share)
	if s.From < 0 || s.To < s.From || s.To > latest || share < 0 || math.IsNaN(share) {
		return none, false
	}
	span := float64(s.To - s.From)
	share = min(share, 1+maxGuess/max(span, 1))
	claimed := float64(s.From) + span*share

	from, to := s.From, s.To
	switch {
	case from >= earliest:
	case claimed >= float64(earliest):
		from = min(peer.Tick(claimed), latest)
		to, share = min(from+1, latest), claimed-math.Floor(claimed)
	case s.Newest:
		// The shooter saw it stand still, and hits if it was still there when the bound began.
		from, to = earliest, earliest
	default:
		return none, false
	}
	a, b := at(from), at(to)
	if a.ok && b.ok && a != b {
		return lerp(a.value, b.value, share), true
	}
	return b.value, b.ok
}

// Rewound returns the value that a shooter saw, for a step that judges a shot.
// lerp is the shooter's [Style.Lerp]. It returns false if the sighting is older
// than [Config.MaxRewind], if the entity has gone, or if it is [Interpolated] here,
// which leaves the shot to its holder. An attached entity's value is relative to its parent.
func (c Component[T]) Rewound(w *World, s Sighting, lerp func(a, b T, t float64) T) (T, bool) {
	b := w.living(s.Entity)
	if b == nil || b.frozen() {
		var none T
		return none, false
	}
	col := c.in(w)
	earliest := max(w.tick-w.maxRewind, w.recalled, b.placedAt)
	at := func(tick peer.Tick) maybe[T] {
		if w.parents.recall(b, tick) != w.parents.cells[b.slot].maybe {
			return maybe[T]{} // It was relative to another parent then.
		}
		return col.recall(b, tick)
	}
	return rewind(s, earliest, w.tick, at, lerp)
}
