// Package stream carries the components that change every frame. It is an overlay
// on the store: only the newest value matters, nothing is resent, and a change of
// lease wipes it. A value that has stopped changing is settled by a transaction.
package stream

import (
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// MaxValue bounds a streamed value, in bytes. A larger one goes by transaction.
	MaxValue = 900
	// maxSlots likewise bounds the components that one entity streams.
	maxSlots = 32

	// A value that has not changed for settleAfter goes into a transaction, and so
	// does one that has been changing for checkpointAfter. Every peer pays for each
	// checkpoint, so they are that much further apart for each checkpointRoom members.
	settleAfter     = 300 * time.Millisecond
	checkpointAfter = 30 * time.Second
	checkpointRoom  = 32
)

// Config sets up Streams. Priority and Frame are optional.
type Config struct {
	// Rate is how many times a second changes are sent to those who want them.
	Rate int
	// Audience says who wants an entity in this round.
	Audience func(r *lww.Record) Audience
	// Open reports whether everyone wants every entity that has no component of Frame. Audience is then not asked about those.
	Open func() bool
	// Valid judges a value from another peer.
	Valid func(name string, value []byte) bool
	// Changed is called when a value has come from another peer, or has expired. [Streams.Take] gives the value.
	Changed func(r *lww.Record)
	// Priority weighs an entity against the others, from 1 up, when a round cannot afford them all. It depends on the record alone.
	Priority func(r *lww.Record) int
	// Frame names the components that give streamed values their meaning, as a parent does a
	// position. A value that was streamed before a change to one is not shown after it, nor the reverse.
	Frame []string
}

// Audience is who wants an entity's changes at the full rate.
type Audience struct {
	Everyone bool
	Peers    []mesh.ID
}

// Style says how a component is streamed.
type Style struct {
	// Detailed means that games outside the entity's own scope are not told of its changes.
	Detailed bool
	// Grid is the one to which the value has been rounded, if any.
	Grid Grid
}

// Value is a component as it has been streamed.
type Value struct {
	lww.Component
	// Detailed is as in its writer's [Style].
	Detailed bool
}

// Stats says how far streams have given way to a thin uplink.
type Stats struct {
	// Sent counts the updates of entities that left in their round, and Deferred those put off to a later one.
	Sent, Deferred uint64
}

// Streams is one peer's streams.
type Streams struct {
	mesh     *mesh.Mesh
	store    *lww.Store
	cfg      Config
	overlay  overlay
	sender   sender
	receiver receiver
	expireAt time.Duration
}

// New returns the streams that overlay a store.
func New(m *mesh.Mesh, store *lww.Store, cfg Config) *Streams {
	if cfg.Priority == nil {
		cfg.Priority = func(*lww.Record) int { return 1 }
	}
	s := &Streams{mesh: m, store: store, cfg: cfg}
	s.overlay = overlay{cfg: &s.cfg, self: m.ID(), flows: map[lww.Entity]*flow{}, resting: map[lww.Entity]*lww.Record{}}
	s.sender = newSender(m, &s.cfg)
	s.receiver = receiver{mesh: m, overlay: &s.overlay, writers: map[mesh.ID]*writer{}}
	store.Watch(func(r *lww.Record) { s.overlay.track(r, true) })
	return s
}

// Terms returns those of an entity. For one that is streaming, it is faster than the store.
func (s *Streams) Terms(id lww.ID) Terms {
	if f := s.overlay.flow(id); f != nil {
		return f.Terms
	}
	return termsOf(s.store.Record(id))
}

// Put streams a value, which it copies. It reports false if the component must
// go by transaction instead: the first time, so that everyone learns that it is
// streamed, and when it is too large.
func (s *Streams) Put(now time.Duration, id lww.ID, c lww.Component, style Style) bool {
	return len(c.Value) <= MaxValue && s.overlay.write(now, id, &c, style)
}

// State appends an entity's components, streamed values in place of stored ones.
// The values are valid until the next input.
func (s *Streams) State(dst []lww.Component, r *lww.Record) []lww.Component {
	l := r.Live()
	if l == nil {
		return dst
	}
	var slots []slot
	if f := s.overlay.flow(r.ID); f != nil {
		slots = f.slots
	}
	for i := range l.Cells {
		c := l.Cells[i].Component
		if c.Value == nil {
			continue
		}
		if c.Streamed && len(slots) > 0 {
			if slots[0].live {
				c.Value, c.Tick = slots[0].value, slots[0].tick
			}
			slots = slots[1:]
		}
		dst = append(dst, c)
	}
	return dst
}

// Value returns one component as [Streams.State] would, or nil.
func (s *Streams) Value(r *lww.Record, name string) ([]byte, clock.Tick) {
	if slot := s.overlay.flow(r.ID).slot(name); slot != nil && slot.live {
		return slot.value, slot.tick
	}
	if l := r.Live(); l != nil {
		if c := l.Cell(name); c != nil {
			return c.Component.Value, c.Component.Tick
		}
	}
	return nil, 0
}

// Take passes on the values that have come from others, or have expired,
// since the last call. They are valid during each call of take.
func (s *Streams) Take(take func(id lww.ID, values []Value)) { s.overlay.take(take) }

// Settle returns the operations that put this peer's resting values into the
// store, or all of its values. The caller commits them.
func (s *Streams) Settle(now time.Duration, all bool) []lww.Op {
	// Checkpoints fall on the same beat, so that they share a transaction.
	beat := checkpointAfter * time.Duration(max(1, len(s.mesh.Charter().Seats)/checkpointRoom))
	return s.overlay.settle(func(sl *slot) bool {
		return all || now-sl.changedAt >= settleAfter || now/beat > sl.liveAt/beat && now-sl.liveAt > time.Second
	})
}

// Flush ends a frame. If a new round has begun, it sends what has changed.
// Rounds follow the room's tick, so peers send together and relays can batch.
func (s *Streams) Flush(now time.Duration, tick clock.Tick) {
	s.sender.tick = tick
	if number := int64(tick) * int64(s.cfg.Rate) / int64(s.mesh.TickRate()); number != s.sender.number {
		s.sender.send(now, number, s.overlay.writing)
	}
}

// Advance sends what a game wrote before it stopped calling [Streams.Flush].
func (s *Streams) Advance(now time.Duration) {
	if now-s.sender.round.now > 2*time.Second/time.Duration(s.cfg.Rate) && len(s.overlay.writing) > 0 {
		s.sender.send(now, s.sender.number+1, s.overlay.writing)
	}
	s.Expire(now, false)
}

// Expire drops the values of writers that have gone quiet, or all of others'
// values, whose ticks mean nothing once this peer has taken another room's clock.
func (s *Streams) Expire(now time.Duration, all bool) {
	if now >= s.expireAt || all {
		s.expireAt = now + time.Second
		s.overlay.expire(now, all)
		s.sender.expire(now)
		s.receiver.expire(now)
	}
}

// Message takes a stream, or its acknowledgement.
func (s *Streams) Message(now time.Duration, from, via mesh.ID, msg []byte) error {
	charter := s.mesh.Charter()
	switch t, r := wire.Open(msg); {
	case charter == nil:
	case t == wire.StreamAll:
		return s.receiver.onBroadcast(now, via, msg)
	case t == wire.Stream:
		return s.receiver.onDirect(now, charter.Seat(from), r)
	case charter.Seat(from) != nil:
		return s.sender.onAck(now, from, r)
	}
	return nil
}

// Stats returns the counters.
func (s *Streams) Stats() Stats { return s.sender.stats }
