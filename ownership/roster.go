package ownership

import (
	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Player is a member that has announced itself.
type Player struct {
	ID mesh.ID
	Presence
	record *lww.Record
}

// key returns the name of the player's key, which all of its runs share.
func (p *Player) key() lww.Player { return p.record.ID.Maker }

// seating is what a Roster needs of the charter machine.
type seating interface {
	Settled() *charter.Charter
	Here(id mesh.ID) bool
	Version() uint64
}

// Roster knows what each member has announced, and which of them are here.
type Roster struct {
	own     mesh.ID
	seating seating
	players map[mesh.ID]*Player
	changes uint64

	// here has the result of Players, as of hereVersion.
	here        []*Player
	hereVersion uint64
}

func newRoster(self mesh.ID, s seating) *Roster {
	return &Roster{own: self, seating: s, players: map[mesh.ID]*Player{}}
}

// presenceEntity is the hidden entity in which a run announces itself.
func presenceEntity(run mesh.ID) lww.Entity { return lww.MakeEntity(lww.ReservedDomain, uint32(run)) }

// track brings the roster into line with a hidden entity.
func (ro *Roster) track(r *lww.Record) {
	lease := r.Live()
	if lease == nil {
		for id, p := range ro.players {
			if p.record == r {
				delete(ro.players, id)
				ro.changes++
			}
		}
		return
	}
	p, c := &Player{ID: lease.Holder, record: r}, lease.Cell(presenceName)
	if c != nil && lease.Traits.Policy == lww.Pinned && r.ID.Entity == presenceEntity(p.ID) &&
		len(c.Component.Value) <= MaxPresence && cbor.Unmarshal(c.Component.Value, &p.Presence) == nil && ValidScope(p.Scope) {
		ro.players[p.ID] = p
		ro.changes++
	}
}

// Version changes whenever the result of [Roster.Players] or the settled charter may have.
func (ro *Roster) Version() uint64 { return ro.changes + ro.seating.Version() }

// Players returns the members that are here, in order of admission. The slice is shared.
func (ro *Roster) Players() []*Player {
	c := ro.seating.Settled()
	if ro.hereVersion == ro.Version() || c == nil {
		return ro.here
	}
	ro.here, ro.hereVersion = nil, ro.Version()
	for _, s := range c.Seats {
		if p := ro.Here(s.ID); p != nil && s.Standing == charter.Present {
			ro.here = append(ro.here, p)
		}
	}
	if me := ro.players[ro.own]; me != nil && !c.Present(ro.own) {
		ro.here = append(ro.here, me)
	}
	return ro.here
}

// Here returns a member if it is among the Players, and else nil.
func (ro *Roster) Here(id mesh.ID) *Player {
	if ro.seating.Here(id) {
		return ro.players[id]
	}
	return nil
}

// withKey returns the player that is here under a key, or nil.
func (ro *Roster) withKey(key lww.Player) *Player {
	for _, p := range ro.Players() {
		if p.key() == key {
			return p
		}
	}
	return nil
}

// Before returns what the last run with this peer's key had announced, if it dropped out and the room still knows.
func (ro *Roster) Before() (last Presence, found bool) {
	c := ro.seating.Settled()
	if c == nil || c.Seat(ro.own) == nil {
		return last, false
	}
	for _, s := range c.Seats {
		if p := ro.players[s.ID]; p != nil && s.Standing == charter.Replaced && s.Player == c.Seat(ro.own).Player {
			last, found = p.Presence, true
		}
	}
	return last, found
}
