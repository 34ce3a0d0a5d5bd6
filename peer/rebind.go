package peer

import "encoding/binary"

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
			p.announce(Event{Kind: Despawned, Entity: e.id}, e.detail) // It comes back when its new id is free.
			continue
		}
		p.emit(Event{Kind: Rebound, Entity: renames[e.id], Was: e.id})
		e.id = renames[e.id]
		w.add(e)
	}
	// What is in the store is translated afresh. These are the values that only this peer has.
	for e := range w.all {
		for i := range e.cells {
			if c := &e.cells[i]; len(renames) > 0 && (e.local || c.local || c.written) {
				c.value = renameReferences(c.value, renames)
			}
		}
	}
}

func renameReferences(value []byte, renames map[Entity]Entity) []byte {
	return rewrite(value, shortEntity, 4, func(dst, reference []byte) []byte {
		e := Entity(binary.BigEndian.Uint32(reference))
		if to, ok := renames[e]; ok {
			e = to
		}
		return appendEntity(dst, e)
	})
}
