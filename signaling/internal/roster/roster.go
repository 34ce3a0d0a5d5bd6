// Package roster decides who is in which room, and who is told of whom. It
// does no I/O and takes no lock.
//
// Every node of a cluster holds the whole roster. The node that has a member's
// socket owns that member, and is the only source of news about it. A room's
// home merely hands out seats, from the same roster that everyone has, so any
// node can take over from it.
//
// A seat puts the member in a total order. Of each pair in a group, the earlier
// is told NewPeer, by its own node, when that node first knows of both. So
// neither the order in which news arrives nor a change of home can repeat an
// event or lose one.
package roster

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"github.com/google/uuid"
)

// Here is the name of the node that a roster runs on.
const Here = ""

// Room names a room. A lobby never shares a name with a plain room.
type Room struct {
	Name string `cbor:"1,keyasint,omitempty"`
	// Next groups arrivals this many at a time. Zero means one group for all.
	Next  int  `cbor:"2,keyasint,omitempty"`
	Lobby bool `cbor:"3,keyasint,omitempty"`
}

// Member is a seated socket, as nodes tell each other of it.
type Member struct {
	ID   uuid.UUID `cbor:"1,keyasint"`
	Room Room      `cbor:"2,keyasint"`
	// Player, if not empty, is who the socket belongs to. A player has one seat
	// in a room: a later socket replaces an earlier.
	Player string `cbor:"3,keyasint,omitempty"`
	// Group is the id of the group's first member, or zero in a room that has
	// only one group.
	Group uuid.UUID `cbor:"4,keyasint"`
	Order int64     `cbor:"5,keyasint"`
	// Sealed says that the group has been full, and takes nobody else.
	Sealed bool `cbor:"6,keyasint,omitempty"`
}

// Compare is the order in which members arrived.
func Compare(a, b Member) int {
	return cmp.Or(cmp.Compare(a.Order, b.Order), bytes.Compare(a.ID[:], b.ID[:]))
}

// Socket is a member on this node. Its methods must not call the roster.
type Socket interface {
	NewPeer(uuid.UUID)
	PeerLeft(uuid.UUID)
	// Replaced says that the same player has joined again. The socket must leave.
	Replaced()
	// Reunites reports whether the socket can hear of a peer again after its
	// PeerLeft, as happens when a partition heals. A stock client cannot.
	Reunites() bool
}

// Roster is one node's view of every room.
type Roster[S Socket] struct {
	star    bool
	rooms   map[Room]*room[S]
	members map[uuid.UUID]*entry[S]
	order   int64 // the highest seen
}

type room[S Socket] struct {
	groups map[uuid.UUID]*group[S]
	// open is the groups that are not sealed, oldest first. There is more than
	// one only after a partition or a cancelled seat.
	open    []*group[S]
	players map[string][]*entry[S]
}

type group[S Socket] struct {
	id      uuid.UUID
	members []*entry[S]
	sealed  bool
}

type entry[S Socket] struct {
	Member
	node   string
	group  *group[S]
	socket S // if node is Here
	// present is false while the seat is only reserved.
	present bool
	// parted is the members that this socket was told had left, when really
	// their node was lost. Should they return, they stay strangers.
	parted map[uuid.UUID]bool
}

// New returns an empty roster. With star, each group's first member is its
// host, and the others meet the host alone.
func New[S Socket](star bool) *Roster[S] {
	return &Roster[S]{star: star, rooms: map[Room]*room[S]{}, members: map[uuid.UUID]*entry[S]{}}
}

// Join adds a member whose socket is on this node.
func (r *Roster[S]) Join(m Member, socket S) { r.arrive(Here, m, socket) }

// Joined adds another node's member. Hearing of one twice is harmless.
func (r *Roster[S]) Joined(node string, m Member) {
	var none S
	r.arrive(node, m, none)
}

func (r *Roster[S]) arrive(node string, m Member, socket S) {
	e := r.members[m.ID]
	if e == nil {
		e = r.insert(node, m)
	}
	room, g := r.rooms[e.Room], e.group
	if m.Sealed && !g.sealed {
		g.sealed = true
		room.open = without(room.open, g)
	}
	if e.present {
		return
	}
	e.present, e.socket = true, socket

	for _, other := range g.members {
		if earlier, later := inOrder(e, other); earlier.node == Here && r.hears(earlier, later) {
			earlier.socket.NewPeer(later.ID)
		}
	}
	for _, twin := range room.players[e.Player] {
		if earlier, _ := inOrder(e, twin); twin != e && twin.present && earlier.node == Here {
			earlier.socket.Replaced()
		}
	}
}

