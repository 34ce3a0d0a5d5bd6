package node

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/save"
	"github.com/dunlin/dunlin/lww"
)

// Found starts a room with this peer alone in it.
func (n *Node) Found(now time.Duration) { n.found(now, charter.Origin{}) }

func (n *Node) found(now time.Duration, from charter.Origin) {
	n.Mesh.FoundFrom(now, from)
	n.Leases.Follow(now)
}

// Load is Found for a saved world, whose clock starts at roomTime. It reports the first entity that the store would not have.
//
// The entities keep their makers and ids, so this peer seizes them under the founding term.
// If the room then meets the one in which its world is live, that term is void, and they go with it.
func (n *Node) Load(now time.Duration, w *save.World, roomTime time.Duration) (refused lww.ID, ok bool) {
	from := charter.Origin{World: w.ID, Generation: w.Generation, Time: roomTime}
	for _, d := range w.Domains {
		from.Homes = append(from.Homes, charter.Home{Mint: charter.Mint{Player: d.Player, Domain: d.Domain}, Minted: d.Minted})
	}
	for _, r := range w.Renames {
		from.Renames = append(from.Renames, charter.Rename{Mint: charter.Mint{Player: r.Player, Domain: r.Domain}, To: r.To})
	}
	n.found(now, from)
	n.loaded = n.Mesh.Charter()

	var ops []lww.Op
	for i := range w.Entities {
		e := &w.Entities[i]
		state := make([]lww.Component, 0, len(e.Components))
		for j := range e.Components {
			if c := e.Components[j].Stored(); !e.Components[j].Confirmed {
				c.Tick = min(c.Tick, w.Tick)
				state = append(state, c)
			}
		}
		ops = n.appendSeizure(ops, e.ID(), e.Traits(), state)
	}
	n.Leases.Commit(now, n.Tick(now), ops)
	n.Gossip.Loaded(now)
	for i := range w.Entities {
		if id := w.Entities[i].ID(); n.Store.Record(id) == nil {
			return id, false
		}
	}
	return lww.ID{}, true
}

// appendSeizure appends the operations that bring an entity into a loaded world.
func (n *Node) appendSeizure(ops []lww.Op, id lww.ID, traits lww.Traits, state []lww.Component) []lww.Op {
	op := lww.Op{Kind: lww.Seize, ID: id, Epoch: lww.Epoch{Term: n.loaded.Term()}, To: n.ID(), Traits: &traits}
	if traits.Policy == lww.Shared {
		op.To = 0
	}
	// An entity that never changes hands may have outgrown what one operation can carry.
	const maxPart = 3 << 20
	for {
		count, size := 0, 0
		for count < min(len(state), lww.MaxComponents) && size+state[count].Size() <= maxPart {
			count, size = count+1, size+state[count].Size()
		}
		op.Components, state = state[:count:count], state[count:]
		ops = append(ops, op)
		if len(state) == 0 {
			return ops
		}
		op = lww.Op{Kind: lww.Set, ID: id, Epoch: op.Epoch}
	}
}

// provisional reports whether this peer loaded a world, and has not merged into another world since.
func (n *Node) provisional() bool {
	return n.loaded != nil && n.Leases.Charter().World == n.loaded.World
}

// Unused reports whether the world of the room that this peer is in now has never had an entity of an id that it minted elsewhere.
func (n *Node) Unused(id lww.ID) bool {
	c, r := n.Leases.Charter(), n.Store.Record(id)
	_, named := c.Name(id)
	return named && (r == nil || r.Winning() == nil) && id.Entity.Counter() > n.Store.Minted(id.Entity.Domain()) && !c.Saved(id.Entity)
}

// Header returns what a save must say of the room under a charter, so that no id is minted twice
// and each player gets its domain back. used has the ids that the game knows of.
func (n *Node) Header(c *charter.Charter, used []lww.ID) save.Header {
	h := save.Header{ID: c.World, Generation: c.Generation}
	var minted [lww.PredictedDomain]uint32
	for d := range minted {
		minted[d] = n.Store.Minted(lww.Domain(d))
	}
	// A player's domain is the last that is listed for it. A seat is forgotten some
	// minutes after its player has gone, and then only its entities tell of it.
	var mints []charter.Mint
	listed := map[charter.Mint]bool{}
	for _, home := range c.Homes() {
		listed[home.Mint] = true
		minted[home.Domain], mints = max(minted[home.Domain], home.Minted), append(mints, home.Mint)
	}
	for _, id := range used {
		mint := charter.Mint{Player: id.Maker, Domain: id.Entity.Domain()}
		minted[mint.Domain] = max(minted[mint.Domain], id.Entity.Counter())
		if !listed[mint] && !slices.ContainsFunc(c.Homes(), func(h charter.Home) bool { return h.Domain == mint.Domain }) {
			mints = append(mints, mint)
		}
		listed[mint] = true
	}
	for _, s := range c.Seats {
		mint := charter.Mint{Player: s.Player, Domain: s.Domain}
		minted[s.Domain] = max(minted[s.Domain], s.First)
		mints = append(slices.DeleteFunc(mints, func(m charter.Mint) bool { return m == mint }), mint)
	}
	for _, r := range c.Renames() {
		h.Renames = append(h.Renames, save.Rename{Player: r.Player, Domain: r.Domain, To: r.To})
	}

	claimed := map[lww.Domain]bool{}
	for _, mint := range mints {
		claimed[mint.Domain] = claimed[mint.Domain] || mint.Player != 0
	}
	for d, counter := range minted {
		if counter > 0 && !claimed[lww.Domain(d)] {
			h.Domains = append(h.Domains, save.Domain{Domain: lww.Domain(d), Minted: counter})
		}
	}
	for _, mint := range mints {
		if mint.Player != 0 {
			h.Domains = append(h.Domains, save.Domain{Player: mint.Player, Domain: mint.Domain, Minted: minted[mint.Domain]})
		}
	}
	return h
}
