package roster

import (
	"crypto/sha256"
	"encoding/base64"

	"github.com/google/uuid"
)

// Seat names one player's place in a room, whichever socket has it. It is a
// digest, so it is short, and showing it to others gives them no way to take it.
// A socket with no player and no session has the empty one.
type Seat string

// SeatLength is the length of any other.
const SeatLength = 12

// PlayerSeat is the seat of a token's subject, or of a lobby ticket's player.
func PlayerSeat(player string) Seat { return digest("player ", player) }

// SessionSeat is the seat of a guest who is known only by its session's secret.
func SessionSeat(secret string) Seat { return digest("session ", secret) }

func digest(kind, name string) Seat {
	if name == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(kind + name))
	return Seat(base64.RawURLEncoding.EncodeToString(sum[:])[:SeatLength])
}

func seatOf(player string, session Seat) Seat {
	if player != "" {
		return PlayerSeat(player)
	}
	return session
}

// Request asks a room's home for a seat.
type Request struct {
	ID     uuid.UUID `cbor:"1,keyasint"`
	Room   Room      `cbor:"2,keyasint"`
	Player string    `cbor:"3,keyasint,omitempty"`
	// Limit is the most members that the group may have.
	Limit int `cbor:"4,keyasint"`
	// Session is as in [Member].
	Session Seat `cbor:"5,keyasint,omitempty"`
	// Pass is the last that the session was given, if it is redialling.
	Pass *Pass `cbor:"6,keyasint,omitempty"`
}

// Seat reserves a place for one of node's sockets, or reports false if the room
// is full. Nobody is told until the member joins, and Leave cancels the seat.
// now is in microseconds, on any clock that the nodes roughly share.
func (r *Roster[S]) Seat(node string, request Request, now int64) (Member, bool) {
	p := r.place(request, now)
	if p.full || r.members[request.ID] != nil {
		return Member{}, false
	}
	m := Member{
		ID:      request.ID,
		Room:    request.Room,
		Player:  request.Player,
		Session: request.Session,
		Group:   p.group,
		Order:   max(r.order+1, now),
		Sealed:  p.sealed,
	}
	r.insert(node, m)
	return m, true
}

// Full reports whether Seat would refuse.
func (r *Roster[S]) Full(request Request, now int64) bool { return r.place(request, now).full }

// Has reports whether anyone is in a room, or has a seat held there.
func (r *Roster[S]) Has(name Room) bool { return r.rooms[name] != nil }

// placement is where a request would be seated.
type placement struct {
	group        uuid.UUID
	sealed, full bool
}

func (r *Roster[S]) place(request Request, now int64) placement {
	seat, next := seatOf(request.Player, request.Session), request.Room.Next
	id, sealed, returning := r.ownMatch(request, seat)
	if !returning {
		id = r.vacancy(request, seat, now)
	}
	var others tally
	if g := r.group(request.Room, id); g != nil {
		others = g.others(seat, now)
		sealed = sealed || g.sealed
		returning = returning || g.has(seat, now)
	}
	// A held seat keeps out newcomers. Only sockets keep out one who returns.
	taken := others.seated
	if !returning {
		taken += others.held
	}
	return placement{
		group:  id,
		sealed: sealed || others.seated+1 == next,
		full:   taken >= request.Limit || next > 0 && taken >= next,
	}
}

// ownMatch finds the ?next=N group that a session was in. One that was waiting
// alone has none, and queues again.
func (r *Roster[S]) ownMatch(request Request, seat Seat) (id uuid.UUID, sealed, ok bool) {
	if request.Room.Next == 0 || request.Session == "" || r.star {
		return id, false, false
	}
	if pass := request.Pass; pass != nil && !pass.alone() {
		return pass.Group, pass.Sealed, true
	}
	// Its socket may have died before the pass that told it of company arrived.
	if g := r.rooms[request.Room].groupOf(seat); g != nil && g.others(seat, 0).seated > 0 {
		return g.id, false, true
	}
	return id, false, false
}

// vacancy returns the group that a newcomer belongs in, which may be a new one.
func (r *Roster[S]) vacancy(request Request, seat Seat, now int64) uuid.UUID {
	next := request.Room.Next
	if next == 0 && !r.star {
		return uuid.Nil
	}
	var open []*group[S]
	if room := r.rooms[request.Room]; room != nil {
		open = room.open
	}
	for _, g := range open {
		if host := r.members[g.id]; r.star && (host == nil || host.holds(seat)) {
			continue // the host has gone, or is about to be replaced
		}
		// A group of nothing but held seats may have nobody left to play with.
		if len(g.members) == 0 || g.regrouping(now) {
			continue
		}
		if others := g.others(seat, now); next == 0 || others.seated+others.held < next {
			return g.id
		}
	}
	return request.ID
}
