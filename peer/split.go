package peer

import (
	"slices"

	"github.com/dunlin/dunlin/ownership"
)

func (p *Peer) reportUndone(undone []ownership.Undone) {
	for _, u := range undone {
		name, _ := p.room.charter.Name(u.ID)
		names := slices.DeleteFunc(u.Components, func(name string) bool { return !gameSees(name) })
		p.emit(Event{Kind: Undone, Entity: Entity(name), Components: names, Spawn: u.Spawned, Despawn: u.Despawned})
	}
}