func inOrder[S Socket](a, b *entry[S]) (earlier, later *entry[S]) {
	if Compare(a.Member, b.Member) < 0 {
		return a, b
	}
	return b, a
}

// hears reports whether a may be told anything of b.
func (r *Roster[S]) hears(a, b *entry[S]) bool {
	return a != b && a.group == b.group && a.present && b.present && !a.parted[b.ID] &&
		(!r.star || a.ID == a.Group || b.ID == b.Group)
}

func (r *Roster[S]) insert(node string, m Member) *entry[S] {
	home := r.rooms[m.Room]
	if home == nil {
		home = &room[S]{groups: map[uuid.UUID]*group[S]{}}
		r.rooms[m.Room] = home
	}
	g := home.groups[m.Group]
	if g == nil {
		g = &group[S]{id: m.Group}
		home.groups[g.id] = g
		home.open = append(home.open, g)
	}
	e := &entry[S]{Member: m, node: node, group: g}
	g.members = append(g.members, e)
	if m.Player != "" {
		if home.players == nil {
			home.players = map[string][]*entry[S]{}
		}
		home.players[m.Player] = append(home.players[m.Player], e)
	}
	r.members[m.ID] = e
	r.order = max(r.order, m.Order)
	return e
}

// Leave removes one of node's members, or cancels its reserved seat.
func (r *Roster[S]) Leave(node string, id uuid.UUID) {
	if e := r.members[id]; e != nil && e.node == node {
		r.remove(e, false)
	}
}

// Lose removes the members of a node that has stopped answering.
func (r *Roster[S]) Lose(node string) {
	for _, e := range r.members {
		if e.node == node {
			r.remove(e, true)
		}
	}
}

// Restate makes members the whole of what another node owns.
func (r *Roster[S]) Restate(node string, members []Member) {
	stated := make(map[uuid.UUID]bool, len(members))
	for _, m := range members {
		stated[m.ID] = true
	}
	for id, e := range r.members {
		if e.node == node && !stated[id] {
			r.remove(e, false)
		}
	}
	for _, m := range members {
		r.Joined(node, m)
	}
}

func (r *Roster[S]) remove(e *entry[S], mayReturn bool) {
	room, g := r.rooms[e.Room], e.group
	for _, other := range g.members {
		if other.node != Here || !r.hears(other, e) {
			continue
		}
		other.socket.PeerLeft(e.ID)
		if mayReturn && !other.socket.Reunites() {
			if other.parted == nil {
				other.parted = map[uuid.UUID]bool{}
			}
			other.parted[e.ID] = true
		}
	}

	delete(r.members, e.ID)
	if twins := without(room.players[e.Player], e); len(twins) > 0 {
		room.players[e.Player] = twins
	} else {
		delete(room.players, e.Player)
	}
	if g.members = without(g.members, e); len(g.members) == 0 {
		delete(room.groups, g.id)
		room.open = without(room.open, g)
	}
	if len(room.groups) == 0 {
		delete(r.rooms, e.Room)
	}
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(t T) bool { return t == item })
}

// Route finds the way for a signal: a node, and if that is [Here], a socket.
// It reports false unless the two are members of one group.
func (r *Roster[S]) Route(from, to uuid.UUID) (node string, socket S, ok bool) {
	sender, receiver := r.members[from], r.members[to]
	if sender == nil || receiver == nil || !r.hears(receiver, sender) {
		return "", socket, false
	}
	return receiver.node, receiver.socket, true
}

// Player returns who a member's socket belongs to.
func (r *Roster[S]) Player(id uuid.UUID) string {
	if e := r.members[id]; e != nil {
		return e.Player
	}
	return ""
}

// Own lists this node's members, for another node's Restate.
func (r *Roster[S]) Own() []Member {
	var own []Member
	for _, e := range r.members {
		if e.node == Here && e.present {
			m := e.Member
			m.Sealed = e.group.sealed
			own = append(own, m)
		}
	}
	return own
}

// In yields the members of a room, each with its socket if that is on this
// node, and otherwise the zero S.
func (r *Roster[S]) In(name Room) iter.Seq2[Member, S] {
	return func(yield func(Member, S) bool) {
		room := r.rooms[name]
		if room == nil {
			return
		}
		for _, g := range room.groups {
			for _, e := range g.members {
				if e.present && !yield(e.Member, e.socket) {
					return
				}
			}
		}
	}
}

// Size counts the rooms and the members, reserved seats included.
func (r *Roster[S]) Size() (rooms, members int) { return len(r.rooms), len(r.members) }
