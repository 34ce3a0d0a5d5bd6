package charter

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// maxHomes bounds the domains that a charter remembers from a save, and maxKeptHomes those
// that it keeps for their players. So a full room of newcomers still finds domains.
const (
	maxHomes     = int(lww.PredictedDomain)
	maxKeptHomes = MaxMembers
)

// Origin is what a room starts from. Most of it is for a saved world, and the zero value is a new one.
type Origin struct {
	World uint64
	// Generation is that of the room that saved it.
	Generation uint32
	// Time is where the room's clock starts.
	Time time.Duration
	// Homes has each domain that the world has used, the most recent players' last.
	Homes   []Home
	Renames []Rename
	// Limit, if not zero, is a cap on members that the signal server sets.
	Limit int
}

// Found starts a room with this peer as its host. room is a random number, and not zero.
func (m *Machine) Found(now time.Duration, room uint64, from Origin) {
	c := &Charter{
		Room: room, World: cmp.Or(from.World, room), limit: min(m.cfg.Limit, cmp.Or(from.Limit, MaxMembers)), founded: from.Time.Truncate(time.Millisecond),
		Lineage: lww.Lineage{}.Extend(lww.Term{Number: 1, Host: m.cfg.Self}),
		homes:   slices.Clone(from.Homes[max(0, len(from.Homes)-maxHomes):]),
		renames: slices.Clone(from.Renames[max(0, len(from.Renames)-maxRenames):]),
	}
	if from.World != 0 {
		c.Generation = from.Generation + 1
	}
	for i := range len(c.homes) - maxKeptHomes {
		c.homes[i].Player = 0
	}
	c.index()
	m.skew = from.Time - now
	m.seat(now, c, &m.peers.byID[m.cfg.Self].Peer)
	m.enact(now, c)
}
