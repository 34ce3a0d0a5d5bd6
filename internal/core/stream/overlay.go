package stream

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// A value that its writer has neither renewed nor settled for this long is
// dropped. Peers may have missed different packets, and only the store agrees.
const expireAfter = 6 * time.Second

// overlay has the streamed values that hide the store's.
type overlay struct {
	cfg  *Config
	self mesh.ID

	// flows are found by the short id that packets carry. Those that share one are chained.
	flows map[lww.Entity]*flow
	// resting has the entities that could stream and show only stored values. Most
	// of a large world does, so they get no flow until they are woken.
	resting map[lww.Entity]*lww.Record
	// writing has the flows with unsettled values of this peer's; hearing, of others'.
	writing, hearing []*flow
	// changed has those with values that take has yet to give.
	changed []*flow
	taken   []Value
}

func (o *overlay) flow(id lww.ID) *flow {
	f := o.flows[id.Entity]
	for f != nil && f.id != id {
		f = f.next
	}
	return f
}

// wake gives a resting entity its flow, and reports whether there was one.
func (o *overlay) wake(e lww.Entity) bool {
	r := o.resting[e]
	if r != nil {
		o.track(r, false)
	}
	return r != nil
}

// track brings a flow into line with its record.
func (o *overlay) track(r *lww.Record, mayRest bool) {
	f, l, e := o.flow(r.ID), r.Live(), r.ID.Entity
	if o.resting[e] == r {
		delete(o.resting, e)
	}
	if f != nil && (l == nil || l.Grant != f.grant) {
		o.unlink(f)
		f = nil
	}
	if l == nil {
		return
	}
	var buffer [8]slot
	slots := buffer[:0]
	for i := range l.Cells {
		c := &l.Cells[i]
		if !c.Component.Streamed || c.Component.Value == nil || len(slots) == maxSlots {
			continue
		}
		next := slot{name: c.Component.Name}
		if old := f.slot(next.name); old != nil {
			next = *old
		}
		next.store(c, o.self)
		slots = append(slots, next)
	}
	if mayRest && len(slots) > 0 && o.resting[e] == nil && !slices.ContainsFunc(slots, func(s slot) bool { return s.live }) {
		o.resting[e] = r
		if f != nil {
			o.unlink(f)
		}
		return
	}
	if f == nil && len(slots) > 0 {
		f = &flow{id: r.ID, grant: l.Grant, next: o.flows[e]}
		o.flows[e] = f
	}
	if f != nil {
		f.slots, f.check, f.Terms, f.priority = append(f.slots[:0], slots...), o.check(l, slots), termsOf(r), 0
		f.framed = slices.ContainsFunc(o.cfg.Frame, func(name string) bool { return l.Cell(name) != nil })
	}
}

func (o *overlay) check(l *lww.Lease, slots []slot) byte {
	h := l.Grant.Seq*31 + uint64(l.Epoch.Counter)
	for i := range slots {
		h = hash(h, []byte(slots[i].name))
	}
	for i, name := range o.cfg.Frame {
		if c := l.Cell(name); c != nil {
			h = hash(h+uint64(i), c.Component.Value)
		}
	}
	return byte(h * 0x9e3779b97f4a7c15 >> 56)
}

func (o *overlay) unlink(f *flow) {
	f.slots = nil
	e := f.id.Entity
	switch before := o.flows[e]; {
	case before == f && f.next == nil:
		delete(o.flows, e)
	case before == f:
		o.flows[e] = f.next
	default:
		for before.next != f {
			before = before.next
		}
		before.next = f.next
	}
}

// write reports false if the component has no slot.
func (o *overlay) write(now time.Duration, id lww.ID, c *lww.Component, style Style) bool {
	f := o.flow(id)
	if f == nil && o.wake(id.Entity) {
		f = o.flow(id)
	}
	slot := f.slot(c.Name)
	if slot == nil || bytes.Equal(c.Value, slot.current()) {
		return slot != nil
	}
	slot.write(now, c, style)
	if !f.writing {
		f.writing = true
		o.writing = append(o.writing, f)
	}
	return true
}

// hear takes a value from another peer, if it is the entity's writer and the game allows the value.
func (o *overlay) hear(now time.Duration, writer mesh.ID, v *decodedValue, tick, horizon clock.Tick) {
	f := o.addressed(v.entity, v.check, writer)
	if f == nil || int(v.slot) >= len(f.slots) {
		return
	}
	if slot := &f.slots[v.slot]; !o.cfg.Valid(slot.name, v.value) || !slot.hear(now, v, tick, horizon) {
		return
	}
	o.noteChange(f)
	if !f.hearing {
		f.hearing = true
		o.hearing = append(o.hearing, f)
	}
}

// addressed returns the flow that a writer means by a short id and a check, or nil.
func (o *overlay) addressed(e lww.Entity, check byte, writer mesh.ID) *flow {
	for f := o.flows[e]; f != nil; f = f.next {
		if f.check == check && (f.Holder == writer || f.Holder == 0) {
			return f
		}
	}
	if o.wake(e) {
		return o.addressed(e, check, writer)
	}
	return nil
}

func (o *overlay) noteChange(f *flow) {
	o.cfg.Changed(f.Record)
	if !f.changed {
		f.changed = true
		o.changed = append(o.changed, f)
	}
}

func (o *overlay) take(take func(id lww.ID, values []Value)) {
	for _, f := range o.changed {
		f.changed, o.taken = false, o.taken[:0]
		for i := range f.slots {
			slot := &f.slots[i]
			c := lww.Component{Name: slot.name, Value: slot.stored, Tick: slot.storedTick, Streamed: true}
			if slot.live {
				c.Value, c.Tick = slot.value, slot.tick
			}
			if slot.changed {
				o.taken = append(o.taken, Value{c, slot.detailed})
			}
			slot.changed = false
		}
		if len(o.taken) > 0 {
			take(f.id, o.taken)
		}
	}
	clear(o.changed)
	o.changed = o.changed[:0]
}

// settle returns the operations that store those of this peer's values that are due.
func (o *overlay) settle(due func(*slot) bool) (ops []lww.Op) {
	o.writing = slices.DeleteFunc(o.writing, func(f *flow) bool {
		var resting []lww.Component
		f.writing = false
		for i := range f.slots {
			slot := &f.slots[i]
			f.writing = f.writing || slot.mine
			if slot.mine && due(slot) {
				resting = append(resting, lww.Component{Name: slot.name, Value: bytes.Clone(slot.value), Tick: slot.tick, Streamed: true})
			}
		}
		if resting != nil {
			ops = append(ops, lww.Op{Kind: lww.Set, ID: f.id, Epoch: f.Epoch, Components: resting})
		}
		return !f.writing
	})
	return ops
}

// expire drops the values of writers that have gone quiet, or all of others' values.
func (o *overlay) expire(now time.Duration, all bool) {
	o.changed = slices.DeleteFunc(o.changed, func(f *flow) bool { return f.slots == nil }) // A stalled game takes none.
	o.hearing = slices.DeleteFunc(o.hearing, func(f *flow) bool {
		f.hearing = false
		for i := range f.slots {
			switch slot := &f.slots[i]; {
			case !slot.live || slot.mine:
			case all || now-slot.changedAt > expireAfter:
				slot.live, slot.changed = false, true
				o.noteChange(f)
			default:
				f.hearing = true
			}
		}
		return !f.hearing
	})
}
