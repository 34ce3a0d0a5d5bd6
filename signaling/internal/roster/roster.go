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
//
// A Dunlin player plays on while its socket is down, so its seat outlasts the
// socket: a [Hold] keeps it while the cluster runs, and a [Pass] across a restart.
package roster

import (
	"bytes"
	"cmp"
	"iter"
	"time"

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
	// Session, if not empty, says that the client redials, and is the same for
	// each of its sockets. It is the seat of a member that has no Player.
	Session Seat `cbor:"7,keyasint,omitempty"`
}

// Compare is the order in which members arrived.
func Compare(a, b Member) int {
	return cmp.Or(cmp.Compare(a.Order, b.Order), bytes.Compare(a.ID[:], b.ID[:]))
}

// Socket is a member on this node. Its methods must not call the roster.
type Socket interface {
	NewPeer(uuid.UUID)
	PeerLeft(uuid.UUID)
	// Replaced says that the same player has joined again, by a redial or from
	// somewhere else. The socket must leave.
	Replaced(redial bool)
	// Reunites reports whether the socket can hear of a peer again after its
	// PeerLeft, as happens when a partition heals. A stock client cannot.
	Reunites() bool
}

// Roster is one node's view of every room.
type Roster[S Socket] struct {
	star    bool
	hold    int64 // how long a seat is held, in microseconds
	rooms   map[Room]*room[S]
	members map[uuid.UUID]*entry[S]
	order   int64              // the highest seen
	changed map[*group[S]]bool // those that are due a new pass
}

type entry[S Socket] struct {
	Member
	seat   Seat
	node   string
	group  *group[S]
	socket S // if node is Here
	// present is false while the seat is only reserved.
	present bool
	// replaced says that a later socket has the seat, and this one is on its way out.
	replaced bool
	// parted is the members that this socket was told had left, when really
	// their node was lost. Should they return, they stay strangers.
	parted map[uuid.UUID]bool
}

// holds reports whether the entry is a socket for this seat.
func (e *entry[S]) holds(seat Seat) bool { return seat != "" && e.seat == seat }

// New returns an empty roster. With star, each group's first member is its
// host, and the others meet the host alone. hold is how long a session's seat
// is kept once its socket is lost.
func New[S Socket](star bool, hold time.Duration) *Roster[S] {
	return &Roster[S]{
		star:    star,
		hold:    hold.Microseconds(),
		rooms:   map[Room]*room[S]{},
		members: map[uuid.UUID]*entry[S]{},
		changed: map[*group[S]]bool{},
	}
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
	if m.Sealed {
		g.seal()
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
	for _, twin := range room.sockets[e.seat] {
		if twin == e || !twin.present {
			continue
		}
		earlier, later := inOrder(e, twin)
		earlier.replaced = true
		if earlier.node == Here {
			earlier.socket.Replaced(later.Session != "" && later.Session == earlier.Session)
		}
	}
	r.release(e.Room, e.seat)
	r.settle(g)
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
	g := r.openGroup(m.Room, m.Group, m.Order)
	e := &entry[S]{Member: m, seat: seatOf(m.Player, m.Session), node: node, group: g}
	g.members = append(g.members, e)
	if e.seat != "" {
		room := r.rooms[m.Room]
		room.sockets[e.seat] = append(room.sockets[e.seat], e)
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

// Lose drops the members of a node that has stopped answering.
func (r *Roster[S]) Lose(node string, now int64) {
	for _, e := range r.members {
		if e.node == node {
			r.drop(e, true, now)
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
	room.sockets[e.seat] = without(room.sockets[e.seat], e)
	if len(room.sockets[e.seat]) == 0 {
		delete(room.sockets, e.seat)
	}
	g.members = without(g.members, e)
	r.settle(g)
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
