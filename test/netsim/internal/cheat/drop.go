package cheat

import (
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// drop draws the room's routes through the cheater, and passes nothing on. It
// still answers pings, and still claims to have every transaction.
func drop(c *Cheater) trick {
	return trick{
		receiving: shorten,
		sending: func(id mesh.LinkID, p []byte) {
			shorten(id, p)
			eachMessage(p, func(msg []byte) {
				if c.relayed(msg) {
					clear(msg)
					c.attempts++
				}
			})
		},
	}
}

// shorten says that an acknowledgement was held back for as long as can be said.
// Its reader takes that off the round trip, so both ends advertise a link of next to no length.
func shorten(_ mesh.LinkID, p []byte) {
	const delayAt, longest = 9, 0xfd
	if wire.Type(p[0]) == wire.Data && len(p) > delayAt {
		p[delayAt] = max(p[delayAt], longest)
	}
}

// relayed reports whether a message on its way out is another peer's.
func (c *Cheater) relayed(msg []byte) bool {
	self := c.node.ID()
	switch t, r := wire.Open(msg); t {
	case wire.Transaction:
		stamp, _ := gossip.Peek(msg)
		return stamp.Author != self
	case wire.Advert, wire.Charter:
		var signer mesh.Identity
		copy(signer[:], r.Take(len(signer)))
		return signer.ID() != self
	case wire.Routed, wire.NoteAll:
		r.Take(2)
		return mesh.ID(r.Uint64()) != self
	case wire.StreamAll:
		r.Take(1)
		writer := c.node.Mesh.Charter().Owner(lww.Domain(r.Uint16()))
		return writer == nil || writer.ID != self
	default:
		return false
	}
}
