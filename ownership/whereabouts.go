package ownership

import (
	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/lww"
)

// A velocity is measured over at least minStride seconds. A focus that has not
// moved for maxStride is at rest: even a far one reports every second.
const (
	minStride = 0.25
	maxStride = 2.5
)

// whereabouts follows the foci, the entities that say where players are. Each is
// decoded once, when it moves, so that a round of a large room reads one slice.
type whereabouts struct {
	sightings []sighting
	sighted   map[*lww.Record]int
	// places indexes those of the players that are here, as of placedAt and placedVersion.
	places        space.Index[*sighting]
	placedAt      clock.Tick
	placedVersion uint64
}

// sighting is the last that was seen of a focus.
type sighting struct {
	record *lww.Record
	// player is nil unless its holder is here.
	player       *Player
	mine, placed bool
	fix
	// velocity is in units a second. It is next measured from base.
	velocity space.Vec
	base     fix
}

type fix struct {
	at   space.Vec
	tick clock.Tick
}

// position returns where an entity is.
func (l *Leases) position(r *lww.Record) (space.Vec, bool) {
	value, _ := l.streams.Value(r, Position)
	return space.Decode(value)
}

func (l *Leases) seconds(ticks clock.Tick) float64 {
	return float64(ticks) / float64(l.mesh.TickRate())
}

// trackFocus brings the sightings into line with a record.
func (l *Leases) trackFocus(r *lww.Record) {
	lease := r.Live()
	i, was := l.sighted[r]
	switch is := lease != nil && lease.Cell(Focus) != nil; {
	case is:
		if !was {
			i = len(l.sightings)
			l.sighted[r], l.sightings = i, append(l.sightings, sighting{record: r})
			l.placedAt = -1
		}
		s := &l.sightings[i]
		s.player, s.mine = l.Here(lease.Holder), lease.Holder == l.self
		l.sight(s)
		if s.player == nil {
			l.placedAt = -1
		}
	case was:
		last := len(l.sightings) - 1
		l.sightings[i], l.sighted[l.sightings[last].record] = l.sightings[last], i
		l.sightings[last], l.sightings, l.placedAt = sighting{}, l.sightings[:last], -1
		delete(l.sighted, r)
	}
}

// Moved is called when a stream from another peer has changed an entity.
func (l *Leases) Moved(r *lww.Record) {
	if i, ok := l.sighted[r]; ok {
		l.sight(&l.sightings[i])
	}
}

func (l *Leases) sight(s *sighting) {
	value, tick := l.streams.Value(s.record, Position)
	was := s.placed
	s.at, s.placed = space.Decode(value)
	s.tick = tick
	switch stride := l.seconds(s.tick - s.base.tick); {
	case !was || stride < 0 || stride > maxStride:
		s.velocity, s.base = space.Vec{}, s.fix
	case stride >= minStride:
		s.velocity, s.base = s.at.Minus(s.base.at).Times(1/stride), s.fix
	}
}

// course returns how far a focus will have gone from where it was last seen, some seconds after a tick.
func (l *Leases) course(s *sighting, tick clock.Tick, ahead float64) space.Vec {
	if age := l.seconds(tick - s.tick); age <= maxStride {
		return s.velocity.Times(max(age, 0) + ahead)
	}
	return space.Vec{}
}

// locate indexes the players by their foci, once a tick at most.
func (l *Leases) locate(tick clock.Tick) *space.Index[*sighting] {
	reseated := l.placedVersion != l.Version()
	if l.placedAt == tick && !reseated {
		return &l.places
	}
	l.placedAt, l.placedVersion = tick, l.Version()
	l.places.Reset()
	for i := range l.sightings {
		s := &l.sightings[i]
		if reseated {
			s.player = l.Here(s.record.Live().Holder)
		}
		if s.mine {
			l.sight(s)
		}
		if s.placed && s.player != nil {
			l.places.Add(s.at, s)
		}
	}
	return &l.places
}
