package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// The limits on a charter.
const (
	maxSeats   = 2 * MaxMembers
	maxRenames = 512
	maxBanned  = 256
	// maxTerm keeps a term's number and a lease's counter within 53 bits together.
	maxTerm = 1<<27 - 1
)

// Standing says how a member stands with the host.
type Standing uint8

// The standings. All after Absent mean that the member has gone.
const (
	// Present members have caught up with the term, and could be reached when it opened.
	Present Standing = iota
	// Absent members could not be reached. Their seats are kept for them.
	Absent
	// Expired members were absent too long. They may still ask for their seats back.
	Expired
	Left
	// Replaced members have been restarted with the same key.
	Replaced
	Kicked
)

// Gone reports whether the member's destroy-on-leave entities should be dropped.
func (s Standing) Gone() bool { return s > Absent }

// Seat is a member's line in the charter.
type Seat struct {
	ID     ID
	Player lww.Player
	// Domain is where it mints, from counter First on. [Charter.Shown] gives the domain that games see.
	Domain   lww.Domain
	First    uint32
	Standing Standing
	// Cut, unless it is present, is how much of its log the host had when it lost touch.
	Cut uint64
	// since is the room time at which its standing last changed.
	since time.Duration
}

// mint is one player's use of one domain.
type mint struct {
	player lww.Player
	domain lww.Domain
}

// rename shows a mint under another domain, because its own was taken.
type rename struct {
	mint
	to lww.Domain
}

// Charter is the host's signed statement of the room. Each replaces the last
// whole, so a peer that has the newest needs no other. It must not be changed.
type Charter struct {
	Room uint64
	Host ID
	// Lineage ends in this charter's term, within which revision counts the changes.
	Lineage  lww.Lineage
	revision uint64
	// Seal is how far the host's log went when the term opened. A peer that has
	// applied that much knows all of the term's seizures.
	Seal uint64
	// Seats are in order of admission.
	Seats []Seat
	// NoClientSpawns reserves spawning to the authority.
	NoClientSpawns bool

	limit int
	// named is the host's choice of host, and heir the member that is to take over now.
	named, heir ID
	renames     []rename
	banned      []lww.Player

	signed   []byte
	byID     map[ID]*Seat
	byDomain map[lww.Domain]*Seat
	renamed  map[mint]lww.Domain
	// passedOn is set once neighbours have been told of it, and heardAt is when it last mattered.
	passedOn bool
	heardAt  time.Duration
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

// Owner returns the seat that games know by a domain, or nil. A member that has gone has none.
func (c *Charter) Owner(shown lww.Domain) *Seat { return c.byDomain[shown] }

// Shown returns the domain under which games see a player's entities in domain d.
func (c *Charter) Shown(p lww.Player, d lww.Domain) lww.Domain {
	if to, ok := c.renamed[mint{p, d}]; ok {
		return to
	}
	return d
}

// Name returns the id under which games see an entity. It reports false if that
// id is one that another member may mint, until the host has renamed one of them.
func (c *Charter) Name(id lww.ID) (lww.Entity, bool) {
	d := c.Shown(id.Maker, id.Entity.Domain())
	owner := c.byDomain[d]
	return lww.MakeEntity(d, id.Entity.Counter()), owner == nil || owner.Player == id.Maker || id.Entity.Counter() < owner.First
}

// SameNames reports whether two charters show every entity under the same id.
func (c *Charter) SameNames(other *Charter) bool { return slices.Equal(c.renames, other.renames) }

// edition orders the charters of one host.
type edition struct {
	term     uint32
	revision uint64
}

func (c *Charter) edition() edition { return edition{c.Term().Number, c.revision} }

func (a edition) after(b edition) bool {
	return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(a.revision, b.revision)) > 0
}

func (e edition) encode(w wire.Writer) wire.Writer {
	return w.Uvarint(uint64(e.term)).Uvarint(e.revision)
}

func readEdition(r *wire.Reader) edition { return edition{uint32(r.Count(maxTerm)), r.Uvarint()} }

