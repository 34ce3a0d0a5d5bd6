package ownership

import (
	"maps"
	"slices"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
)

// recorder turns one frame's groups into journal entries. A group needs one if a split
// could void only a part of it, or if it builds on an entry that is not yet final.
type recorder struct {
	*replica
	ledger *ledger
	nextID func() entryID

	drafts []draft
	// heads has those of the entities that the frame has looked at, and relinked those that it has changed, in order.
	heads    map[lww.ID]heads
	relinked []lww.ID
}

// headsOf returns the heads of a held entity, less those that are final.
func headsOf(g *ledger, lease *lww.Lease) heads {
	h, ok := decodeCell[heads](lease, headsName)
	if !ok || h == nil {
		return heads{}
	}
	maps.DeleteFunc(h, func(_ string, id entryID) bool { return g.lines[id] == nil })
	return h
}

func (r *recorder) headsOf(id lww.ID) heads {
	if r.heads[id] == nil {
		r.heads[id] = heads{}
		if lease := r.live(id); lease != nil && lease.Traits.Policy != lww.Shared {
			r.heads[id] = headsOf(r.ledger, lease)
		}
	}
	return r.heads[id]
}

// head returns the entry that last wrote a cell, or zero. A shared entity has many
// writers and is never granted, so there the cell's own stamp says.
func (r *recorder) head(c CellID) entryID {
	if id, ok := r.headsOf(c.Entity)[c.Name]; ok {
		return id
	}
	switch lease := r.live(c.Entity); {
	case lease == nil || lease.Traits.Policy != lww.Shared:
	case c.Name == "":
		return r.ledger.writer(lease.Origin, c)
	case lease.Version(c.Name) != nil:
		return r.ledger.writer(lease.Version(c.Name).By, c)
	}
	return entryID{}
}

func (r *recorder) record(g *Group) {
	e := entry{Term: r.Charter().Term(), Spawned: g.Spawned}
	after := map[entryID]bool{}
	builds := func(c CellID) entryID {
		after[r.head(CellID{Entity: c.Entity})] = true
		after[r.head(c)] = true
		return r.head(c)
	}
	for _, c := range g.Reads {
		builds(c)
	}
	for _, w := range g.Writes {
		e.Steps = append(e.Steps, step{Cell: w.CellID, Was: w.Was, Streamed: w.Streamed, Prev: builds(w.CellID)})
	}
	for _, d := range g.Despawned {
		builds(CellID{Entity: d.Entity})
		for _, c := range d.State {
			builds(CellID{Entity: d.Entity, Name: c.Name})
		}
		d.State = r.withHeads(d.State, d.Entity, 0)
		e.Despawned = append(e.Despawned, d)
	}
	delete(after, entryID{})
	e.After = slices.SortedFunc(maps.Keys(after), entryID.compare)

	changed := slices.Compact(slices.SortedFunc(e.entities, lww.ID.Compare))
	for _, id := range changed {
		if lease := r.live(id); lease != nil && seizable(lease) {
			e.Under = append(e.Under, useOf(id, lease))
		}
	}
	if len(e.After) == 0 && (len(e.Under) == 0 || len(changed) == 1) {
		return
	}
	id := r.nextID()
	r.drafts = append(r.drafts, draft{id, e})
	for _, s := range e.Steps {
		r.headsOf(s.Cell.Entity)[s.Cell.Name] = id
	}
	for _, spawned := range e.Spawned {
		r.headsOf(spawned)[""] = id
	}
	r.relinked = append(r.relinked, changed...)
}

// seizable reports whether a host takes a lease from a holder that is cut off.
func seizable(lease *lww.Lease) bool {
	return lease.Traits.Policy != lww.Shared && !lease.Traits.DestroyOnLeave
}

// withHeads returns a copy of some components, with the entity's heads as they are now.
func (r *recorder) withHeads(state []lww.Component, id lww.ID, tick clock.Tick) []lww.Component {
	state = slices.DeleteFunc(slices.Clone(state), func(c lww.Component) bool { return c.Name == headsName })
	if h := r.headsOf(id); len(h) > 0 && len(state) < lww.MaxComponents {
		state = append(state, encode(headsName, h, tick))
	}
	return state
}

// link puts the new heads among a frame's operations.
func (r *recorder) link(ops []lww.Op, tick clock.Tick) []lww.Op {
	pending := map[lww.ID]bool{}
	for _, id := range r.relinked {
		pending[id] = true
	}
	for i := len(ops) - 1; i >= 0; i-- {
		op, lease := &ops[i], r.live(ops[i].ID)
		shared := op.Traits != nil && op.Traits.Policy == lww.Shared || lease != nil && lease.Traits.Policy == lww.Shared
		switch {
		case shared || op.Kind == lww.Despawn:
		case op.Kind == lww.Grant && (pending[op.ID] || lease != nil && lease.Cell(headsName) != nil):
			// A grant carries the game's copy of the state, whose heads may be a commit behind.
			op.Components = r.withHeads(op.Components, op.ID, tick)
		case !pending[op.ID]:
		case op.Kind == lww.Remove:
			ops = append(ops, lww.Op{Kind: lww.Set, ID: op.ID, Epoch: op.Epoch, Components: r.withHeads(nil, op.ID, tick)})
		default:
			op.Components = r.withHeads(op.Components, op.ID, tick)
		}
		delete(pending, op.ID)
	}
	return ops
}
