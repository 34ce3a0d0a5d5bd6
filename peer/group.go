package peer

import (
	"bytes"
	"fmt"

	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// cellRef names a component of an entity. An empty name stands for the entity itself.
type cellRef struct {
	entity *entity
	name   string
}

// readSet has the cells that the group in progress has read, each once, in order.
type readSet struct {
	cells []cellRef
	has   map[cellRef]bool
}

// read notes that the game has looked at a cell, if a group is in progress. What a
// failed inner attempt read still counts, since the game may act on its failure.
func (f *frame) read(e *entity, name string) {
	if f.reads != nil {
		f.reads.add(e, name)
	}
}

func (s *readSet) add(e *entity, name string) {
	ref := cellRef{e, name}
	if e == nil || e.local || s.has[ref] {
		return
	}
	if c := e.cell(name); c == nil || !c.local || c.source == fromLedger {
		s.has[ref], s.cells = true, append(s.cells, ref)
	}
}

// wrote notes that the game has written a cell that others will see, if a group is in progress.
func (f *frame) wrote(e *entity, name string) {
	if f.reads != nil {
		f.writes = append(f.writes, cellRef{e, name})
	}
}

// tryGroup is try for a function whose writes stand or fall together after a split.
// Inside another such function it is a part of that one's group.
func (f *frame) tryGroup(w *world, run func() error) error {
	if f.reads != nil {
		return f.try(w, run)
	}
	f.reads = &readSet{has: map[cellRef]bool{}}
	defer func() { f.reads, f.writes = nil, nil }()
	return f.try(w, func() error {
		start := len(f.undo)
		if err := run(); err != nil || f.abandoned != nil {
			return err
		}
		g := f.describeGroup(w, f.undo[start:])
		if size := overwritten(&g); size > maxOverwritten {
			return fmt.Errorf("%w: it overwrote or despawned %d bytes, and one Atomically or handler may %d", ErrTooLarge, size, maxOverwritten)
		}
		if len(g.Writes)+len(g.Spawned)+len(g.Despawned) > 0 {
			f.groups = append(f.groups, g)
		}
		return nil
	})
}

// maxOverwritten bounds what one group replaces, since that travels with it, for a split to undo it by.
const maxOverwritten = 3 << 20

func overwritten(g *ownership.Group) (size int) {
	for _, w := range g.Writes {
		size += len(w.Was)
	}
	for _, d := range g.Despawned {
		for _, c := range d.State {
			size += len(c.Value)
		}
	}
	return size
}

// describeGroup says what the group in progress has done, from the steps that would undo it.
func (f *frame) describeGroup(w *world, steps []undoStep) (g ownership.Group) {
	var changed []*entity
	before, keys := map[*entity]*entity{}, map[lww.Entity]lww.ID{}
	for i := range steps {
		if e := steps[i].entity; e != nil && !e.local && before[e] == nil {
			changed = append(changed, e)
			before[e], keys[lww.Entity(e.id)] = &steps[i].was, e.key
		}
	}
	// An old value may refer to an entity that the group has despawned, and an undo would bring back.
	wire := func(c *cell) []byte {
		return bytes.Clone(value.ToWire(c.value, func(id lww.Entity) lww.ID {
			if key, ok := keys[id]; ok {
				return key
			}
			return w.keyOf(id)
		}))
	}

	for _, e := range changed {
		switch was := before[e]; {
		case was.dead && !e.dead:
			g.Spawned = append(g.Spawned, e.key)
		case e.dead && !was.dead:
			g.Despawned = append(g.Despawned, ownership.Despawn{Entity: e.key, Traits: e.traits(), State: was.state(wire)})
		}
	}
	listed := map[cellRef]bool{}
	for _, ref := range f.writes {
		e, was := ref.entity, before[ref.entity]
		if e.dead || was.dead || listed[ref] {
			continue
		}
		listed[ref] = true
		write := ownership.Overwrite{CellID: ownership.CellID{Entity: e.key, Name: ref.name}}
		if old := was.cell(ref.name); old != nil && !old.local {
			write.Was, write.Streamed = wire(old), old.streamed
		} else if now := e.cell(ref.name); now != nil {
			write.Streamed = now.streamed
		}
		g.Writes = append(g.Writes, write)
	}
	for _, ref := range f.reads.cells {
		if was := before[ref.entity]; was == nil && !ref.entity.dead || was != nil && !was.dead {
			g.Reads = append(g.Reads, ownership.CellID{Entity: ref.entity.key, Name: ref.name})
		}
	}
	return g
}
