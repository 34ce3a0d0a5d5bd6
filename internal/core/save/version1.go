package save

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
)

// upgradeVersion1 gives the entities of a version 1 file a header, and their references the wire's form.
func upgradeVersion1(w *World, checksum []byte) {
	// Two who load the same file have the same world.
	w.ID = binary.BigEndian.Uint64(checksum) | 1

	// A reference to a dead entity is all that tells of its id, which must not be minted again.
	minted := map[lww.Domain]uint32{}
	use := func(e lww.Entity) lww.ID {
		if e != 0 && e.Domain() < lww.PredictedDomain {
			minted[e.Domain()] = max(minted[e.Domain()], e.Counter())
		}
		return lww.ID{Entity: e}
	}
	for _, e := range w.Entities {
		use(e.Entity)
		for i := range e.Components {
			e.Components[i].Value = value.ToWire(e.Components[i].Value, use)
		}
	}
	for _, d := range slices.Sorted(maps.Keys(minted)) {
		w.Domains = append(w.Domains, Domain{Domain: d, Minted: minted[d]})
	}
}

// ClaimedBy returns a copy of a world from a version 1 file, which names no makers, with
// a player as the maker of everything. The player keeps home, the domain that its key gives it.
func (w *World) ClaimedBy(player lww.Player, home lww.Domain) *World {
	claimed := *w
	claimed.Entities, claimed.Domains = slices.Clone(w.Entities), slices.Clone(w.Domains)
	for i := range claimed.Entities {
		e := &claimed.Entities[i]
		e.Maker, e.Components = player, slices.Clone(e.Components)
		for j := range e.Components {
			c := &e.Components[j]
			c.Value = value.ToWire(value.FromWire(c.Value, w.Shown), func(id lww.Entity) lww.ID { return lww.ID{Maker: player, Entity: id} })
		}
	}
	for i := range claimed.Domains {
		if claimed.Domains[i].Domain == home {
			claimed.Domains[i].Player = player
		}
	}
	return &claimed
}
