package peer

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/mesh"
)

// roll is the game's picture of who is in the room, as of the last Update. It
// hides a member's short absence, and its restart, which games need not hear of.
type roll struct {
	self      mesh.ID
	hideAfter time.Duration

	// seen is the room as it was last given, and charter is that room's.
	seen    *node.Room
	charter *charter.Charter

	domain, host Domain
	// members has those that can be reached, in order of domain.
	members []Member
	// domains has the members that the game knows of: those that have Joined and not Left.
	domains map[mesh.ID]Domain
	// described has them as they last described themselves.
	described map[mesh.ID]*Member
	// missedAt has those of them that are unreachable, and since when. The first is due to be reported at recheckAt.
	missedAt  map[mesh.ID]time.Duration
	recheckAt time.Duration

	// cutOff is set once this peer has lost the room.
	cutOff bool
	// merging is set from when it takes another room's clock until it has a seat there.
	merging bool
	// unsettled means that a merge has begun since the state was last worked out.
	unsettled bool
}

func newRoll(self mesh.ID, hideAfter time.Duration) roll {
	return roll{self: self, hideAfter: hideAfter, domains: map[mesh.ID]Domain{}, described: map[mesh.ID]*Member{}, missedAt: map[mesh.ID]time.Duration{}}
}

// stale reports whether calling the roll could change anything.
func (r *roll) stale(now time.Duration, room *node.Room) bool {
	return room != r.seen || r.unsettled || len(r.missedAt) > 0 && now >= r.recheckAt
}

// call brings the roll up to date, and emits the difference. It returns the members that it has struck off.
func (r *roll) call(now time.Duration, room *node.Room, emit func(Event)) (struck []mesh.ID) {
	first := r.seen == nil
	r.seen, r.charter = room, room.Charter

	here := map[mesh.ID]Domain{}
	r.members = make([]Member, 0, len(room.Here))
	for _, m := range room.Here {
		if m.Domain == Nobody {
			m.Domain = r.domain // It is this peer, between two seats.
		}
		here[m.ID] = m.Domain
		r.members = append(r.members, memberOf(m))
	}
	slices.SortFunc(r.members, func(a, b Member) int { return cmp.Compare(a.Domain, b.Domain) })

	if d, ok := here[r.self]; ok && d != r.domain {
		r.domain = d
		if !first {
			emit(Event{Kind: DomainChanged, Domain: d})
		}
	}
	struck = r.strikeOff(now, here, emit)
	for _, m := range room.Here {
		m.Domain = here[m.ID]
		r.enter(m.ID, memberOf(m), emit)
	}
	if room.Host != Nobody && room.Host != r.host {
		r.host = room.Host
		if !first {
			emit(Event{Kind: HostChanged, Domain: r.host})
		}
	}
	return struck
}

// enter lists a member that is here, and emits what is new about it.
func (r *roll) enter(id mesh.ID, m Member, emit func(Event)) {
	was := r.described[id]
	if was == nil {
		was = r.known(m.Player) // It has restarted, and was never reported as gone.
	}
	switch {
	case id == r.self:
	case was == nil || was.Domain != m.Domain:
		emit(Event{Kind: Joined, Domain: m.Domain, Member: &m})
	case was.Name != m.Name || !maps.Equal(was.Meta, m.Meta):
		emit(Event{Kind: MemberChanged, Domain: m.Domain, Member: &m})
	}
	r.domains[id], r.described[id] = m.Domain, &m
}

// strikeOff forgets the members that have gone, have another domain, or have been missed for too long.
func (r *roll) strikeOff(now time.Duration, here map[mesh.ID]Domain, emit func(Event)) (struck []mesh.ID) {
	r.recheckAt = now + r.hideAfter
	for _, id := range slices.Sorted(maps.Keys(r.domains)) {
		was := r.domains[id]
		d, reachable := here[id]
		if id == r.self || reachable && d == was {
			delete(r.missedAt, id)
			continue
		}
		if _, ok := r.missedAt[id]; !ok {
			r.missedAt[id] = now
		}
		how, due := r.seen.Gone[id], r.missedAt[id]+r.hideAfter
		if !reachable && how != charter.Left && how != charter.Kicked && now < due {
			r.recheckAt = min(r.recheckAt, due)
			continue
		}
		member := r.described[id]
		delete(r.domains, id)
		delete(r.described, id)
		delete(r.missedAt, id)
		struck = append(struck, id)
		// A player who has restarted is known twice for a while, and has not left.
		if again := r.known(member.Player); again == nil || again.Domain != was {
			emit(Event{Kind: Left, Domain: was, Member: member, Departure: departure(reachable, how)})
		}
	}
	return struck
}

func departure(reachable bool, how charter.Standing) Departure {
	switch {
	case how == charter.Kicked:
		return Kicked
	case how == charter.Left:
		return Quit
	case reachable:
		return Renumbered
	}
	return TimedOut
}

// known returns a run of a player that the game knows of, or nil. Of several it is the one with the lowest id.
func (r *roll) known(player PlayerID) (m *Member) {
	var lowest mesh.ID
	for id, described := range r.described {
		if described.Player == player && (m == nil || id < lowest) {
			m, lowest = described, id
		}
	}
	return m
}

// beginMerge notes that this peer's room is becoming part of another.
func (r *roll) beginMerge() { r.cutOff, r.merging, r.unsettled = true, true, true }

// standing returns the state of a peer that is online.
func (r *roll) standing(room *node.Room) State {
	r.unsettled = false
	switch {
	case r.merging:
		r.merging = !room.Seated || room.Merging
		return Rejoined
	case !room.Seated || len(r.members) == 1 && room.Missing:
		r.cutOff = true
		return Isolated
	case r.cutOff && len(r.members) > 1:
		return Rejoined
	}
	return Connected
}

func memberOf(m node.Member) Member {
	return Member{Domain: m.Domain, Player: PlayerID(m.Player), Subject: m.Subject, Name: m.Name, Meta: m.Meta, Scope: m.Scope}
}
