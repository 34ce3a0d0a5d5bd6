package gossip

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	maxRepairs    = 64
	repairTimeout = 3 * time.Second
	// maxRepairCost bounds the memory that one entity's copy takes once decoded.
	maxRepairCost = 32 << 20
)

// mender fetches afresh the entities that digests have shown to be wrong. The host's copy
// replaces anything. Any other member's is good only for what this peer knows that it holds.
type mender struct {
	*replica
	repairs []*repair
}

type repair struct {
	id      lww.ID
	source  mesh.ID
	askedAt time.Duration
	// other is the neighbour that must be wrong if this peer was not, or zero.
	other mesh.ID
	// word is the source's answer, which waits until this peer has caught up with it.
	word *lww.Word
}

// arbiter returns whose copy of an entity stands: its holder's, if both copies name the same one, and else the host's.
// The host itself has nobody to ask about an entity that it lacks, except its maker.
func (m *mender) arbiter(id lww.ID, d difference) mesh.ID {
	c := m.mesh.Charter()
	switch holder := d.theirs.holder; {
	case !c.Present(holder):
	case d.mine.holder == holder, d.mine.missing() && c.Host == m.own.author && c.Seat(holder).Player == id.Maker:
		return holder
	}
	return c.Host
}

// ask fetches an entity afresh. other, if set, is the neighbour whose list had another copy.
func (m *mender) ask(now time.Duration, id lww.ID, d difference, other mesh.ID) {
	m.askOf(now, m.arbiter(id, d), id, other)
}

func (m *mender) askOf(now time.Duration, source mesh.ID, id lww.ID, other mesh.ID) {
	switch {
	case source == m.own.author:
		m.tellMismatch(now, other, id)
	case len(m.repairs) < maxRepairs && !slices.ContainsFunc(m.repairs, func(p *repair) bool { return p.id == id }):
		m.repairs = append(m.repairs, &repair{id: id, source: source, other: other, askedAt: now})
		m.mesh.Post(now, source, writeID(wire.Start(wire.RepairAsk), id), mesh.Background)
	}
}

// tellMismatch shows a neighbour a copy that is known to be right. A peer that is
// wrong in the same way as those around it would not find out by itself.
func (m *mender) tellMismatch(now time.Duration, to mesh.ID, id lww.ID) {
	if m.mesh.Linked(to) {
		m.mesh.Send(now, to, m.summary(id).write(writeID(writeTerm(wire.Start(wire.Mismatch), m.store.Lineage().Head()), id)), prompt)
	}
}

func (m *mender) onAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	id, term := readID(&r), m.store.Lineage().Head()
	if r.End() != nil || !m.settled(term) || !m.member(from) {
		return r.Err()
	}
	if m.host() == m.own.author && m.store.Record(id) == nil && m.seat(from).Player == id.Maker {
		m.askOf(now, from, id, 0) // If its maker has it pinned, it is the host that has lost it.
	}
	w := writeID(writeTerm(wire.Start(wire.Repair), term), id).Count(len(m.logs.order))
	for _, l := range m.logs.order {
		w = w.Uint64(uint64(l.author)).Uvarint(l.position)
	}
	m.mesh.Post(now, from, w.Raw(m.store.Encode(id)), mesh.Background)
	return nil
}

func (m *mender) onRepair(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, id := readTerm(&r), readID(&r)
	i := slices.IndexFunc(m.repairs, func(p *repair) bool { return p.id == id && p.source == from })
	if i < 0 || !m.settled(term) || !m.member(from) {
		return r.Err()
	}
	word := &lww.Word{Author: from, Player: m.seat(from).Player, Positions: map[mesh.ID]uint64{}}
	for range r.Count(maxLogs) {
		word.Positions[mesh.ID(r.Uint64())] = r.Uvarint()
	}
	var err error
	word.Copy, err = lww.DecodeSnapshot(r.Rest(), maxRepairCost, m.hooks.Valid)
	if err != nil || !m.outbiddable(now, word.Copy) {
		return wire.ErrMalformed
	}
	// A transaction with an invalid value is void here, and so is a copy that has one.
	if word.Copy.Invalid == 0 {
		m.repairs[i].word = word
		m.advance(now)
	}
	return nil
}

func (m *mender) advance(now time.Duration) {
	var ready []*repair
	m.repairs = slices.DeleteFunc(m.repairs, func(p *repair) bool {
		if p.word != nil && !m.doubted && m.caughtUp(p.word) {
			ready = append(ready, p)
			return true
		}
		return now-p.askedAt > repairTimeout+2*m.mesh.RoundTrip(p.source)
	})
	for _, p := range ready {
		m.mend(now, p)
	}
}

// caughtUp reports whether a copy has no transaction that this peer lacks. If it had, a part of that would show early.
func (m *mender) caughtUp(w *lww.Word) bool {
	for author, seq := range w.Positions {
		if l := m.logs.of(author); l != nil && l.position < seq {
			return false
		}
	}
	return true
}

// restorable reports whether each transaction that made this peer's copy is in the source's, or can be applied again.
// A source that is further behind than that, as the host is after a long split, would undo them for good.
func (m *mender) restorable(w *lww.Word, id lww.ID) bool {
	kept := func(s lww.Stamp) bool {
		l := m.logs.of(s.Author)
		return l == nil || w.Covers(s) || w.Positions[s.Author]+1 >= l.oldest()
	}
	r := m.store.Record(id)
	if r == nil || r.Live() == nil {
		return !slices.ContainsFunc(m.logs.order, func(l *log) bool { return !kept(lww.Stamp{Author: l.author, Seq: l.position}) })
	}
	l := r.Live()
	return kept(l.Origin) && kept(l.Grant) && !slices.ContainsFunc(l.Cells, func(c lww.Cell) bool { return !kept(c.By) })
}

// take replaces an entity with as much of a copy as its source has the right to say, and reports whether it did.
func (m *mender) take(w *lww.Word, id lww.ID) bool {
	if w.Author != m.host() {
		return m.store.Restate(w, id, tolerated.Minus(m.store.Usage(w.Author)))
	}
	// Nobody else can have ended what this peer has pinned.
	if r := m.store.Record(id); r != nil && r.Live() != nil && r.Live().Holder == m.own.author && !r.Live().Transferable() {
		return false
	}
	m.store.Replace(w.Copy, id)
	return true
}

func (m *mender) mend(now time.Duration, p *repair) {
	before := m.summary(p.id)
	if !m.restorable(p.word, p.id) {
		return
	}
	if !m.take(p.word, p.id) {
		if p.source != m.host() {
			m.askOf(now, m.host(), p.id, p.other)
		}
		return
	}
	m.logs.replay(m.store, p.word.Covers, func(id lww.ID) bool { return id == p.id })
	if m.summary(p.id) == before {
		m.tellMismatch(now, p.other, p.id)
		return
	}
	if p.other == 0 {
		m.stats.Mismatches++
	}
	for id := range m.mesh.Neighbours() {
		m.tellMismatch(now, id, p.id)
	}
}
