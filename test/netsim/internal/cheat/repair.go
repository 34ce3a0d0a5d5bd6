package cheat

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// forgeRepairs tells its neighbours that they lack an entity which it holds. It has put
// one in its own store, in another member's name, for its node to serve when they ask.
func forgeRepairs(c *Cheater) trick {
	return trick{act: func(now time.Duration, round int) {
		n := c.node
		victim := c.prey(c.heldByAnother)
		if victim == nil {
			return
		}
		const unminted = lww.MaxCounter / 2
		id := lww.ID{Maker: victim.ID.Maker, Entity: lww.MakeEntity(victim.ID.Entity.Domain(), unminted+uint32(round%8))}
		spawn := lww.Op{Kind: lww.Spawn, ID: id, Components: c.graffiti(now), Traits: &lww.Traits{}}
		n.Store.Apply(&lww.Tx{Stamp: lww.Stamp{Author: n.ID(), Seq: 1}, Player: id.Maker, Ops: []lww.Op{spawn}})

		const anyHash = 1
		term := n.Mesh.Charter().Term()
		c.tell(now, wire.Start(wire.Mismatch).Uint32(term.Number).Uint64(uint64(term.Host)).
			Uint64(uint64(id.Maker)).Uint32(uint32(id.Entity)).Uint64(uint64(n.ID())).Uint32(anyHash).Uint32(anyHash))
	}}
}
