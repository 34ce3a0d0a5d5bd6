package peer

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// commit hands the frame to the node, as one transaction and some streamed values.
func (p *Peer) commit(now time.Duration) (err error) {
	f := &p.frame
	if p.state == Connecting || p.leaving {
		return nil
	}
	if err := p.node.Err(); err != nil {
		return fmt.Errorf("commit: %w: %w", ErrClosed, err)
	}
	if i := slices.IndexFunc(f.touched, func(e *entity) bool { return p.forfeit(e) && e.needsTransaction() }); i >= 0 {
		err = fmt.Errorf("commit: entity %v: %w", f.touched[i].id, ErrNotHolder)
		f.notes = nil
		p.post.voidAnswers(0)
	}
	var ops []lww.Op
	for _, e := range f.touched {
		switch {
		case e.local:
			e.unborn = false
			e.clean()
		case err != nil || p.forfeit(e):
			p.void(e)
		case !e.paused || e.dead:
			ops = p.appendOps(now, ops, e)
		}
		e.touched = false
	}
	if len(ops) > 0 || len(f.notes) > 0 {
		p.node.Gossip.Commit(now, p.Tick(), ops, f.notes)
	}
	for _, e := range f.touched {
		if e.record == nil && !e.local && !e.unborn {
			e.record = p.node.Store.Record(e.key)
		}
	}
	clear(f.touched)
	f.touched, f.notes, f.size, f.busy = f.touched[:0], nil, 0, p.node.Gossip.Busy(now)
	f.stored = p.node.Store.Usage(p.self).Bytes
	p.sendPost(now)
	p.node.Frame(now, p.Tick())
	return err
}

// forfeit reports whether the lease under which an entity was written has ended.
func (p *Peer) forfeit(e *entity) bool {
	if e.local || e.unborn || e.policy == lww.Shared {
		return false
	}
	if e.record == nil || e.record.Live() == nil {
		return true
	}
	// Restating a pinned entity changes its epoch, and not its holder.
	lease := e.record.Live()
	return lease.Holder != p.self || lease.Epoch != e.epoch && e.policy != lww.Pinned
}

func (e *entity) needsTransaction() bool {
	return e.dead || e.giveTo != 0 || e.release || slices.ContainsFunc(e.cells, func(c cell) bool {
		return c.written && (!c.streamed || c.atomic || c.value == nil)
	})
}

// clean forgets which cells were written.
func (e *entity) clean() {
	e.giveTo, e.release = 0, false
	removals := false
	for i := range e.cells {
		e.cells[i].written, e.cells[i].atomic, removals = false, false, removals || e.cells[i].value == nil
	}
	if removals {
		e.cells = slices.DeleteFunc(e.cells, func(c cell) bool { return c.value == nil })
	}
}

// void gives up an entity's uncommitted writes. The next Update puts back what the store has.
func (p *Peer) void(e *entity) {
	event := Event{Kind: Voided, Entity: e.id, Despawn: e.dead}
	for _, c := range e.cells {
		if c.written && gameSees(c.name()) && c.value != nil {
			event.Components = append(event.Components, c.name())
		} else if c.written && gameSees(c.name()) {
			event.Removed = append(event.Removed, c.name())
		}
	}
	f := &p.frame
	p.post.voidAnswers(e.id)
	switch {
	case e.unborn && e.dead:
	case e.unborn:
		p.world.remove(e)
		f.undone = append(f.undone, event, Event{Kind: Despawned, Entity: e.id})
	default:
		p.world.again = append(p.world.again, e.key)
		if event.Despawn || event.Components != nil || event.Removed != nil {
			f.undone = append(f.undone, event)
		}
	}
	e.clean()
}

// appendOps streams an entity's writes, or turns them into operations.
func (p *Peer) appendOps(now time.Duration, ops []lww.Op, e *entity) []lww.Op {
	defer e.clean()
	var lease *lww.Lease
	op := lww.Op{ID: e.key}
	if !e.unborn {
		if lease = e.record.Live(); lease == nil {
			return ops // A shared entity that another has despawned.
		}
		op.Epoch = lease.Epoch
	}
	with := func(kind lww.OpKind, components []lww.Component) lww.Op {
		op.Kind, op.Components = kind, components
		return op
	}
	to := p.recipient(e)
	switch {
	case e.dead && e.unborn:
		return ops
	case e.dead:
		return append(ops, with(lww.Despawn, nil))
	case e.unborn:
		spawn := with(lww.Spawn, p.stateOf(e))
		traits := e.traits()
		traits.Born, spawn.Traits, e.unborn = p.room.charter.Term(), &traits, false
		ops = append(ops, spawn)
	case to == 0:
		set, removed := p.writes(now, e, lease)
		// Removals go first, so that the entity is never over its limits in between.
		if removed != nil {
			ops = append(ops, with(lww.Remove, removed))
		}
		if set != nil {
			ops = append(ops, with(lww.Set, set))
		}
	}
	if to != 0 {
		op.To = to
		ops = append(ops, with(lww.Grant, slices.DeleteFunc(p.stateOf(e), func(c lww.Component) bool { return c.Name == ownership.Locked })))
		e.epoch = lww.Epoch{Term: op.Epoch.Term, Counter: op.Epoch.Counter + 1}
		p.world.setHeld(e, false)
		p.frame.undone = append(p.frame.undone, Event{Kind: Lost, Entity: e.id, Epoch: epochOf(e.epoch), Domain: p.domainOf(to, Nobody)})
	}
	return ops
}

// recipient returns the other member that an entity goes to with this commit, or zero.
func (p *Peer) recipient(e *entity) mesh.ID {
	to := e.giveTo
	if e.release {
		to = p.node.Leases.Supervisor(e.scope())
	}
	if to == p.self {
		return 0
	}
	return to
}

// writes streams what it can of an entity's written cells, and returns the rest.
func (p *Peer) writes(now time.Duration, e *entity, lease *lww.Lease) (set, removed []lww.Component) {
	for i := range e.cells {
		c := &e.cells[i]
		if !c.written {
			continue
		}
		write := lww.Component{Name: c.name(), Value: p.toWire(c.value), Tick: c.tick, Streamed: c.streamed}
		if e.policy == lww.Shared {
			write.Tick = p.outbid(e.record, lease, write)
		}
		switch {
		case c.value == nil:
			removed = append(removed, write)
		case !c.streamed || c.atomic || !p.node.Streams.Write(now, e.record, write, c.detailed):
			write.Value = bytes.Clone(write.Value)
			set = append(set, write)
		}
	}
	return set, removed
}

// outbid stamps a write to a shared entity later than the one that it replaces.
func (p *Peer) outbid(r *lww.Record, lease *lww.Lease, write lww.Component) Tick {
	tick := write.Tick
	if old := lease.Version(write.Name); old != nil && old.By != lease.Grant {
		if tick = max(tick, old.Component.Tick); old.By.Author != p.self {
			tick = max(tick, old.Component.Tick+1)
		}
	}
	if _, streamed := p.node.Streams.Value(r, write.Name); streamed <= write.Tick+Tick(p.cfg.TickRate/2) {
		tick = max(tick, streamed)
	}
	return tick
}

// stateOf copies all of an entity that others may know.
func (p *Peer) stateOf(e *entity) (state []lww.Component) {
	for _, c := range e.cells {
		if c.value != nil && !c.local {
			state = append(state, lww.Component{Name: c.name(), Value: bytes.Clone(p.toWire(c.value)), Tick: c.tick, Streamed: c.streamed})
		}
	}
	return state
}
