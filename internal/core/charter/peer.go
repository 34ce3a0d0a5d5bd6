package charter

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// Stance is what a peer tells the room, in its advert, of whom it follows and what it asks of the host.
type Stance struct {
	// Host signed the charter that the peer follows. Peers that name different hosts are on different sides.
	Host ID
	// WantsSeat, if not zero, is the term with which the peer has caught up, and in which it asks for a seat.
	WantsSeat uint32
	// Domain is where the peer mints, or proposes to. Spent means that it is running out.
	Domain lww.Domain
	Spent  bool
	// Returning means that the peer has had a seat, here or in another room.
	Returning bool
	// Authority means that it wants to be the room's server.
	Authority bool
}

// Outdates reports whether the room needs to hear of s, having heard old. Other changes can wait for the next advert.
func (s Stance) Outdates(old Stance) bool {
	return s.Host != old.Host || s.WantsSeat != 0 && s.WantsSeat != old.WantsSeat || s.Spent != old.Spent
}

// Append writes a stance.
func (s Stance) Append(w wire.Writer) wire.Writer {
	return w.Uint64(uint64(s.Host)).Uvarint(uint64(s.WantsSeat)).Uint16(uint16(s.Domain)).Flags(s.Spent, s.Returning, s.Authority)
}

// ReadStance reads what [Stance.Append] wrote.
func ReadStance(r *wire.Reader) Stance {
	s := Stance{Host: ID(r.Uint64()), WantsSeat: readTermNumber(r), Domain: readDomain(r)}
	r.Flags(&s.Spent, &s.Returning, &s.Authority)
	return s
}

// Peer is what the mesh knows of one run, with a seat or without.
type Peer struct {
	ID     ID
	Player lww.Player
	// Stance, Thin and Left are from its advert. Thin means that its uplink is, and Left that it has said goodbye.
	Stance
	Thin, Left bool

	Reachable bool
	// Proved means that it has a socket or a link of its own, and so is more than a
	// line in another's advert. Subject is who the signal server says that it is.
	Proved  bool
	Subject string
}

// peers is the machine's picture of the mesh.
type peers struct {
	byID map[ID]*sighting
	// all is in id order.
	all []*sighting
}

type sighting struct {
	Peer
	// changedAt is when it last became reachable or unreachable, or else was first heard of.
	changedAt time.Duration
	// relinkedAt, if later, is when a link to it first came back.
	relinkedAt time.Duration
}

// observe records p, and returns what was known before.
func (ps *peers) observe(now time.Duration, p Peer) (before Peer) {
	s := ps.byID[p.ID]
	if s == nil {
		s = &sighting{changedAt: now}
		at, _ := slices.BinarySearchFunc(ps.all, p.ID, func(s *sighting, id ID) int { return cmp.Compare(s.ID, id) })
		ps.byID[p.ID], ps.all = s, slices.Insert(ps.all, at, s)
	}
	if s.Reachable != p.Reachable {
		s.changedAt = now
	}
	before, s.Peer = s.Peer, p
	return before
}

func (ps *peers) forget(id ID) {
	delete(ps.byID, id)
	ps.all = slices.DeleteFunc(ps.all, func(s *sighting) bool { return s.ID == id })
}

func (ps *peers) reachable(id ID) bool {
	s := ps.byID[id]
	return s != nil && s.Reachable
}

func (ps *peers) departed(id ID) bool {
	s := ps.byID[id]
	return s != nil && s.Left
}

// lost reports whether a peer is out of reach, and has not said goodbye.
func (ps *peers) lost(id ID) bool {
	s := ps.byID[id]
	return s == nil || !s.Reachable && !s.Left
}

// reached yields the reachable peers in id order.
func (ps *peers) reached(yield func(*Peer) bool) {
	for _, s := range ps.all {
		if s.Reachable && !yield(&s.Peer) {
			return
		}
	}
}
