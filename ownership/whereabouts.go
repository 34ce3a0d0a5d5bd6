package ownership

import (
	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// A velocity is measured over at least minStride seconds. A focus that has not
// moved for maxStride is at rest: even a far one reports every second.
const (
	minStride = 0.25
	maxStride = 2.5
)

// Whereabouts follows the foci, the entities that say where players are. Each is
// decoded once, when it moves, so that a round of a large room reads one slice.
type Whereabouts struct {
	own      mesh.ID
	tickRate int
	roster   *Roster
	values   *stream.Streams
	families *Families

	sightings []Sighting
	sighted   map[*lww.Record]int
	// places indexes those of the players that are here, as of placedAt and placedVersion.
	places        space.Index[*Sighting]
	placedAt      clock.Tick
	placedVersion uint64
}

// Sighting is the last that was seen of a focus.
type Sighting struct {
	record *lww.Record
	// Player is nil unless its holder is here.
	Player       *Player
	Mine, Placed bool
	Fix
	// velocity is in units a second. It is next measured from base.
	velocity space.Vec
	base     Fix
}

// Fix is a place, and the tick at which something was there.
type Fix struct {
	At   space.Vec
	tick clock.Tick
}

func newWhereabouts(self mesh.ID, tickRate int, roster *Roster, values *stream.Streams, families *Families) *Whereabouts {
	return &Whereabouts{own: self, tickRate: tickRate, roster: roster, values: values, families: families, sighted: map[*lww.Record]int{}}
}

// Sightings returns every focus. The slice is shared.
func (w *Whereabouts) Sightings() []Sighting { return w.sightings }

// Sighting returns what was last seen of an entity, or nil if it is no focus.
func (w *Whereabouts) Sighting(r *lww.Record) *Sighting {
	if i, ok := w.sighted[r]; ok {
		return &w.sightings[i]
	}
	return nil
}

// Position returns where an entity is in the world.
func (w *Whereabouts) Position(r *lww.Record) (space.Vec, bool) {
	fix, placed := w.fix(r)
	return fix.At, placed
}

// fix adds up the positions of an entity and of all above it. A child with none is where its parent is.
func (w *Whereabouts) fix(r *lww.Record) (fix Fix, placed bool) {
	add := func(r *lww.Record) {
		value, tick := w.values.Value(r, Position)
		var at space.Vec
		at, placed = space.Decode(value)
		fix = Fix{fix.At.Plus(at), max(fix.tick, tick)}
	}
	add(r)
	if r.Live().Cell(Parent) == nil {
		return fix, placed
	}
	for above := range w.families.Ancestors(r) {
		add(above)
	}
	_, kinship := w.families.Root(r)
	return fix, placed && kinship == Rooted && fix.At.Finite()
}

func (w *Whereabouts) seconds(ticks clock.Tick) float64 {
	return float64(ticks) / float64(w.tickRate)
}

// track brings the sightings into line with a record.
func (w *Whereabouts) track(r *lww.Record) {
	lease := r.Live()
	i, was := w.sighted[r]
	switch is := lease != nil && focused(lease); {
	case is:
		if !was {
			i = len(w.sightings)
			w.sighted[r], w.sightings = i, append(w.sightings, Sighting{record: r})
			w.placedAt = -1
		}
		s := &w.sightings[i]
		s.Player, s.Mine = w.roster.Here(lease.Holder), lease.Holder == w.own
		w.sight(s)
		if s.Player == nil {
			w.placedAt = -1
		}
	case was:
		last := len(w.sightings) - 1
		w.sightings[i], w.sighted[w.sightings[last].record] = w.sightings[last], i
		w.sightings[last], w.sightings, w.placedAt = Sighting{}, w.sightings[:last], -1
		delete(w.sighted, r)
	}
	w.carried(r)
}

// Moved is called when a stream from another peer has changed an entity.
func (w *Whereabouts) Moved(r *lww.Record) {
	if i, ok := w.sighted[r]; ok {
		w.sight(&w.sightings[i])
	}
	w.carried(r)
}

// carried looks again at the foci that hang from an entity.
func (w *Whereabouts) carried(r *lww.Record) {
	for below := range w.families.Descendants(r) {
		if s := w.Sighting(below); s != nil {
			w.sight(s)
		}
	}
}

func (w *Whereabouts) sight(s *Sighting) {
	was := s.Placed
	s.Fix, s.Placed = w.fix(s.record)
	switch stride := w.seconds(s.tick - s.base.tick); {
	case !was || stride < 0 || stride > maxStride:
		s.velocity, s.base = space.Vec{}, s.Fix
	case stride >= minStride:
		s.velocity, s.base = s.At.Minus(s.base.At).Times(1/stride), s.Fix
	}
}

// Course returns how far a focus will have gone from where it was last seen, some seconds after a tick.
func (w *Whereabouts) Course(s *Sighting, tick clock.Tick, ahead float64) space.Vec {
	if age := w.seconds(tick - s.tick); age <= maxStride {
		return s.velocity.Times(max(age, 0) + ahead)
	}
	return space.Vec{}
}

// Locate indexes the players by their foci, once a tick at most.
func (w *Whereabouts) Locate(tick clock.Tick) *space.Index[*Sighting] {
	reseated := w.placedVersion != w.roster.Version()
	if w.placedAt == tick && !reseated {
		return &w.places
	}
	w.placedAt, w.placedVersion = tick, w.roster.Version()
	w.places.Reset()
	for i := range w.sightings {
		s := &w.sightings[i]
		if reseated {
			s.Player = w.roster.Here(s.record.Live().Holder)
		}
		if s.Mine {
			w.sight(s)
		}
		if s.Placed && s.Player != nil {
			w.places.Add(s.At, s)
		}
	}
	return &w.places
}
