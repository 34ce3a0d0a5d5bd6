package peer

import (
	"bytes"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// refreshWorld brings the game's world into line with the node's, and emits the difference.
func (p *Peer) refreshWorld(changes *node.Changes) {
	w := &p.world
	p.reportVoided(changes.Voided)
	p.reportUndone(changes.Undone)
	changed, again := changes.Entities, w.again
	w.again = nil
	if w.renamed {
		p.rebind()
	}
	if changes.All || w.renamed {
		for e := range w.all {
			if !e.local {
				again = append(again, e.key)
			}
		}
		changed = p.node.Entities()
	}
	p.recordHistory(changes)
	for _, key := range changed {
		p.refresh(key)
	}
	p.node.TakeStreamed(p.refreshStreamed)
	if w.retry {
		again = append(again, slices.SortedFunc(maps.Keys(w.withheld), lww.ID.Compare)...)
	}
	w.retry, w.renamed = false, false
	for _, key := range again {
		p.refresh(key)
	}
	p.history.settle(w)
}

// recordHistory notes the writes that the game should hear of. It goes before the world takes their values.
func (p *Peer) recordHistory(changes *node.Changes) {
	if changes.Skipped {
		p.emit(Event{Kind: Skipped})
	}
	for _, w := range changes.Written {
		e := p.world.byKey(w.ID)
		c := e.cell(w.Name)
		if gameSees(w.Name) && (e == nil || e.detail != ownership.Unseen) && (c == nil || !e.keeps(c)) {
			p.history.add(pastWrite{cellKey{w.ID, w.Name}, p.fromWire(w.Value)}, c)
		}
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
	if c.NoClientSpawns && !byAuthority(c, key, lease) {
		return 0, false
	}
	if e != nil {
		return e.id, true
	}
	name, ok := c.Name(key)
	return Entity(name), ok && p.world.byID[Entity(name)] == nil && name.Counter() != 0
}

// byAuthority reports whether the room's authority spawned an entity, or loaded it from a save.
func byAuthority(c *charter.Charter, key lww.ID, lease *lww.Lease) bool {
	authority := c.Owner(AuthorityDomain)
	if c.Shown(key.Maker, key.Entity.Domain()) == AuthorityDomain || authority != nil && authority.Player == key.Maker {
		return true
	}
	return lease.Epoch.Term != lww.Term{} && c.Saved(key.Entity)
}

// refresh brings one entity up to date.
func (p *Peer) refresh(key lww.ID) {
	if key.Entity.Domain() >= PredictedDomain {
		return
	}
	w := &p.world
	e, stored := w.byKey(key), p.overrule(key, p.node.Entity(key, p.Tick()))
	lease := stored.Lease
	if lease == nil {
		delete(w.withheld, key)
		p.despawned(e)
		return
	}
	id, visible := p.shown(key, lease, e)
	standing, scope := p.standingOf(key, lease, e)
	if visible && standing == awaitingFamily {
		return
	}
	if !visible || standing == hiddenWithFamily {
		w.withheld[key] = struct{}{}
		p.despawned(e)
		return
	}

	born := e == nil
	if born {
		delete(w.withheld, key)
		e = entityWith(lease.Traits)
		e.id, e.key = id, key
		w.add(e)
	}
	moved, saw, parent := e.epoch != lease.Epoch, e.detail, w.parentOf(e)
	e.keptElsewhere = lease.Keeper() != 0 && lease.Keeper() != p.self
	e.paused = e.paused && !moved
	for i := range stored.State {
		stored.State[i].Value = p.fromWire(stored.State[i].Value)
	}
	first := len(p.names)
	underived := p.mirrorDerived(e, stored.State)
	var removed []string
	p.names, removed = e.mirror(stored.State, p.names)
	removed = append(removed, underived...)
	set := p.namesSince(first)
	e.detail = p.presence.Sees(scope)
	e.returned = stored.Held && (e.returned || !e.held && e.belongsTo(p.player))
	if e.returned {
		e.detail = ownership.Detailed
	}
	w.changed(e)
	switch {
	case born:
		p.announce(Event{Kind: Spawned, Entity: id, Components: set}, e.detail)
	case saw == ownership.Unseen:
		p.names = e.appendNames(p.names[:first])
		p.announce(Event{Kind: Appeared, Entity: id, Components: p.namesSince(first)}, e.detail)
	case e.detail == ownership.Unseen:
		p.emit(Event{Kind: Vanished, Entity: id})
	case len(set) > 0 || len(removed) > 0:
		p.emit(Event{Kind: Changed, Entity: id, Components: set, Removed: removed})
	}
	p.announceParent(e, parent, saw)
	p.refreshLease(e, stored, moved)
}

// despawned takes an entity out of the game's world, if it was there.
func (p *Peer) despawned(e *entity) {
	if e != nil && !e.unborn {
		p.world.bury(e)
		p.world.retry = len(p.world.withheld) > 0
		p.announce(Event{Kind: Despawned, Entity: e.id}, e.detail)
		p.hideChildren(e)
	}
}

// refreshStreamed is refresh for an entity of which only some streamed values have changed, as most do in most frames.
func (p *Peer) refreshStreamed(key lww.ID, values []stream.Value) {
	e, first := p.world.byKey(key), len(p.names)
	if e == nil {
		return
	}
	for i := range values {
		v := &values[i]
		at, ok := e.find(v.Name)
		if !ok || !gameSees(v.Name) {
			continue
		}
		v.Value = p.fromWire(v.Value)
		// A Physics value from another scope is kept fresh for a save or an heir, and is no news to the game.
		if e.mirrorCell(&e.cells[at], &v.Component) && (!v.Detailed || e.detail == ownership.Detailed) {
			p.names = append(p.names, v.Name)
		}
	}
	if len(p.names) > first {
		p.world.moved(e)
		p.announce(Event{Kind: Changed, Entity: e.id, Components: p.namesSince(first)}, e.detail)
	}
}

// announce emits an event about an entity, unless it is in a scope that this peer does not see.
func (p *Peer) announce(event Event, detail ownership.Detail) {
	if detail != ownership.Unseen {
		p.emit(event)
	}
}

// refreshLease emits Acquired and Lost. moved means that the lease is not the one that the game last saw.
func (p *Peer) refreshLease(e *entity, stored node.Entity, moved bool) {
	lease, held, from := stored.Lease, stored.Held, e.holder
	if lease.Holder == p.self && !held {
		p.world.again = append(p.world.again, e.key) // The lease is this peer's, from a later tick.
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
	if focus := e.cell(ownership.Focus); e.returned && focus != nil && bytes.Equal(focus.value, focusInTrust) {
		if p.SetFocus(e.id, true) != nil {
			p.world.again = append(p.world.again, e.key) // This peer cannot write yet.
		}
	}
}

func (p *Peer) reportVoided(voided []ownership.Voided) {
	hidden := func(name string) bool { return !gameSees(name) }
	for _, v := range voided {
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
