package roster

import "github.com/google/uuid"

// Request asks a room's home for a seat.
type Request struct {
	ID     uuid.UUID `cbor:"1,keyasint"`
	Room   Room      `cbor:"2,keyasint"`
	Player string    `cbor:"3,keyasint,omitempty"`
	// Limit is the most members that the group may have.
	Limit int `cbor:"4,keyasint"`
}

// Seat reserves a place for one of node's sockets, or reports false if the room
// is full. Nobody is told until the member joins, and Leave cancels the seat.
// now is any clock that the nodes roughly share; it only decides who counts as
// earlier after a partition.
func (r *Roster[S]) Seat(node string, request Request, now int64) (Member, bool) {
	g, taken := r.vacancy(request)
	if taken >= request.Limit || r.members[request.ID] != nil {
		return Member{}, false
	}
	m := Member{
		ID:     request.ID,
		Room:   request.Room,
		Player: request.Player,
		Order:  max(r.order+1, now),
		Sealed: taken+1 == request.Room.Next,
	}
	if g != nil {
		m.Group = g.id
	} else if r.star || request.Room.Next > 0 {
		m.Group = m.ID
	}
	r.insert(node, m)
	return m, true
}

// Full reports whether Seat would refuse.
func (r *Roster[S]) Full(request Request) bool {
	_, taken := r.vacancy(request)
	return taken >= request.Limit
}

// Has reports whether anyone is in a room.
func (r *Roster[S]) Has(name Room) bool { return r.rooms[name] != nil }

// vacancy finds the group that a newcomer belongs in, or nil if it starts one,
// and counts the seats that others have there.
func (r *Roster[S]) vacancy(request Request) (*group[S], int) {
	room := r.rooms[request.Room]
	if room == nil {
		return nil, 0
	}
	// The player's earlier sockets are about to be replaced.
	staying := func(e *entry[S]) bool { return e != nil && (e.Player == "" || e.Player != request.Player) }
	for _, g := range room.open {
		if r.star && !staying(r.members[g.id]) {
			continue // the host has gone
		}
		taken := 0
		for _, e := range g.members {
			if staying(e) {
				taken++
			}
		}
		if next := request.Room.Next; next == 0 || taken < next {
			return g, taken
		}
	}
	return nil, 0
}
