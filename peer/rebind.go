package peer

import (
	"cmp"
	"reflect"

	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
)

// rebind gives entities the ids that the host has renamed them to.
func (p *Peer) rebind() {
	w := &p.world
	renames := map[Entity]Entity{}
	var moving []*entity
	for e := range w.all {
		if name, ok := p.room.charter.Name(e.key); ok && !e.local && Entity(name) != e.id {
			renames[e.id], moving = Entity(name), append(moving, e)
		}
	}
	for _, e := range moving {
		w.remove(e)
	}
	for _, e := range moving {
		if w.byID[renames[e.id]] != nil {
			w.bury(e)
			p.announce(Event{Kind: Despawned, Entity: e.id}, e.detail) // It comes back when its new id is free.
			continue
		}
		p.emit(Event{Kind: Rebound, Entity: renames[e.id], Was: e.id})
		e.id = renames[e.id]
		w.add(e)
	}
	if len(renames) == 0 {
		return
	}
	for e := range w.all {
		e.renameReferences(func(id Entity) Entity { return cmp.Or(renames[id], id) })
		w.changed(e)
	}
}

// renameReferences mends the values that only this peer has. Those in the store are translated afresh.
func (e *entity) renameReferences(to func(Entity) Entity) {
	for i := range e.cells {
		if c := &e.cells[i]; e.local || e.unborn || c.local || c.written {
			c.value = value.Rename(c.value, func(id lww.Entity) lww.Entity { return lww.Entity(to(Entity(id))) })
		}
	}
	for name, kept := range e.kept {
		if kept != nil {
			v := reflect.New(reflect.TypeOf(kept)).Elem()
			v.Set(reflect.ValueOf(kept))
			renameFields(v, to)
			e.kept[name] = v.Interface()
		}
	}
}

// renameFields renames the references among a struct's exported fields. It follows
// no pointer, since what lies behind one is the game's own memory.
func renameFields(v reflect.Value, to func(Entity) Entity) {
	switch {
	case v.CanSet() && v.Type() == reflect.TypeFor[Entity]():
		v.SetUint(uint64(to(Entity(v.Uint()))))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			renameFields(field, to)
		}
	}
}
