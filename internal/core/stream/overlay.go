// Package stream carries the components that change every frame. It is an overlay
// on the store: only the newest value matters, nothing is resent, and a change of
// lease wipes it. A value that has stopped changing is settled by a transaction.
package stream

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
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
	// A value that its writer has neither renewed nor settled for this long is
	// dropped. Peers may have missed different packets, and only the store agrees.
	expireAfter = 6 * time.Second
)

// Streams is one peer's overlay.
type Streams struct {
	mesh *mesh.Mesh
	cfg  Config

	// flows are found by the short id that packets carry. Those that share one are chained.
	flows map[lww.Entity]*flow
	// resting has the entities that could stream and show only stored values. Most
	// of a large world does, so they get no flow until they are woken.
	resting map[lww.Entity]*lww.Record
	// writing has the flows with unsettled values of this peer's; hearing, of others'.
	writing, hearing []*flow
	// changed has those with values that [Streams.TakeChanges] has yet to give.
	changed []*flow

	sending
	seen     map[lww.Domain]*recentMessages
	relay    []byte
	taken    []lww.Component
	expireAt time.Duration
	stats    Stats
}

// Config sets up Streams. Priority and Frame are optional.
type Config struct {
	// Rate is how many times a second changes are sent to those who want them.
	Rate int
	// Audience says who wants an entity in this round. With wide, it includes those in its scope but out of range.
	Audience func(r *lww.Record, wide bool) Audience
	// Valid judges a value from another peer.
	Valid func(name string, value []byte) bool
	// Changed is called when a value has come from another peer, or has expired. [Streams.TakeChanges] gives the value.
	Changed func(r *lww.Record)
	// Priority weighs an entity against the others, from 1 up, when a round cannot afford them all.
	Priority func(r *lww.Record) int
	// Frame names the components that give streamed values their meaning, as a parent does a
	// position. A value that was streamed before a change to one is not shown after it, nor the reverse.
	Frame []string
}

// Audience is who wants an entity's changes at the full rate.
type Audience struct {
	Everyone bool
	Peers    []mesh.ID
	// Scoped means that the entity's detailed components are for Peers alone.
	Scoped bool
}

// flow is the overlay of one entity.
type flow struct {
	record *lww.Record
	// id, grant and writer are the record's, kept here so that a packet need not visit it. Anyone writes if writer is zero.
	id     lww.ID
	grant  lww.Stamp
	writer mesh.ID
	// slots has the streamed components by name. A packet refers to them by
	// index, and check tells whether its sender had the same list and lease.
	slots []slot
	check byte

	writing, hearing, changed bool
	next                      *flow
}

type slot struct {
	name string
	// value and tick hide the store's cell while live.
	value         []byte
	tick          clock.Tick
	live, changed bool

	// mine marks a value that this peer wrote, and must settle.
	mine, detailed         bool
	unsentFast, unsentSlow bool
	changedAt, liveAt      time.Duration
	stored                 lww.Cell
}

// New returns the overlay of a store.
func New(m *mesh.Mesh, store *lww.Store, cfg Config) *Streams {
	s := &Streams{mesh: m, cfg: cfg, flows: map[lww.Entity]*flow{}, resting: map[lww.Entity]*lww.Record{}, seen: map[lww.Domain]*recentMessages{}}
	store.Watch(func(r *lww.Record) { s.track(r, true) })
	return s
}

