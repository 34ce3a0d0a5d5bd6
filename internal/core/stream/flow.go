package stream

import (
	"bytes"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Terms is what a write must know of an entity's lease. Record is nil if the entity is not alive.
type Terms struct {
	Record *lww.Record
	Epoch  lww.Epoch
	// Holder is zero if anyone may write.
	Holder mesh.ID
	Policy lww.Policy
}

func termsOf(r *lww.Record) Terms {
	if r == nil || r.Live() == nil {
		return Terms{}
	}
	l := r.Live()
	return Terms{r, l.Epoch, l.Holder, l.Traits.Policy}
}

// flow is the overlay of one entity. It copies all that a write, a round or a packet needs from the
// record, since in a large world each step from there to the lease and its cells misses the cache.
type flow struct {
	Terms
	id    lww.ID
	grant lww.Stamp
	// priority is zero until it is asked for, and framed means that it has a component of [Config.Frame].
	priority int32
	framed   bool

	// slots has the streamed components by name. A packet refers to them by index,
	// and check tells whether its sender had the same list, lease and frame.
	slots []slot
	check byte

	// These say in which of the overlay's lists it is.
	writing, hearing, changed bool
	// urgency is the priority that it has gathered while the uplink was short.
	urgency int
	next    *flow
}

type slot struct {
	name string
	// value and tick hide the store's while live.
	value, stored     []byte
	tick, storedTick  clock.Tick
	storedBy          lww.Stamp
	changedAt, liveAt time.Duration

	// step, single and detailed are the value's Style, laid flat to save memory.
	step             float64
	single, detailed bool
	live, changed    bool
	// mine marks a value that this peer wrote, and must settle.
	mine                   bool
	unsentFast, unsentSlow bool
}

func (f *flow) slot(name string) *slot {
	if f != nil {
		for i := range f.slots {
			if f.slots[i].name == name {
				return &f.slots[i]
			}
		}
	}
	return nil
}

func (s *slot) current() []byte {
	if s.live {
		return s.value
	}
	return s.stored
}

// store takes the store's cell, which ends a streamed value that is no newer.
func (s *slot) store(c *lww.Cell, self mesh.ID) {
	same := s.storedBy == c.By && s.storedTick == c.Component.Tick && bytes.Equal(s.stored, c.Component.Value)
	if !same && (c.Component.Tick >= s.tick || c.By.Author == self) {
		s.live, s.mine, s.unsentFast, s.unsentSlow = false, false, false, false
	}
	s.stored, s.storedTick, s.storedBy = c.Component.Value, c.Component.Tick, c.By
}

func (s *slot) write(now time.Duration, c *lww.Component, style Style) {
	if !s.mine {
		s.liveAt = now
	}
	s.value, s.tick, s.changedAt = append(s.value[:0], c.Value...), c.Tick, now
	s.step, s.single, s.detailed = style.Grid.Step, style.Grid.Single, style.Detailed
	s.live, s.mine, s.unsentFast, s.unsentSlow = true, true, true, true
}

// hear takes another's value if it is the newest. A tick beyond the horizon is from
// another room's clock, and holds nothing back.
func (s *slot) hear(now time.Duration, v *decodedValue, tick, horizon clock.Tick) bool {
	newest := s.tick
	if !s.live {
		newest = s.storedTick
	}
	if tick <= newest && newest <= horizon {
		return false
	}
	s.value, s.tick, s.changedAt, s.detailed = append(s.value[:0], v.value...), tick, now, v.detailed
	s.live, s.changed, s.mine, s.unsentFast, s.unsentSlow = true, true, false, false, false
	return true
}

// hash folds bytes into h by FNV-1a, which every machine computes alike.
func hash(h uint64, b []byte) uint64 {
	for _, c := range b {
		h = (h ^ uint64(c)) * 1099511628211
	}
	return h
}
