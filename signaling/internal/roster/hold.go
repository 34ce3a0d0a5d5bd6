package roster

import (
	"slices"

	"github.com/google/uuid"
)

// Hold keeps a seat for a player who has no socket: one whose socket is down,
// and who may well be playing on, or one whom quick match has just sent. Every
// node has every hold, and lets it lapse by its own clock.
type Hold struct {
	Room  Room      `cbor:"1,keyasint"`
	Group uuid.UUID `cbor:"2,keyasint"`
	Seat  Seat      `cbor:"3,keyasint"`
	Since int64     `cbor:"4,keyasint"`
	Until int64     `cbor:"5,keyasint"`
	// Sealed is as in [Member].
	Sealed bool `cbor:"6,keyasint,omitempty"`
	// Arriving says that the player has yet to enter for the first time.
	Arriving bool `cbor:"7,keyasint,omitempty"`
	// Restored says that the player is known only from another's pass.
	Restored bool `cbor:"8,keyasint,omitempty"`
}

// keepsSeats reports whether a room's seats are scarce enough to hold. A star
// has no way back in: its groups are named after their hosts' sockets.
func (r *Roster[S]) keepsSeats(name Room) bool { return !r.star && (name.Lobby || name.Next > 0) }

// Keep adds a hold, unless its seat has a socket or a longer hold.
func (r *Roster[S]) Keep(hold Hold) {
	if room := r.rooms[hold.Room]; room != nil {
		g := room.held[hold.Seat]
		present := slices.ContainsFunc(room.sockets[hold.Seat], func(e *entry[S]) bool { return e.present && !e.replaced })
		if present || g != nil && g.held[hold.Seat].Until >= hold.Until {
			return
		}
	}
	r.release(hold.Room, hold.Seat)
	g := r.openGroup(hold.Room, hold.Group, hold.Since)
	g.held[hold.Seat] = hold
	r.rooms[hold.Room].held[hold.Seat] = g
	if hold.Sealed {
		g.seal()
	}
	r.settle(g)
}

func (r *Roster[S]) release(name Room, seat Seat) {
	room := r.rooms[name]
	if room == nil || room.held[seat] == nil {
		return
	}
	g := room.held[seat]
	delete(room.held, seat)
	delete(g.held, seat)
	r.settle(g)
}

// Drop is Leave for a socket that ended without a goodbye. If it has a session,
// which will redial, its seat is held.
func (r *Roster[S]) Drop(node string, id uuid.UUID, now int64) {
	if e := r.members[id]; e != nil && e.node == node {
		r.drop(e, false, now)
	}
}

func (r *Roster[S]) drop(e *entry[S], nodeLost bool, now int64) {
	g := e.group
	// One who was waiting alone for a match loses nothing by queueing again.
	alone := e.Room.Next > 0 && !g.sealed && g.others(e.seat, now) == tally{}
	r.remove(e, nodeLost)
	if e.present && !e.replaced && e.Session != "" && r.keepsSeats(e.Room) && !alone {
		r.Keep(Hold{Room: e.Room, Group: g.id, Seat: e.seat, Since: g.born, Until: now + r.hold, Sealed: g.sealed})
	}
}

// Release ends those of a room's holds that are unwanted.
func (r *Roster[S]) Release(name Room, unwanted func(Hold) bool) {
	if room := r.rooms[name]; room != nil {
		for seat, g := range room.held {
			if unwanted(g.held[seat]) {
				r.release(name, seat)
			}
		}
	}
}

// Expire forgets the holds that have lapsed. They have already stopped counting.
func (r *Roster[S]) Expire(now int64) {
	for name := range r.rooms {
		r.Release(name, func(hold Hold) bool { return now >= hold.Until })
	}
}

// Holds lists every hold, for a node that has just joined.
func (r *Roster[S]) Holds() []Hold {
	var holds []Hold
	for _, room := range r.rooms {
		for seat, g := range room.held {
			hold := g.held[seat]
			hold.Sealed = g.sealed
			holds = append(holds, hold)
		}
	}
	return holds
}

// Seating sorts the seats of a room by where their players are.
type Seating struct {
	Present  []Seat // one for each socket
	Away     []Seat
	Arriving []Seat
}

// Taken counts the seats that a newcomer cannot have.
func (s Seating) Taken() int { return len(s.Present) + len(s.Away) + len(s.Arriving) }

// Has reports whether a seat is taken or held.
func (s Seating) Has(seat Seat) bool {
	return slices.Contains(s.Present, seat) || slices.Contains(s.Away, seat) || slices.Contains(s.Arriving, seat)
}

// Seating returns the seats of a room.
func (r *Roster[S]) Seating(name Room, now int64) Seating {
	var s Seating
	room := r.rooms[name]
	if room == nil {
		return s
	}
	for _, g := range room.groups {
		for _, e := range g.members {
			if e.present && !e.replaced {
				s.Present = append(s.Present, e.seat)
			}
		}
		for seat, hold := range g.held {
			switch {
			case now >= hold.Until:
			case hold.Arriving:
				s.Arriving = append(s.Arriving, seat)
			default:
				s.Away = append(s.Away, seat)
			}
		}
	}
	return s
}
