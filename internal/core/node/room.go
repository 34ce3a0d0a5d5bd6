package node

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Room is who is in the room, as of the charter on which the store stands. It must not be changed.
type Room struct {
	Charter *charter.Charter
	// Host is lww.ReservedDomain if the host has no seat.
	Host lww.Domain
	// Here has the members that can be reached, this one included, in order of admission.
	Here []Member
	// Gone has the members that have gone for good, as Left, Replaced or Kicked.
	Gone map[mesh.ID]charter.Standing
	// Seated means that this peer is present in the charter.
	Seated bool
	// Missing means that a member with a seat cannot be reached, and has not said goodbye.
	Missing bool
	// Merging means that this peer follows another room's charter, and its store has yet to catch up.
	Merging bool

	version uint64
}

// Member is one of the [Room]'s.
type Member struct {
	ID      mesh.ID
	Player  lww.Player
	Subject string
	// Domain is the one that games see, or lww.ReservedDomain while it has no seat.
	Domain lww.Domain
	ownership.Presence
}

// Ready reports whether the node has a seat, the room's time and the world.
func (n *Node) Ready() bool { return n.Leases.Ready() && n.hasLedger() }

// Room returns who is in the room, or nil before the node has caught up with one.
func (n *Node) Room() *Room {
	c := n.Leases.Charter()
	if c == nil || n.room != nil && n.room.version == n.Leases.Version() {
		return n.room
	}
	r := &Room{
		Charter: c, Host: Shown(c, c.Host), Gone: map[mesh.ID]charter.Standing{},
		Seated: c.Present(n.ID()), Merging: n.Mesh.Charter().Room != c.Room, version: n.Leases.Version(),
	}
	for _, p := range n.Leases.Players() {
		identity, _ := n.Mesh.Identity(p.ID)
		m := Member{ID: p.ID, Player: identity.Player(), Domain: Shown(c, p.ID), Presence: p.Presence}
		if s := c.Seat(p.ID); s != nil {
			m.Subject = s.Subject
		}
		r.Here = append(r.Here, m)
	}
	for _, s := range c.Seats {
		switch {
		case s.ID == n.ID():
		case s.Standing.Gone() && s.Standing != charter.Expired:
			r.Gone[s.ID] = s.Standing
		case n.Mesh.Departed(s.ID):
			r.Gone[s.ID] = charter.Left
		case s.Standing == charter.Absent || s.Standing == charter.Present && !n.Mesh.Reachable(s.ID):
			r.Missing = true
		}
	}
	n.room = r
	return r
}

// Shown returns the domain by which games know a member, or lww.ReservedDomain if it has no seat.
func Shown(c *charter.Charter, id mesh.ID) lww.Domain {
	if c == nil || c.Seat(id) == nil {
		return lww.ReservedDomain
	}
	return c.Shown(c.Seat(id).Player, c.Seat(id).Domain)
}

// Connect starts to dial the signal server.
func (n *Node) Connect(now time.Duration) { n.Mesh.Connect(now) }

// Decrees is what only the host may do. Each fails with [charter.ErrNotHost] on any other peer.
type Decrees interface {
	PassHost(now time.Duration, to mesh.ID) error
	Kick(now time.Duration, id mesh.ID, ban bool) error
	Ban(now time.Duration, p lww.Player, banned bool) error
	Close(now time.Duration, closed bool) error
}

// Decree has the host change the charter.
func (n *Node) Decree(now time.Duration, decree func(Decrees) error) error {
	err := decree(n.Mesh.Room())
	n.Leases.Follow(now)
	return err
}

// Applicants returns the newcomers that the host's game has yet to be asked about. Each needs [Node.Screen].
func (n *Node) Applicants() []charter.Applicant {
	// A member that is leaving is a newcomer again by the charter, for a moment.
	return slices.DeleteFunc(n.Mesh.Room().TakeApplicants(), func(a charter.Applicant) bool {
		return n.Mesh.Charter().Seat(a.ID) != nil || n.Mesh.Departed(a.ID)
	})
}

// Screen admits an applicant, or refuses it with a reason.
func (n *Node) Screen(now time.Duration, id mesh.ID, refusal error) {
	if refusal == nil {
		n.Mesh.Room().Admit(id)
	} else {
		_ = n.Mesh.Room().Refuse(now, id, refusal.Error()) // If this peer is host no longer, the next host is asked.
	}
}

// Describe changes what this peer says of itself.
func (n *Node) Describe(now time.Duration, name string, meta map[string]string) {
	n.Leases.Describe(now, name, meta)
}

// Before returns what this player's last run had announced, if it dropped out and its seat was kept.
func (n *Node) Before() (ownership.Presence, bool) { return n.Leases.Before() }

// Time reads the room's clock, and counts the times that it has jumped.
func (n *Node) Time(now time.Duration) (t time.Duration, jumps int) {
	return n.Mesh.Clock().Now(now), n.Mesh.Clock().Steps()
}

// RoomState returns the entity that stands for the root scope, if a host's game has made one.
func (n *Node) RoomState() (lww.ID, bool) {
	if r := n.Leases.Scope(""); r != nil {
		return r.ID, true
	}
	return lww.ID{}, false
}

// Player returns the name of this peer's key.
func (n *Node) Player() lww.Player {
	identity, _ := n.Mesh.Identity(n.ID())
	return identity.Player()
}
