package peer

import (
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
)

// MarshalCBOR encodes e under its tag.
func (e Entity) MarshalCBOR() ([]byte, error) { return value.AppendReference(nil, lww.Entity(e)), nil }

// UnmarshalCBOR decodes what MarshalCBOR made, or a plain number.
func (e *Entity) UnmarshalCBOR(b []byte) error {
	id, err := value.ReadReference(b)
	*e = Entity(id)
	return err
}

// toWire gives each reference in a value its entity's full name.
func (w *world) toWire(encoded []byte) []byte { return value.ToWire(encoded, w.keyOf) }

func (w *world) keyOf(id lww.Entity) lww.ID {
	if e := w.byID[Entity(id)]; e != nil && !e.local {
		return e.key
	}
	return lostKey(w.charter, id)
}

// lostKey returns the full name of an entity that is gone, from who mints in its domain. Without its maker,
// the reference would not follow that domain through a merge, and could come to name another room's entity.
func lostKey(c *charter.Charter, id lww.Entity) lww.ID {
	if c == nil || id == 0 {
		return lww.ID{Entity: id}
	}
	for _, s := range slices.Backward(c.Seats) {
		if c.Shown(s.Player, s.Domain) == id.Domain() {
			return lww.ID{Maker: s.Player, Entity: lww.MakeEntity(s.Domain, id.Counter())}
		}
	}
	for _, h := range slices.Backward(c.Homes()) {
		if c.Shown(h.Player, h.Domain) == id.Domain() {
			return lww.ID{Maker: h.Player, Entity: lww.MakeEntity(h.Domain, id.Counter())}
		}
	}
	return lww.ID{Entity: id}
}

// fromWire gives each reference in a value the id that a charter shows it under.
func fromWire(c *charter.Charter, encoded []byte) []byte {
	return value.FromWire(encoded, func(key lww.ID) lww.Entity {
		name, _ := c.Name(key)
		return name
	})
}

func (p *Peer) toWire(encoded []byte) []byte   { return p.world.toWire(encoded) }
func (p *Peer) fromWire(encoded []byte) []byte { return fromWire(p.room.charter, encoded) }

// unnamed gives references the ids that they were minted with, which no rebind changes.
func unnamed(encoded []byte) Raw {
	return value.FromWire(encoded, func(key lww.ID) lww.Entity { return key.Entity })
}

// checkReferences refuses a value that others will see if it names a local
// entity, since they would take the id for one of their own.
func checkReferences(encoded []byte) (err error) {
	value.Rename(encoded, func(e lww.Entity) lww.Entity {
		if e.Domain() == Nobody {
			err = fmt.Errorf("%w: it refers to %v, which is local", ErrInvalid, e)
		}
		return e
	})
	return err
}
