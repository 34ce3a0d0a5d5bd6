package stream

import (
	"math/bits"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// recentMessages remembers a writer's last messages, by serial number and tick.
// It need not be exact: the hop limit ends whatever it misses.
type recentMessages [16]uint32

// Message takes a stream message. One for everyone is relayed as it came, unread.
func (s *Streams) Message(now time.Duration, from, via mesh.ID, msg []byte) error {
	charter := s.mesh.Charter()
	if charter == nil {
		return nil
	}
	t, r := wire.Open(msg)
	if t == wire.Stream {
		return s.read(now, charter.Seat(from), r.Uint16(), &r)
	}
	hops, domain, serial, tick := r.Byte(), lww.Domain(r.Uint16()), r.Byte(), r.Uint16()
	writer := charter.Owner(domain)
	if r.Err() != nil || writer == nil || writer.ID == s.mesh.ID() {
		return r.Err()
	}
	if s.seen[domain] == nil {
		s.seen[domain] = new(recentMessages)
	}
	seen, name := &s.seen[domain][int(serial)%len(recentMessages{})], 1<<24|uint32(tick)<<8|uint32(serial)
	if *seen == name {
		return nil
	}
	if *seen = name; hops&^slowFlag > 0 && hops&^slowFlag <= mesh.MaxHops {
		s.relay = append(s.relay[:0], msg...)
		if s.relay[1]--; hops&slowFlag != 0 {
			s.mesh.Spread(now, writer.ID, via, s.relay, slowRelay)
		} else {
			s.mesh.Spread(now, writer.ID, via, s.relay, fastRelay)
		}
	}
	return s.read(now, writer, tick, &r)
}

// expandTick returns the tick nearest to near that ends in these 16 bits.
func expandTick(near clock.Tick, low uint16) clock.Tick {
	return near + clock.Tick(int16(low-uint16(near)))
}

func (s *Streams) read(now time.Duration, writer *charter.Seat, lowTick uint16, r *wire.Reader) error {
	present := s.mesh.Tick(now)
	tick, horizon := expandTick(present, lowTick), present+clock.Tick(s.mesh.TickRate())
	if writer == nil || tick > horizon || !s.mesh.Clock().Ready() {
		return r.Err()
	}
	e := lww.MakeEntity(writer.Domain, 0)
	for r.More() {
		e += lww.Entity(unzigzag(r.Uvarint()))
		check, mask := r.Byte(), uint32(r.Uvarint())
		f := s.addressed(e, check, writer.ID)
		changed := false
		for ; mask != 0; mask &= mask - 1 {
			i, value := bits.TrailingZeros32(mask), r.Bytes(MaxValue)
			if len(value) == 0 {
				return wire.ErrMalformed
			}
			if f != nil && i < len(f.slots) && s.cfg.Valid(f.slots[i].name, value) && f.slots[i].hear(now, value, tick, horizon) {
				changed = true
			}
		}
		if changed {
			if s.noteChange(f); !f.hearing {
				f.hearing, s.hearing = true, append(s.hearing, f)
			}
		}
	}
	return r.Err()
}

// addressed returns the flow that a writer means by a short id and a check, or nil.
func (s *Streams) addressed(e lww.Entity, check byte, writer mesh.ID) *flow {
	for f := s.flows[e]; f != nil; f = f.next {
		if f.check == check && (f.writer == writer || f.writer == 0) {
			return f
		}
	}
	if s.wake(e) {
		return s.addressed(e, check, writer)
	}
	return nil
}

func (s *Streams) noteChange(f *flow) {
	if s.cfg.Changed(f.record); !f.changed {
		f.changed, s.changed = true, append(s.changed, f)
	}
}

// TakeChanges passes on the values that have come from others, or have expired,
// since the last call. They are valid during each call of take.
func (s *Streams) TakeChanges(take func(id lww.ID, values []lww.Component)) {
	for _, f := range s.changed {
		f.changed, s.taken = false, s.taken[:0]
		for i := range f.slots {
			slot := &f.slots[i]
			switch {
			case slot.changed && slot.live:
				s.taken = append(s.taken, lww.Component{Name: slot.name, Value: slot.value, Tick: slot.tick, Streamed: true})
			case slot.changed:
				s.taken = append(s.taken, slot.stored.Component)
			}
			slot.changed = false
		}
		if len(s.taken) > 0 {
			take(f.id, s.taken)
		}
	}
	clear(s.changed)
	s.changed = s.changed[:0]
}

// hear takes a value if it is the newest. A tick beyond the horizon is from
// another room's clock, and holds nothing back.
func (s *slot) hear(now time.Duration, value []byte, tick, horizon clock.Tick) bool {
	newest := s.tick
	if !s.live {
		newest = s.stored.Component.Tick
	}
	if tick <= newest && newest <= horizon {
		return false
	}
	s.value, s.tick, s.changedAt = append(s.value[:0], value...), tick, now
	s.live, s.changed, s.mine, s.unsentFast, s.unsentSlow = true, true, false, false, false
	return true
}
