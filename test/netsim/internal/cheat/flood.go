package cheat

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// What a flood sends in each Interval. The transactions are eight times a member's quota.
const (
	floodTransactions = 400
	floodNotes        = 10
)

// flood sends what the whole room must relay, and asks for what is dear to give.
func flood(c *Cheater) trick {
	return trick{act: func(now time.Duration, _ int) {
		n := c.node
		for range floodTransactions {
			c.commit(now)
		}
		for range floodNotes {
			n.SendNote(now, 0, delivery.Note{Channel: "flood", Latest: true, Data: make([]byte, delivery.MaxNote)}, mesh.Normal)
			c.attempts++
		}
		term := n.Mesh.Charter().Term()
		c.tell(now, wire.Start(wire.SnapshotAsk).Uint32(term.Number).Uint64(uint64(term.Host)).Flags(true))
		c.tell(now, wire.Start(wire.Ask).Uint64(uint64(term.Host)).Uvarint(1).Uvarint(1<<20))
	}}
}