func readDomain(r *wire.Reader) lww.Domain {
	d := lww.Domain(r.Uint16())
	if d >= lww.PredictedDomain {
		r.Fail()
	}
	return d
}

// draft returns a copy to amend.
func (c *Charter) draft() *Charter {
	d := *c
	d.Seats, d.renames, d.banned = slices.Clone(c.Seats), slices.Clone(c.renames), slices.Clone(c.banned)
	d.passedOn = false
	d.index()
	return &d
}

func (c *Charter) index() {
	c.byID, c.byDomain = make(map[ID]*Seat, len(c.Seats)), make(map[lww.Domain]*Seat, len(c.Seats))
	c.renamed = make(map[mint]lww.Domain, len(c.renames))
	for _, r := range c.renames {
		c.renamed[r.mint] = r.to
	}
	for i := range c.Seats {
		s := &c.Seats[i]
		if c.byID[s.ID] = s; !s.Standing.Gone() {
			c.byDomain[c.Shown(s.Player, s.Domain)] = s
		}
	}
}

func (c *Charter) encode(host *Identity) wire.Writer {
	w := c.edition().encode(wire.Start(wire.Charter).Raw(host[:])).Uint64(c.Room).Uvarint(c.Seal).
		Count(c.limit).Flags(c.NoClientSpawns).Uint64(uint64(c.named)).Uint64(uint64(c.heir)).Count(len(c.Lineage))
	for _, r := range c.Lineage {
		w = w.Uint64(uint64(r.Host)).Uvarint(uint64(r.First)).Uvarint(uint64(r.Last))
	}
	w = w.Count(len(c.Seats))
	for _, s := range c.Seats {
		w = w.Uint64(uint64(s.ID)).Uint64(uint64(s.Player)).Uint16(uint16(s.Domain)).Uvarint(uint64(s.First)).Byte(byte(s.Standing))
		if s.Standing != Present {
			w = w.Uvarint(s.Cut).Uvarint(uint64(max(s.since, 0) / time.Second))
		}
	}
	w = w.Count(len(c.renames))
	for _, r := range c.renames {
		w = w.Uint64(uint64(r.player)).Uint16(uint16(r.domain)).Uint16(uint16(r.to))
	}
	w = w.Count(len(c.banned))
	for _, p := range c.banned {
		w = w.Uint64(uint64(p))
	}
	return w
}

// decodeCharter reads what follows a charter's identity and edition.
func decodeCharter(r *wire.Reader, host ID, e edition) (*Charter, error) {
	c := &Charter{Host: host, revision: e.revision, Room: r.Uint64(), Seal: r.Uvarint(), limit: r.Count(MaxMembers)}
	r.Flags(&c.NoClientSpawns)
	c.named, c.heir = ID(r.Uint64()), ID(r.Uint64())
	c.Lineage = make(lww.Lineage, r.Count(lww.MaxReigns))
	for i := range c.Lineage {
		c.Lineage[i] = lww.Reign{Host: ID(r.Uint64()), First: uint32(r.Count(maxTerm)), Last: uint32(r.Count(maxTerm))}
	}
	c.Seats = make([]Seat, r.Count(maxSeats))
	for i := range c.Seats {
		s := Seat{ID: ID(r.Uint64()), Player: lww.Player(r.Uint64()), Domain: readDomain(r), First: uint32(r.Count(lww.MaxCounter))}
		if s.Standing = Standing(r.Count(int(Kicked))); s.Standing != Present {
			s.Cut, s.since = r.Uvarint(), time.Duration(r.Count(1<<31-1))*time.Second
		}
		c.Seats[i] = s
	}
	c.renames = make([]rename, r.Count(maxRenames))
	for i := range c.renames {
		c.renames[i] = rename{mint{lww.Player(r.Uint64()), readDomain(r)}, readDomain(r)}
	}
	c.banned = make([]lww.Player, r.Count(maxBanned))
	for i := range c.banned {
		c.banned[i] = lww.Player(r.Uint64())
	}
	if c.Term() != (lww.Term{Number: e.term, Host: host}) || e.term == 0 {
		r.Fail()
	}
	c.index()
	return c, r.End()
}
