package gossip

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/link"
	"github.com/dunlin/dunlin/internal/wire"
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
	// copy and positions are the source's answer, which waits until this peer has caught up with it.
	copy      *lww.Snapshot
	positions map[mesh.ID]uint64
}

// askRepair fetches an entity from its holder. If it has none, or who holds it
// is what the two copies differ on, the host's copy decides.
func (g *Gossip) askRepair(now time.Duration, id lww.ID, s suspect) {
	source := s.mine.holder
	if s.mine == (summary{}) {
		source = s.theirs.holder
	} else if s.theirs.holder != source {
		source = 0
	}
	if c := g.mesh.Charter(); !c.Present(source) || source == g.own.author && s.mine == (summary{}) {
		source = c.Host
	}
	a := &g.audit
	if source == g.own.author || len(a.repairs) >= maxRepairs || slices.ContainsFunc(a.repairs, func(r *repairing) bool { return r.id == id }) {
		return
	}
	a.repairs = append(a.repairs, &repairing{id: id, source: source, askedAt: now})
	g.mesh.Post(now, source, writeID(wire.Start(wire.RepairAsk), id), link.Background)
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
	g.mesh.Post(now, from, w.Raw(g.store.Encode(id)), link.Background)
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
	snap, err := lww.DecodeSnapshot(r.Rest())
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
		g.store.Replace(p.copy, p.id)
		g.replay(func(s lww.Stamp) bool { return p.positions[s.Author] >= s.Seq }, func(id lww.ID) bool { return id == p.id })
		return true
	})
}
