package peer

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// source says where a cell's value comes from. One that is not from the lease is
// also marked local, so it is never sent, saved or overwritten as a part of the lease.
type source uint8

const (
	fromLease source = iota
	fromLedger
	// fromShares is a counter's total.
	fromShares
)

// derive sets a cell that is not from the lease, and reports whether its value has changed. A nil value removes it.
func (e *entity) derive(name string, from source, value []byte, tick Tick) bool {
	i, exists := e.find(name)
	switch {
	case value == nil && (!exists || e.cells[i].source != from):
		return false
	case value == nil:
		e.cells = slices.Delete(e.cells, i, i+1)
		return true
	case !exists:
		i = e.insert(i, name)
	case e.cells[i].source == from && bytes.Equal(e.cells[i].value, value):
		return false
	}
	e.cells[i] = cell{interned: e.cells[i].interned, value: bytes.Clone(value), tick: tick, local: true, source: from}
	delete(e.kept, name)
	return true
}

// dropDerived removes the cells from a source that are no longer there, and appends their names.
func (e *entity) dropDerived(from source, has func(name string) bool, removed []string) []string {
	e.cells = slices.DeleteFunc(e.cells, func(c cell) bool {
		gone := c.source == from && !has(c.name())
		if gone {
			removed = append(removed, c.name())
		}
		return gone
	})
	return removed
}

// cellOf returns the cell that a component reads, or nil. A holder must not be able
// to pass off a value of its own as confirmed, by writing one under the same name.
func (d *declaration) cellOf(e *entity) *cell {
	if c := e.cell(d.name); c != nil && (!d.confirmed || c.source == fromLedger) {
		return c
	}
	return nil
}

// overrule puts the ledger's word on whether an entity lives in place of the store's.
func (p *Peer) overrule(key lww.ID, stored node.Entity) node.Entity {
	switch account := p.confirmed.view.Account(key); {
	case account.Scarce() && stored.Lease == nil:
		// Its body is late or lost. Nobody holds it meanwhile.
		return node.Entity{Lease: &lww.Lease{Traits: account.Birth.Traits}, State: slices.Clone(account.Birth.Components)}
	case account.Scarce():
		if stored.Lease.Traits.DestroyOnLeave {
			lease := *stored.Lease
			lease.Traits.DestroyOnLeave = false
			stored.Lease = &lease
		}
	case account.Despawned(), stored.Lease != nil && stored.Lease.Cell(ownership.Scarce) != nil:
		return node.Entity{}
	}
	return stored
}

// mirrorDerived brings an entity's confirmed values, counters and maps up to date, before its lease's state is
// mirrored. It appends the names of those that have changed to the Update's, and returns those that have gone.
func (p *Peer) mirrorDerived(e *entity, state []lww.Component) (removed []string) {
	account := p.confirmed.view.Account(e.key)
	removed = e.dropDerived(fromLedger, func(name string) bool { return account.Value(name) != nil }, nil)
	for _, v := range account.All() {
		if e.derive(v.Name, fromLedger, p.fromWire(v.Data), p.Tick()) {
			p.names = append(p.names, v.Name)
		}
	}
	if e.policy == lww.Shared {
		p.holdWrites(e, account.Scarce())
		removed = p.mirrorCounters(e, state, removed)
		p.mirrorMaps(e, state)
	}
	return removed
}

// holdWrites keeps the game's writes to a shared scarce entity until its body has come, since the store would drop them.
func (p *Peer) holdWrites(e *entity, scarce bool) {
	c := &p.confirmed
	switch {
	case !scarce:
	case !p.node.HasBody(e.key):
		if c.bodiless == nil {
			c.bodiless = map[*entity]bool{}
		}
		c.bodiless[e], e.paused = true, true
	case c.bodiless[e]:
		delete(c.bodiless, e)
		// It stays paused through this Update, or the body's state would replace those writes.
		c.embodied, e.paused = append(c.embodied, e), true
	}
}

// releaseWrites commits what holdWrites has kept, for the entities whose bodies have come.
func (p *Peer) releaseWrites(now time.Duration) {
	c := &p.confirmed
	maps.DeleteFunc(c.bodiless, func(e *entity, _ bool) bool { return e.dead })
	var edits []node.Edit
	for _, e := range c.embodied {
		e.paused = false
		if edit := p.editOf(e); len(edit.Writes) > 0 {
			edits = append(edits, edit)
			e.clean()
		}
	}
	c.embodied = nil
	if edits != nil {
		p.node.Commit(now, node.Frame{Tick: p.Tick(), Edits: edits}) // A shared entity has no lease to lapse.
	}
}
