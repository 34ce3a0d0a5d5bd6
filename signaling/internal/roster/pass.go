package roster

import (
	"github.com/google/uuid"
)

// MaxPassSeats is the most seats that a pass lists, since it travels in a URL.
const MaxPassSeats = 64

// Pass describes a group to its sessions, so that any one of them can describe
// it to a cluster that has restarted.
type Pass struct {
	Group  uuid.UUID `cbor:"1,keyasint"`
	Sealed bool      `cbor:"2,keyasint,omitempty"`
	// Seats is empty for a group of more than MaxPassSeats.
	Seats  []Seat `cbor:"3,keyasint,omitempty"`
	Issued int64  `cbor:"4,keyasint"`
}

// alone reports whether the bearer was still waiting for anyone to play with.
func (p *Pass) alone() bool { return !p.Sealed && len(p.Seats) == 1 }

// Reissue calls issue for each group whose seats have changed since the last
// call, with the sockets of its sessions on this node.
func (r *Roster[S]) Reissue(now int64, issue func(Room, Pass, []S)) {
	for g := range r.changed {
		delete(r.changed, g)
		var sockets []S
		pass := Pass{Group: g.id, Sealed: g.sealed, Issued: max(now, g.born)}
		for _, e := range g.members {
			if !e.present || e.replaced {
				continue
			}
			pass.Seats = append(pass.Seats, e.seat)
			if e.node == Here && e.Session != "" {
				sockets = append(sockets, e.socket)
			}
		}
		for seat := range g.held {
			pass.Seats = append(pass.Seats, seat)
		}
		if len(pass.Seats) > MaxPassSeats {
			pass.Seats = nil
		}
		if len(sockets) > 0 && (pass.Seats != nil || g.room.Next > 0) {
			issue(g.room, pass, sockets)
		}
	}
}

// Restore holds the seats that a request's pass lists, if the roster has
// forgotten the group since the pass was issued. Otherwise the first player back
// from a restart would leave the others' seats to strangers. It returns the
// holds, for the other nodes.
func (r *Roster[S]) Restore(request Request, now int64) []Hold {
	pass := request.Pass
	if pass == nil || !r.keepsSeats(request.Room) || request.Room.Next > 0 && pass.alone() {
		return nil
	}
	born, space := now, MaxPassSeats
	if g := r.group(request.Room, pass.Group); g != nil {
		born, space = g.born, max(0, MaxPassSeats-len(g.held))
	}
	if pass.Issued >= born || now >= born+r.hold {
		return nil
	}
	var holds []Hold
	for _, seat := range pass.Seats {
		if seat != "" && r.rooms[request.Room].groupOf(seat) == nil {
			holds = append(holds, Hold{
				Room: request.Room, Group: pass.Group, Seat: seat,
				Since: born, Until: born + r.hold, Sealed: pass.Sealed, Restored: true,
			})
		}
	}
	holds = holds[:min(len(holds), space)]
	for _, hold := range holds {
		r.Keep(hold)
	}
	return holds
}
