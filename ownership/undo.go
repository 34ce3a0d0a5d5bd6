package ownership

import (
	"maps"
	"slices"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
)

// Undone is what a group of this peer's had done to one entity, before a split voided the group.
type Undone struct {
	ID         lww.ID
	Components []string
	Spawned    bool
	Despawned  bool
}

// undone lists what a line did, entity by entity.
func undone(l *line) (list []Undone) {
	for _, id := range slices.Compact(slices.SortedFunc(l.entities, lww.ID.Compare)) {
		u := Undone{ID: id, Spawned: slices.Contains(l.Spawned, id), Despawned: slices.ContainsFunc(l.Despawned, func(d Despawn) bool { return d.Entity == id })}
		for _, s := range l.Steps {
			if s.Cell.Entity == id {
				u.Components = append(u.Components, s.Cell.Name)
			}
		}
		list = append(list, u)
	}
	return list
}

// undoHeld returns the operations by which an entity's holder takes back what void groups wrote to it.
// They move its heads back too, so it makes no difference who has done so before, or how often.
func undoHeld(g *ledger, id lww.ID, lease *lww.Lease, tick clock.Tick) []lww.Op {
	h := headsOf(g, lease)
	if g.isVoid(h[""]) {
		return []lww.Op{{Kind: lww.Despawn, ID: id, Epoch: lease.Epoch}}
	}
	var r restoration
	for _, name := range slices.Sorted(maps.Keys(h)) {
		if s := g.rewind(CellID{Entity: id, Name: name}, h[name]); s != nil {
			r.add(s, tick)
			h[name] = s.Prev
		}
	}
	if len(r.set)+len(r.remove) == 0 {
		return nil
	}
	maps.DeleteFunc(h, func(_ string, id entryID) bool { return id == entryID{} })
	if len(h) == 0 {
		r.remove = append(r.remove, lww.Component{Name: headsName, Tick: tick})
	} else {
		r.set = append(r.set, encode(headsName, h, tick))
	}
	return writeOps(id, lease.Epoch, r.remove, r.set)
}

// undoShared is undoHeld for a shared entity, in which each cell's stamp says who wrote it.
func undoShared(g *ledger, id lww.ID, lease *lww.Lease, tick clock.Tick) []lww.Op {
	if g.isVoid(g.writer(lease.Origin, CellID{Entity: id})) {
		return []lww.Op{{Kind: lww.Despawn, ID: id, Epoch: lease.Epoch}}
	}
	var r restoration
	done := map[CellID]bool{}
	for _, l := range g.byEntity[id] {
		for _, written := range l.Steps {
			c, last := written.Cell, lease.Version(written.Cell.Name)
			if !l.void || c.Entity != id || last == nil || done[c] {
				continue
			}
			done[c] = true
			if s := g.rewind(c, g.writer(last.By, c)); s != nil {
				r.add(s, max(tick, last.Component.Tick+1))
			}
		}
	}
	return writeOps(id, lease.Epoch, r.remove, r.set)
}

// restoration is the writes that put some cells back.
type restoration struct{ set, remove []lww.Component }

// add leaves out a value that no transaction could carry, so that another's journal cannot get this peer banned.
func (r *restoration) add(s *step, tick clock.Tick) {
	c := lww.Component{Name: s.Cell.Name, Value: s.Was, Tick: tick, Streamed: s.Streamed}
	switch op := (lww.Op{Kind: lww.Remove, Components: []lww.Component{c}}); {
	case op.Check() != nil:
	case len(s.Was) == 0:
		r.remove = append(r.remove, c)
	default:
		r.set = append(r.set, c)
	}
}
