package charter

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// Append writes an edition.
func (e Edition) Append(w wire.Writer) wire.Writer {
	return w.Uvarint(uint64(e.Term)).Uvarint(e.Revision)
}

// ReadEdition reads what [Edition.Append] wrote.
func ReadEdition(r *wire.Reader) Edition { return Edition{readTermNumber(r), r.Uvarint()} }

// Append writes all of a charter but its host and its edition, which the mesh puts first.
func (c *Charter) Append(w wire.Writer) wire.Writer {
	w = w.Uint64(c.Room).Uint64(c.World).Uvarint(uint64(c.Generation)).Uvarint(c.Barrier).Count(c.limit).
		Flags(c.NoClientSpawns, c.Closed, c.screened, c.meeting).Uint64(uint64(c.named)).Uint64(uint64(c.successor))
	w = appendTime(appendTime(w, c.founded, time.Millisecond), c.age, time.Millisecond)
	w = appendList(w, c.Lineage, func(w wire.Writer, r lww.Reign) wire.Writer {
		return w.Uint64(uint64(r.Host)).Uvarint(uint64(r.First)).Uvarint(uint64(r.Last)).Uvarint(r.Through)
	})
	w = appendList(w, c.Seats, appendSeat)
	w = appendList(w, c.renames, func(w wire.Writer, r Rename) wire.Writer { return appendMint(w, r.Mint).Uint16(uint16(r.To)) })
	w = appendList(w, c.homes, func(w wire.Writer, h Home) wire.Writer { return appendMint(w, h.Mint).Uvarint(uint64(h.Minted)) })
	w = appendList(w, c.banned, func(w wire.Writer, b Ban) wire.Writer { return w.Uint64(uint64(b.Player)).Text(b.Subject) })
	return appendList(w, c.refusals, func(w wire.Writer, r refusal) wire.Writer { return w.Uint64(uint64(r.id)).Text(r.reason) })
}

// Read reads what [Charter.Append] wrote.
func Read(r *wire.Reader, host ID, e Edition) (*Charter, error) {
	c := &Charter{
		Host: host, revision: e.Revision, Room: r.Uint64(), World: r.Uint64(), Generation: uint32(r.Count(1<<31 - 1)),
		Barrier: r.Uvarint(), limit: r.Count(MaxMembers),
	}
	r.Flags(&c.NoClientSpawns, &c.Closed, &c.screened, &c.meeting)
	c.named, c.successor = ID(r.Uint64()), ID(r.Uint64())
	c.founded, c.age = readTime(r, time.Millisecond), readTime(r, time.Millisecond)
	c.Lineage = readList(r, lww.MaxReigns, func() lww.Reign {
		return lww.Reign{Host: ID(r.Uint64()), First: readTermNumber(r), Last: readTermNumber(r), Through: r.Uvarint()}
	})
	c.Seats = readList(r, maxSeats, func() Seat { return readSeat(r) })
	c.renames = readList(r, maxRenames, func() Rename { return Rename{readMint(r), readDomain(r)} })
	c.homes = readList(r, maxHomes, func() Home { return Home{readMint(r), uint32(r.Count(lww.MaxCounter))} })
	c.banned = readList(r, maxBanned, func() Ban { return Ban{lww.Player(r.Uint64()), string(r.Bytes(MaxSubject))} })
	c.refusals = readList(r, maxRefusals, func() refusal { return refusal{ID(r.Uint64()), string(r.Bytes(maxReason))} })
	if c.Term() != (lww.Term{Number: e.Term, Host: host}) || e.Term == 0 {
		r.Fail()
	}
	c.index()
	return c, r.End()
}

// appendSeat leaves out the history of a seat that has none, as most do not.
func appendSeat(w wire.Writer, s Seat) wire.Writer {
	eventful := s.Since != 0
	w = w.Uint64(uint64(s.ID)).Uint64(uint64(s.Player)).Uint16(uint16(s.Domain)).Uvarint(uint64(s.First)).Uvarint(uint64(s.admitted)).
		Flags(s.Subject != "", eventful, s.Returned, s.Tied, s.unheard)
	if s.Subject != "" {
		w = w.Text(s.Subject)
	}
	if eventful {
		w = appendTime(w.Byte(byte(s.Standing)), s.Since, time.Second).Uvarint(uint64(s.Lost)).Uvarint(s.Cut)
	}
	return w
}

func readSeat(r *wire.Reader) Seat {
	s := Seat{ID: ID(r.Uint64()), Player: lww.Player(r.Uint64()), Domain: readDomain(r), First: uint32(r.Count(lww.MaxCounter)), admitted: readTermNumber(r)}
	var named, eventful bool
	r.Flags(&named, &eventful, &s.Returned, &s.Tied, &s.unheard)
	if named {
		s.Subject = string(r.Bytes(MaxSubject))
	}
	if eventful {
		s.Standing, s.Since, s.Lost, s.Cut = Standing(r.Count(int(Kicked))), readTime(r, time.Second), readTermNumber(r), r.Uvarint()
	}
	return s
}

func appendMint(w wire.Writer, m Mint) wire.Writer {
	return w.Uint64(uint64(m.Player)).Uint16(uint16(m.Domain))
}

func readMint(r *wire.Reader) Mint { return Mint{lww.Player(r.Uint64()), readDomain(r)} }

func readTermNumber(r *wire.Reader) uint32 { return uint32(r.Count(maxTerm)) }

func readDomain(r *wire.Reader) lww.Domain {
	d := lww.Domain(r.Uint16())
	if d >= lww.PredictedDomain {
		r.Fail()
	}
	return d
}

func appendTime(w wire.Writer, t, unit time.Duration) wire.Writer {
	return w.Uvarint(uint64(max(t, 0) / unit))
}

func readTime(r *wire.Reader, unit time.Duration) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	n := r.Uvarint()
	if n > uint64(century/unit) {
		r.Fail()
		return 0
	}
	return time.Duration(n) * unit
}

func appendList[T any](w wire.Writer, list []T, item func(wire.Writer, T) wire.Writer) wire.Writer {
	w = w.Count(len(list))
	for _, v := range list {
		w = item(w, v)
	}
	return w
}

func readList[T any](r *wire.Reader, limit int, item func() T) (list []T) {
	for n := r.Count(limit); len(list) < n && r.Err() == nil; {
		list = append(list, item())
	}
	return list
}
