package charter

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// A seat stays in the charter this long after its member has gone, and its domain is not reused before.
	quarantine = 10 * time.Minute
	// MaxSplit is how long an expired seat stays, since its member may be playing on beyond a split.
	MaxSplit = 30 * time.Minute
	// JudgeWithin is how long it may take, once a member is back, to judge what it wrote while it was away.
	JudgeWithin = 20 * time.Second
	// MaxSubject bounds the subject of a member's token, in bytes.
	MaxSubject = 256
)

// Standing says how a member stands with the host.
type Standing uint8

// The standings. All after Absent mean that the member has gone.
const (
	// Present members have caught up with the term, and could be reached when it opened.
	Present Standing = iota
	// Absent members could not be reached. Their seats are kept for them.
	Absent
	// Expired members were absent too long. They may ask for their seats back, if there is room.
	Expired
	Left
	// Replaced members have been restarted with the same key.
	Replaced
	Kicked
)

// Gone reports whether the member's destroy-on-leave entities should be dropped.
func (s Standing) Gone() bool { return s > Absent }

// Away reports whether the member may be playing on elsewhere, and may come back.
func (s Standing) Away() bool { return s == Absent || s == Expired }

func (s Standing) String() string {
	return [...]string{"present", "absent", "expired", "left", "replaced", "kicked"}[s]
}

// Seat is a member's line in the charter.
type Seat struct {
	ID     ID
	Player lww.Player
	// Subject is who the signal server says that the member is, if it does.
	Subject string
	// Domain is where it mints, from counter First on. [Charter.Shown] gives the domain that games see.
	Domain lww.Domain
	First  uint32

	Standing Standing
	// Since is the room time at which its standing last changed, rounded up to a second. It is zero if that never has.
	Since time.Duration
	// admitted is the term in which it first sat.
	admitted uint32

	// Lost is the last term that was opened without it, or zero. Cut is how
	// much of its log the host had when it lost touch. No seizure lacks any of that.
	Lost uint32
	Cut  uint64
	// Returned means that it has come back from a split, or from another room, and so may
	// know what the host does not. Tied means that it came back with as many members as had stayed.
	Returned, Tied bool
	// unheard means that it was kicked while away. Its side may be the one that stands, which
	// would void the kick, so the mesh lets it in until the two sides have been weighed.
	unheard bool
}

func (s *Seat) stand(standing Standing, roomTime time.Duration) {
	s.Standing, s.Since = standing, (max(roomTime, 0) + time.Second).Truncate(time.Second)
}

// forgotten reports whether the seat can be dropped from the charter.
func (s *Seat) forgotten(roomTime time.Duration) bool {
	if s.Standing == Expired || s.unheard {
		return roomTime-s.Since >= MaxSplit
	}
	return s.Standing.Gone() && roomTime-s.Since >= quarantine
}

// occupancy counts the seats that are in use or kept.
func (c *Charter) occupancy() (n int) {
	for i := range c.Seats {
		if !c.Seats[i].Standing.Gone() {
			n++
		}
	}
	return n
}

// full reports whether a player must be turned away for want of room. One whose seat is kept takes its own place.
func (c *Charter) full(p lww.Player) bool {
	return c.occupancy() >= c.limit && !c.Keeps(p)
}

// Keeps reports whether some run of a player's has a seat, or has one kept for it.
func (c *Charter) Keeps(p lww.Player) bool {
	return slices.ContainsFunc(c.Seats, func(s Seat) bool { return s.Player == p && !s.Standing.Gone() })
}

// newcomer reports whether a player is anything but a member, or one who dropped out.
func (c *Charter) newcomer(p lww.Player) bool {
	return !slices.ContainsFunc(c.Seats, func(s Seat) bool { return s.Player == p && s.Standing <= Expired })
}
