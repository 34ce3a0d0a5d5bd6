// Package charter decides who has a seat, who hosts, and whose history stands.
//
// The host signs a [Charter], which seats the members. When members are lost, it
// polls the rest, has the orphans seized, and opens a new term. When two sides of
// a split meet, their hosts reach the same verdict, and the loser follows the winner.
//
// All of that is one [Machine], which does no I/O. Time, messages, who is reachable,
// whom each peer follows, and log positions go in. Messages, decisions and a
// deadline come out. The transcripts in testdata show it at work.
package charter

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// ID names one run of a peer.
type ID = lww.Author

// The limits on a charter.
const (
	// MaxMembers is the most that a room can hold.
	MaxMembers  = 512
	maxSeats    = 2 * MaxMembers
	maxRenames  = 512
	maxBanned   = 256
	maxRefusals = 16
	// maxTerm keeps a term's number and a lease's counter within 53 bits together.
	maxTerm = 1<<27 - 1
)

// Charter is the host's signed statement of the room. Each replaces the last
// whole, so a peer that has the newest needs no other. It must not be changed.
type Charter struct {
	// Room is drawn when a room is founded. World outlives it, in saves, and
	// Generation counts the times that the world has been loaded.
	Room, World uint64
	Generation  uint32

	Host ID
	// Lineage ends in this charter's term, within which revision counts the changes.
	Lineage  lww.Lineage
	revision uint64
	// Barrier is how far the host's log went when the term opened. A peer that has
	// applied that much knows all of the term's seizures.
	Barrier uint64

	// Seats are in order of admission.
	Seats []Seat
	// NoClientSpawns reserves spawning to the authority.
	NoClientSpawns bool
	// Closed keeps newcomers out. With screened, they must apply to the host's game.
	Closed, screened bool
	limit            int
	banned           []Ban
	refusals         []refusal

	// named is the game's choice of host, and successor the member that is to take over now.
	named, successor ID
	renames          []Rename
	homes            []Home

	// founded is the room time at which the room began, and age its age by the host's
	// word. That is fresh only with meeting, which says that another room is in view.
	founded, age time.Duration
	meeting      bool

	// Signed is the charter as it travels. The mesh fills it in.
	Signed []byte

	byID     map[ID]*Seat
	byDomain map[lww.Domain]*Seat
	renamed  map[Mint]lww.Domain
}

// Term returns the charter's term.
func (c *Charter) Term() lww.Term { return c.Lineage.Head() }

// Seat returns a member's seat, or nil.
func (c *Charter) Seat(id ID) *Seat { return c.byID[id] }

// Present reports whether a member has a seat and is present.
func (c *Charter) Present(id ID) bool {
	s := c.byID[id]
	return s != nil && s.Standing == Present
}

// Limit returns the most members that the room seats.
func (c *Charter) Limit() int { return c.limit }

// Expelled reports whether the mesh must shut a peer out.
func (c *Charter) Expelled(id ID, p lww.Player) bool {
	s := c.Seat(id)
	if s != nil && s.unheard {
		return false
	}
	return s != nil && s.Standing >= Replaced || c.bans(p, "")
}

// Ban keeps a key out. Keys are free, so it keeps out the subject that the key had too, if there was one.
type Ban struct {
	Player  lww.Player
	Subject string
}

// Banned returns the bans, oldest first. The slice is shared.
func (c *Charter) Banned() []Ban { return c.banned }

func (c *Charter) bans(p lww.Player, subject string) bool {
	return slices.ContainsFunc(c.banned, func(b Ban) bool { return b.Player == p || subject != "" && b.Subject == subject })
}

// Edition orders the charters of one host.
type Edition struct {
	Term     uint32
	Revision uint64
}

// Edition returns the charter's place among its host's.
func (c *Charter) Edition() Edition { return Edition{c.Term().Number, c.revision} }

// After reports whether a is the newer.
func (a Edition) After(b Edition) bool {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Revision, b.Revision)) > 0
}

// draft returns a copy to amend.
func (c *Charter) draft() *Charter {
	d := *c
	d.Seats, d.renames, d.banned, d.refusals = slices.Clone(c.Seats), slices.Clone(c.renames), slices.Clone(c.banned), slices.Clone(c.refusals)
	d.homes, d.Signed = slices.Clone(c.homes), nil
	d.index()
	return &d
}

func (c *Charter) index() {
	c.byID, c.byDomain = make(map[ID]*Seat, len(c.Seats)), make(map[lww.Domain]*Seat, len(c.Seats))
	c.renamed = make(map[Mint]lww.Domain, len(c.renames))
	for _, r := range c.renames {
		c.renamed[r.Mint] = r.To
	}
	for i := range c.Seats {
		s := &c.Seats[i]
		c.byID[s.ID] = s
		if !s.Standing.Gone() {
			c.byDomain[c.Shown(s.Player, s.Domain)] = s
		}
	}
}

// appendBounded appends v, and drops the oldest entries beyond limit.
func appendBounded[T any](list []T, v T, limit int) []T {
	return append(list[max(0, len(list)+1-limit):], v)
}
