package roster

import (
	"slices"

	"github.com/google/uuid"
)

type room[S Socket] struct {
	groups map[uuid.UUID]*group[S]
	// open is the groups that are not sealed, oldest first.
	open []*group[S]
	// sockets has more than one for a seat while a later replaces an earlier.
	sockets map[Seat][]*entry[S]
	held    map[Seat]*group[S]
}

// group is those who hear of each other: a whole room, or one match of a
// ?next=N room. It lasts while it has a member or a held seat.
type group[S Socket] struct {
	room    Room
	home    *room[S]
	id      uuid.UUID
	members []*entry[S]
	held    map[Seat]Hold
	sealed  bool
	// born is when this roster's knowledge of the group begins.
	born int64
}

// tally counts a group's seats.
type tally struct {
	seated int // those that have a socket
	held   int // those that are kept for one
}

// others counts every seat but one, whose sockets are about to be replaced. Any
// other seat counts once, though for a moment it may have two sockets, or a
// socket and a hold.
func (g *group[S]) others(seat Seat, now int64) tally {
	var t tally
	for _, e := range g.members {
		sockets := g.home.sockets[e.seat]
		if !e.holds(seat) && (e.seat == "" || sockets[len(sockets)-1] == e) {
			t.seated++
		}
	}
	for other, hold := range g.held {
		if other != seat && now < hold.Until && g.home.sockets[other] == nil {
			t.held++
		}
	}
	return t
}

// regrouping reports whether a player has yet to return from a restart. Its pass
// may be newer than the others', and list seats that they know nothing of.
func (g *group[S]) regrouping(now int64) bool {
	for _, hold := range g.held {
		if hold.Restored && now < hold.Until {
			return true
		}
	}
	return false
}

// has reports whether a seat is taken or held in the group.
func (g *group[S]) has(seat Seat, now int64) bool {
	return now < g.held[seat].Until || slices.ContainsFunc(g.members, func(e *entry[S]) bool { return e.holds(seat) })
}

// groupOf returns the group in which a seat is taken or held. The room may be nil.
func (room *room[S]) groupOf(seat Seat) *group[S] {
	if room == nil {
		return nil
	}
	if sockets := room.sockets[seat]; len(sockets) > 0 {
		return sockets[len(sockets)-1].group
	}
	return room.held[seat]
}

// group returns nil for one that does not exist.
func (r *Roster[S]) group(name Room, id uuid.UUID) *group[S] {
	if room := r.rooms[name]; room != nil {
		return room.groups[id]
	}
	return nil
}

// openGroup returns a group, and first makes it and its room if need be.
func (r *Roster[S]) openGroup(name Room, id uuid.UUID, now int64) *group[S] {
	home := r.rooms[name]
	if home == nil {
		home = &room[S]{groups: map[uuid.UUID]*group[S]{}, sockets: map[Seat][]*entry[S]{}, held: map[Seat]*group[S]{}}
		r.rooms[name] = home
	}
	g := home.groups[id]
	if g == nil {
		g = &group[S]{room: name, home: home, id: id, held: map[Seat]Hold{}, born: now}
		home.groups[id] = g
		home.open = append(home.open, g)
	}
	g.born = min(g.born, now)
	return g
}

func (g *group[S]) seal() {
	if !g.sealed {
		g.sealed = true
		g.home.open = without(g.home.open, g)
	}
}

// settle follows every change to a group's seats. It forgets an empty group, and
// has the members of any other given a new pass.
func (r *Roster[S]) settle(g *group[S]) {
	if len(g.members) > 0 || len(g.held) > 0 {
		if r.keepsSeats(g.room) {
			r.changed[g] = true
		}
		return
	}
	delete(r.changed, g)
	room := g.home
	delete(room.groups, g.id)
	room.open = without(room.open, g)
	if len(room.groups) == 0 {
		delete(r.rooms, g.room)
	}
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(t T) bool { return t == item })
}