func (s *Streams) flow(r *lww.Record) *flow {
	f := s.flows[r.ID.Entity]
	for f != nil && f.record != r {
		f = f.next
	}
	return f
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

// wake gives a resting entity its flow, and reports whether there was one.
func (s *Streams) wake(e lww.Entity) bool {
	r := s.resting[e]
	if r != nil {
		s.track(r, false)
	}
	return r != nil
}

// track brings a flow into line with its record.
func (s *Streams) track(r *lww.Record, mayRest bool) {
	f, l, e := s.flow(r), r.Live(), r.ID.Entity
	if s.resting[e] == r {
		delete(s.resting, e)
	}
	if f != nil && (l == nil || l.Grant != f.grant) {
		s.unlink(f)
		f = nil
	}
	if l == nil {
		return
	}
	var buffer [8]slot
	slots, check := buffer[:0], l.Grant.Seq*31+uint64(l.Epoch.Counter)
	for _, c := range l.Cells {
		if !c.Component.Streamed || c.Component.Value == nil || len(slots) == maxSlots {
			continue
		}
		next := slot{name: c.Component.Name}
		if old := f.slot(next.name); old != nil {
			next = *old
		}
		if !sameCell(&next.stored, &c) && (c.Component.Tick >= next.tick || c.By.Author == s.mesh.ID()) {
			next.live, next.mine, next.unsentFast, next.unsentSlow = false, false, false, false
		}
		next.stored = c
		slots, check = append(slots, next), hash(check, []byte(next.name))
	}
	if mayRest && len(slots) > 0 && s.resting[e] == nil && !slices.ContainsFunc(slots, func(s slot) bool { return s.live }) {
		if s.resting[e] = r; f != nil {
			s.unlink(f)
		}
		return
	}
	if f == nil && len(slots) > 0 {
		f = &flow{record: r, id: r.ID, grant: l.Grant, next: s.flows[e]}
		s.flows[e] = f
	}
	if f != nil {
		f.slots, f.check, f.writer = append(f.slots[:0], slots...), byte(check>>32), l.Holder
	}
}

func sameCell(a, b *lww.Cell) bool {
	return a.By == b.By && a.Component.Tick == b.Component.Tick && bytes.Equal(a.Component.Value, b.Component.Value)
}

func (s *Streams) unlink(f *flow) {
	f.slots = nil
	e := f.record.ID.Entity
	switch before := s.flows[e]; {
	case before == f && f.next == nil:
		delete(s.flows, e)
	case before == f:
		s.flows[e] = f.next
	default:
		for before.next != f {
			before = before.next
		}
		before.next = f.next
	}
}

// Style says how a component is streamed.
type Style struct {
	// Detailed means at the full rate only within the entity's own scope.
	Detailed bool
	// Grid is the one to which the value has been rounded, if any.
	Grid Grid
}

// Write is Put with no grid.
func (s *Streams) Write(now time.Duration, r *lww.Record, c lww.Component, detailed bool) bool {
	return s.Put(now, r, c, Style{Detailed: detailed})
}

// Put streams a value, which it copies. It reports false if the component must
// go by transaction instead: the first time, so that everyone learns that it is
// streamed, and when it is too large.
func (s *Streams) Put(now time.Duration, r *lww.Record, c lww.Component, style Style) bool {
	f := s.flow(r)
	if f == nil && s.wake(r.ID.Entity) {
		f = s.flow(r)
	}
	slot := f.slot(c.Name)
	if slot == nil || len(c.Value) > MaxValue {
		return false
	}
	if bytes.Equal(c.Value, slot.current()) {
		return true
	}
	if !slot.mine {
		slot.liveAt = now
	}
	slot.value, slot.tick, slot.changedAt, slot.detailed = append(slot.value[:0], c.Value...), c.Tick, now, style.Detailed
	slot.live, slot.mine, slot.unsentFast, slot.unsentSlow = true, true, true, true
	if !f.writing {
		f.writing, s.writing = true, append(s.writing, f)
	}
	return true
}

func (s *slot) current() []byte {
	if s.live {
		return s.value
	}
	return s.stored.Component.Value
}

// State appends an entity's components, streamed values in place of stored ones.
// The values are valid until the next input.
func (s *Streams) State(dst []lww.Component, r *lww.Record) []lww.Component {
	l := r.Live()
	if l == nil {
		return dst
	}
	var slots []slot
	if f := s.flow(r); f != nil {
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
	if slot := s.flow(r).slot(name); slot != nil && slot.live {
		return slot.value, slot.tick
	}
	if l := r.Live(); l != nil {
		if c := l.Cell(name); c != nil {
			return c.Component.Value, c.Component.Tick
		}
	}
	return nil, 0
}

// Settle returns the operations that put this peer's resting values into the
// store, or all of its values. The caller commits them.
func (s *Streams) Settle(now time.Duration, all bool) (ops []lww.Op) {
	beat := checkpointAfter * time.Duration(max(1, len(s.mesh.Charter().Seats)/checkpointRoom))
	s.writing = slices.DeleteFunc(s.writing, func(f *flow) bool {
		var resting []lww.Component
		f.writing = false
		for i := range f.slots {
			slot := &f.slots[i]
			if !slot.mine {
				continue
			}
			// Checkpoints fall on the same beat, so that they share a transaction.
			if f.writing = true; all || now-slot.changedAt >= settleAfter || now/beat > slot.liveAt/beat && now-slot.liveAt > time.Second {
				resting = append(resting, lww.Component{Name: slot.name, Value: bytes.Clone(slot.value), Tick: slot.tick, Streamed: true})
			}
		}
		if resting != nil {
			ops = append(ops, lww.Op{Kind: lww.Set, ID: f.record.ID, Epoch: f.record.Live().Epoch, Components: resting})
		}
		return !f.writing
	})
	return ops
}

// Expire drops the values of writers that have gone quiet, or all of others'
// values, whose ticks mean nothing once this peer has taken another room's clock.
func (s *Streams) Expire(now time.Duration, all bool) {
	if now < s.expireAt && !all {
		return
	}
	s.expireAt = now + time.Second
	maps.DeleteFunc(s.seen, func(d lww.Domain, _ *recentMessages) bool { return s.mesh.Charter().Owner(d) == nil })
	s.changed = slices.DeleteFunc(s.changed, func(f *flow) bool { return f.slots == nil }) // A stalled game takes none.
	s.hearing = slices.DeleteFunc(s.hearing, func(f *flow) bool {
		f.hearing = false
		for i := range f.slots {
			switch slot := &f.slots[i]; {
			case !slot.live || slot.mine:
			case all || now-slot.changedAt > expireAfter:
				slot.live, slot.changed = false, true
				s.noteChange(f)
			default:
				f.hearing = true
			}
		}
		return !f.hearing
	})
}

// hash folds bytes into h by FNV-1a, which every machine computes alike.
func hash(h uint64, b []byte) uint64 {
	for _, c := range b {
		h = (h ^ uint64(c)) * 1099511628211
	}
	return h
}

// Stats says how far streams have given way to a thin uplink.
type Stats struct {
	// Sent counts the updates of entities that left in their round, and Deferred those put off to a later one.
	Sent, Deferred uint64
}

// Stats returns the counters.
func (s *Streams) Stats() Stats { return s.stats }
