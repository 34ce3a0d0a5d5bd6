package peer

import (
	"bytes"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// refreshWorld brings the game's world into line with the node's store, and emits the difference.
func (p *Peer) refreshWorld() {
	w := &p.world
	p.reportVoided()
	changed, everything := p.node.TakeChanges()
	again := w.again
	if w.again = nil; w.renamed {
		p.rebind()
	}
	if everything || w.renamed {
		for e := range w.all {
			if !e.local {
				again = append(again, e.key)
			}
		}
		changed = slices.Collect(p.node.Store.Records())
	}
	for _, r := range changed {
		if r.Live() == nil {
			p.refresh(r.ID, p.node.Store.Record(r.ID)) // It may have been forgotten, and learnt again.
		} else {
			p.refresh(r.ID, r)
		}
	}
	p.node.Streams.TakeChanges(p.refreshStreamed)
	if w.retry {
		again = append(again, slices.SortedFunc(maps.Keys(w.withheld), lww.ID.Compare)...)
	}
	w.retry, w.renamed = false, false
	for _, key := range again {
		p.refresh(key, p.node.Store.Record(key))
	}
}

// shown reports whether the game may see a live entity, and under which id.
func (p *Peer) shown(key lww.ID, lease *lww.Lease, e *entity) (Entity, bool) {
	c := p.room.charter
	if keeper := lease.Keeper(); keeper != 0 && keeper != p.self {
		if _, here := p.room.domains[keeper]; !here {
			return 0, false
		}
	}
	if c.NoClientSpawns && c.Shown(key.Maker, key.Entity.Domain()) != AuthorityDomain {
		// A world that the authority has loaded keeps its ids, in whatever domains.
		if authority := c.Owner(AuthorityDomain); authority == nil || authority.Player != key.Maker {
			return 0, false
		}
	}
	if e != nil {
		return e.id, true
	}
	name, ok := c.Name(key)
	return Entity(name), ok && p.world.byID[Entity(name)] == nil && name.Counter() != 0
}

func (p *Peer) refresh(key lww.ID, r *lww.Record) {
	if key.Entity.Domain() >= PredictedDomain {
		return
	}
	w := &p.world
	e := w.byKey(key)
	var id Entity
	var lease *lww.Lease
	visible := false
	if r != nil && r.Live() != nil {
		lease = r.Live()
		id, visible = p.shown(key, lease, e)
	}
	if !visible {
		if delete(w.withheld, key); lease != nil {
			w.withheld[key] = struct{}{}
		}
		if e != nil && !e.unborn {
			w.remove(e)
			w.retry = len(w.withheld) > 0
			p.announce(Event{Kind: Despawned, Entity: e.id}, e.detail)
		}
		return
	}

	born := e == nil
	if born {
		delete(w.withheld, key)
		e = entityWith(lease.Traits)
		e.id, e.key = id, key
		w.add(e)
	}
	moved, saw := e.epoch != lease.Epoch, e.detail
	e.record, e.keeper = r, lease.Keeper()
	e.paused = e.paused && !moved
	set, removed := p.copyCells(e, r)
	if e.detail = ownership.Detailed; e.cell(ownership.InScope) != nil {
		e.detail = p.post.scopes.Sees(scopePath(e.cell(ownership.InScope).value))
	}
	switch {
	case born:
		p.announce(Event{Kind: Spawned, Entity: id, Components: set}, e.detail)
	case saw == ownership.Unseen:
		p.announce(Event{Kind: Appeared, Entity: id, Components: p.namesOf(e)}, e.detail)
	case e.detail == ownership.Unseen:
		p.emit(Event{Kind: Vanished, Entity: id})
	case len(set) > 0 || len(removed) > 0:
		p.emit(Event{Kind: Changed, Entity: id, Components: set, Removed: removed})
	}
	p.refreshLease(e, lease, moved)
}

// refreshStreamed is refresh for an entity of which only some streamed values have changed, as most do in most frames.
func (p *Peer) refreshStreamed(key lww.ID, values []lww.Component) {
	e, first := p.world.byKey(key), len(p.names)
	if e == nil {
		return
	}
	for i := range values {
		if at, ok := e.find(values[i].Name); ok && gameSees(values[i].Name) {
			p.copyCell(e, &e.cells[at], &values[i])
		}
	}
	if len(p.names) > first {
		p.announce(Event{Kind: Changed, Entity: e.id, Components: slices.Clip(p.names[first:])}, e.detail)
	}
}

// announce emits an event about an entity, unless it is in a scope that this peer does not see.
func (p *Peer) announce(event Event, detail ownership.Detail) {
	if detail != ownership.Unseen {
		p.emit(event)
	}
}

func (p *Peer) refreshLease(e *entity, lease *lww.Lease, moved bool) {
	held, from := lease.Holder == p.self && p.node.Leases.Holds(e.record, p.Tick()), e.holder
	if lease.Holder == p.self && !held {
		p.world.again = append(p.world.again, e.key)
	}
	if lease.Epoch.Counter > 0 || from == 0 {
		from = lease.Grant.Author
	}
	switch {
	case held && (!e.held || moved):
		p.emit(Event{Kind: Acquired, Entity: e.id, Epoch: epochOf(lease.Epoch), Tick: lease.Since, Domain: p.domainOf(from, Nobody)})
	case e.held && !held:
		p.emit(Event{Kind: Lost, Entity: e.id, Epoch: epochOf(lease.Epoch), Domain: p.domainOf(lease.Holder, Nobody)})
	}
	e.epoch, e.holder = lease.Epoch, lease.Holder
	p.world.setHeld(e, held)
}

// copyCells makes an entity's cells match the store, and returns the names that differed.
func (p *Peer) copyCells(e *entity, r *lww.Record) (set, removed []string) {
	w := &p.world
	w.state = p.node.Streams.State(w.state[:0], r)
	if e.cells == nil {
		e.cells = make([]cell, 0, len(w.state))
	}
	first, i := len(p.names), 0
	drop := func(before string) {
		for i < len(e.cells) && (before == "" || e.cells[i].name() < before) {
			if c := &e.cells[i]; e.keeps(c) {
				i++
			} else {
				if c.value != nil && gameSees(c.name()) {
					removed = append(removed, c.name())
				}
				e.cells = slices.Delete(e.cells, i, i+1)
			}
		}
	}
	for _, stored := range w.state {
		if i >= len(e.cells) || e.cells[i].name() != stored.Name {
			if drop(stored.Name); i == len(e.cells) || e.cells[i].name() != stored.Name {
				e.cells = slices.Insert(e.cells, i, newCell(stored.Name))
			}
		}
		p.copyCell(e, &e.cells[i], &stored)
		i++
	}
	drop("")
	return slices.Clip(p.names[first:]), removed
}

// keeps reports whether a cell is the game's own, whatever the store says.
func (e *entity) keeps(c *cell) bool { return c.local || c.written && e.paused }

// copyCell lists the cell's name if its value changes.
func (p *Peer) copyCell(e *entity, c *cell, stored *lww.Component) {
	if e.keeps(c) {
		return
	}
	c.tick, c.streamed, c.written, c.atomic = stored.Tick, stored.Streamed, false, false
	if value := p.fromWire(stored.Value); !bytes.Equal(c.value, value) {
		if c.value = append(c.value[:0], value...); gameSees(c.name()) {
			p.names = append(p.names, c.name())
		}
	}
}

func gameSees(name string) bool { return !ownership.Reserved(name) || name == ownership.Position }

func (p *Peer) namesOf(e *entity) []string {
	first := len(p.names)
	for i := range e.cells {
		if c := &e.cells[i]; c.value != nil && gameSees(c.name()) {
			p.names = append(p.names, c.name())
		}
	}
	return slices.Clip(p.names[first:])
}

func (p *Peer) reportVoided() {
	hidden := func(name string) bool { return !gameSees(name) }
	for _, v := range p.node.Leases.TakeVoided() {
		name, _ := p.room.charter.Name(v.ID)
		event := Event{Kind: Voided, Entity: Entity(name), Components: slices.DeleteFunc(v.Set, hidden), Removed: slices.DeleteFunc(v.Removed, hidden), Despawn: v.Despawned}
		if e := p.world.byKey(v.ID); e != nil {
			event.Entity = e.id
			for _, c := range e.cells {
				if v.Held && c.streamed && !slices.Contains(event.Components, c.name()) {
					event.Components = append(event.Components, c.name())
				}
			}
		}
		if event.Despawn || len(event.Components)+len(event.Removed) > 0 {
			p.emit(event)
		}
	}
}
