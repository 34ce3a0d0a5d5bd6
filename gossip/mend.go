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
)

// repairing is one entity being fetched afresh, because a digest showed it wrong.
type repairing struct {
	id      lww.ID
	source  mesh.ID
	askedAt time.Duration
	// other is the neighbour that must be wrong if this peer was not, or zero.
	other mesh.ID
	// copy and positions are the source's answer, which waits until this peer has caught up with it.
	copy      *lww.Snapshot
	positions map[mesh.ID]uint64
}

// arbiter returns whose copy of an entity stands: its holder's. If it has none,
// or who holds it is what the two copies differ on, the host's copy decides.
func (g *Gossip) arbiter(s suspect) mesh.ID {
	c, holder := g.mesh.Charter(), s.mine.holder
	switch missing := (summary{}); {
	case s.mine == missing && s.theirs.holder != g.own.author:
		holder = s.theirs.holder
	case s.theirs != missing && s.theirs.holder != holder:
		holder = 0
	}
	if !c.Present(holder) {
		return c.Host
	}
	return holder
}

// askRepair fetches an entity afresh. other, if set, is the neighbour whose list had another copy.
func (g *Gossip) askRepair(now time.Duration, id lww.ID, s suspect, other mesh.ID) {
	switch a, source := &g.audit, g.arbiter(s); {
	case source == g.own.author:
		g.tellMismatch(now, other, id)
	case len(a.repairs) < maxRepairs && !slices.ContainsFunc(a.repairs, func(r *repairing) bool { return r.id == id }):
		a.repairs = append(a.repairs, &repairing{id: id, source: source, other: other, askedAt: now})
		g.mesh.Post(now, source, writeID(wire.Start(wire.RepairAsk), id), mesh.Background)
	}
}

// tellMismatch shows a neighbour a copy that is known to be right. A peer that is
// wrong in the same way as those around it would not find out by itself.
func (g *Gossip) tellMismatch(now time.Duration, to mesh.ID, id lww.ID) {
	if g.mesh.Linked(to) {
		g.mesh.Send(now, to, g.summary(id).write(writeID(writeTerm(wire.Start(wire.Mismatch), g.store.Lineage().Head()), id)), prompt)
	}
}

// onMismatch takes nothing on the neighbour's word. It only has this peer ask.
func (g *Gossip) onMismatch(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, id, theirs, n := readTerm(&r), readID(&r), readSummary(&r), g.neighbour(from)
	if r.End() == nil && n != nil && n.auditDebt <= now+maxAuditDebt && g.auditable(term) && g.summary(id) != theirs {
		n.auditDebt = max(n.auditDebt, now) + maxAuditDebt/maxRepairs
		g.askRepair(now, id, suspect{mine: g.summary(id), theirs: theirs}, 0)
	}
	return r.Err()
}

func (g *Gossip) onRepairAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	id, term := readID(&r), g.store.Lineage().Head()
	if r.End() != nil || !g.auditable(term) {
		return r.Err()
	}
	w := writeID(writeTerm(wire.Start(wire.Repair), term), id).Count(len(g.order))
	for _, l := range g.order {
		w = w.Uint64(uint64(l.author)).Uvarint(l.position)
	}
	g.mesh.Post(now, from, w.Raw(g.store.Encode(id)), mesh.Background)
	return nil
}

func (g *Gossip) onRepair(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, id := readTerm(&r), readID(&r)
	i := slices.IndexFunc(g.audit.repairs, func(p *repairing) bool { return p.id == id && p.source == from })
	if i < 0 || !g.auditable(term) {
		return r.Err()
	}
	positions := map[mesh.ID]uint64{}
	for range r.Count(maxLogs) {
		positions[mesh.ID(r.Uint64())] = r.Uvarint()
	}
	snap, err := g.decodeWorld(now, r.Rest())
	if err == nil {
		g.audit.repairs[i].copy, g.audit.repairs[i].positions = snap, positions
		g.tendRepairs(now)
	}
	return err
}

func (g *Gossip) tendRepairs(now time.Duration) {
	g.audit.repairs = slices.DeleteFunc(g.audit.repairs, func(p *repairing) bool {
		if p.copy == nil || g.sync.needed {
			return now-p.askedAt > repairTimeout
		}
		// A copy from further along the logs would show part of a transaction early.
		for author, seq := range p.positions {
			if l := g.logs[author]; l != nil && l.position < seq {
				return now-p.askedAt > repairTimeout
			}
		}
		g.mend(now, p)
		return true
	})
}

func (g *Gossip) mend(now time.Duration, p *repairing) {
	before := g.summary(p.id)
	g.store.Replace(p.copy, p.id)
	g.replay(func(s lww.Stamp) bool { return p.positions[s.Author] >= s.Seq }, func(id lww.ID) bool { return id == p.id })
	if g.summary(p.id) == before {
		g.tellMismatch(now, p.other, p.id)
		return
	}
	if p.other == 0 {
		g.stats.Mismatches++
	}
	for id := range g.mesh.Neighbours() {
		g.tellMismatch(now, id, p.id)
	}
}
