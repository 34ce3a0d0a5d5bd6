package mesh

import (
	"cmp"
	"iter"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
)

// Room returns the machine that governs the room. The mesh feeds it, and carries what it sends.
func (m *Mesh) Room() *charter.Machine { return m.room }

// Charter returns the charter that this peer follows, or nil before it has found a room.
func (m *Mesh) Charter() *charter.Charter { return m.room.Charter() }

// Acting returns the peer that should be host now.
func (m *Mesh) Acting() ID { return m.room.Acting() }

// Version changes whenever the charter, or who is reachable, does.
func (m *Mesh) Version() uint64 { return m.room.Version() }

// Found starts a new room, with this peer as its host.
func (m *Mesh) Found(now time.Duration) { m.FoundFrom(now, charter.Origin{}) }

// FoundFrom is Found for a saved world.
func (m *Mesh) FoundFrom(now time.Duration, from charter.Origin) {
	room := m.cfg.Rand.Uint64() | 1
	from.Limit = cmp.Or(from.Limit, m.server.greeting.Capacity)
	m.clock.Found(now, room, from.Time)
	m.room.Found(now, room, from)
	m.governor.carry(now)
}

// Seated returns the author of a message as a member, and reports false if it is not present in the room.
func (m *Mesh) Seated(from Signed) (Seated, bool) {
	if c := m.Charter(); c == nil || !c.Present(from.id) {
		return Seated{}, false
	}
	return Seated(from), true
}

// Identity returns the identity behind an id, if the mesh knows it.
func (m *Mesh) Identity(id ID) (Identity, bool) {
	if p := m.roster.byID[id]; p != nil {
		return p.identity, true
	}
	return Identity{}, false
}

// Sign appends this peer's signature to a message.
func (m *Mesh) Sign(msg []byte) []byte { return m.keys.sign(msg) }

// Verify reports whether signed ends in who's signature of the rest of it.
func (m *Mesh) Verify(who *Identity, signed []byte) bool { return m.keys.verify(who, signed) }

// Reachable reports whether there is a route to a peer. This peer reaches itself.
func (m *Mesh) Reachable(id ID) bool {
	p := m.roster.byID[id]
	return p != nil && p.reachable
}

// Reached yields every reachable peer in id order, this one too.
func (m *Mesh) Reached() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, p := range m.routes.reached {
			if !yield(p.id) {
				return
			}
		}
	}
}

// Departed reports whether a peer has said goodbye.
func (m *Mesh) Departed(id ID) bool {
	p := m.roster.byID[id]
	return p != nil && p.advert.left
}

// Thin reports whether a peer has asked the room to spare its uplink.
func (m *Mesh) Thin(id ID) bool {
	p := m.roster.byID[id]
	return p != nil && p.advert.thin
}
