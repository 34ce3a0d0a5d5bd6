package gossip

import (
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Stores are never still, so one difference between two digests means nothing.
// A bucket that differs time after time is listed entity by entity. An entity is
// wrong if its two copies have the same writes and different values, or if the
// same difference is still there on the next list.
const (
	buckets       = 32
	auditInterval = time.Second
	// maxAuditDebt bounds the work that one neighbour can ask for at once.
	maxAuditDebt = 5 * auditInterval
	// A larger world is hashed less often: auditEvery entities add one interval.
	auditEvery = 2000
	// A bucket is listed once it has differed this many times running, and at most maxListed at once.
	suspectAfter = 2
	maxListed    = 2
	maxSuspects  = 4096
	// A neighbour that differs is asked up to this many times running, which is enough for two lists.
	// Else one that is wrong in the same way as this peer would end every streak.
	maxVisit = 2*suspectAfter + 1
	// A suspect is forgotten if it is not seen again within this time.
	suspectFor = 10 * time.Second
)

var unhurried = mesh.Delivery{Lane: mesh.Background, Reliable: true, Patience: 250 * time.Millisecond}

type auditing struct {
	due time.Duration
	// again is the neighbour to ask next, if its last digest differed. visit counts its digests so far.
	again mesh.ID
	visit int
	// streak counts how many digests running each bucket has differed from.
	streak   [buckets]int
	suspects map[lww.ID]suspect
	repairs  []*repairing
}

// summary describes one live entity.
type summary struct {
	holder mesh.ID
	// writes hashes which transactions made the state, and values what they wrote.
	writes, values uint32
}

func (s summary) write(w wire.Writer) wire.Writer {
	return w.Uint64(uint64(s.holder)).Uint32(s.writes).Uint32(s.values)
}

func readSummary(r *wire.Reader) summary { return summary{mesh.ID(r.Uint64()), r.Uint32(), r.Uint32()} }

type suspect struct {
	mine, theirs summary
	since        time.Duration
}

func bucketOf(id lww.ID) int { return int((uint64(id.Maker) + uint64(id.Entity)) % buckets) }

func summarise(l *lww.Lease) summary {
	fold := func(h, v uint64) uint64 { return (h ^ v ^ h>>29) * 0x9e3779b97f4a7c15 }
	writes := fold(fold(uint64(l.Grant.Author), l.Grant.Seq), uint64(l.Epoch.Counter))
	values := fold(uint64(l.Holder), uint64(l.Traits.Policy))
	for i := range l.Cells {
		c := &l.Cells[i]
		writes = fold(fold(writes, uint64(c.By.Author)), c.By.Seq)
		values = fold(hash(values, []byte(c.Component.Name)), uint64(crc32.ChecksumIEEE(c.Component.Value)))
	}
	return summary{l.Holder, uint32(writes >> 32), uint32(values>>32) | 1}
}

// summary describes an entity, or is zero if it is not one that digests cover.
func (g *Gossip) summary(id lww.ID) summary {
	if r := g.store.Record(id); r != nil && r.Live() != nil && g.lasting(r.Live()) {
		return summarise(r.Live())
	}
	return summary{}
}

// summaries calls f for each live entity in the given buckets.
func (g *Gossip) summaries(mask uint32, f func(lww.ID, summary)) {
	for r := range g.store.Records() {
		if l := r.Live(); l != nil && mask>>bucketOf(r.ID)&1 != 0 && g.lasting(l) {
			f(r.ID, summarise(l))
		}
	}
}

// lasting leaves out what each peer drops in its own time: the destroy-on-leave entities of those who are not here.
func (g *Gossip) lasting(l *lww.Lease) bool {
	return l.Keeper() == 0 || g.mesh.Charter().Present(l.Keeper())
}

func (g *Gossip) digest() (sums [buckets]uint16, entities int) {
	g.summaries(1<<buckets-1, func(id lww.ID, s summary) {
		sums[bucketOf(id)] += uint16((s.writes ^ s.values ^ uint32(id.Entity)) * 0x9e3779b1 >> 16)
		entities++
	})
	return sums, entities
}

// auditable reports whether this store should agree with others on a term.
func (g *Gossip) auditable(term lww.Term) bool {
	c := g.mesh.Charter()
	return !g.sync.needed && c != nil && c.Term() == term && g.store.Lineage().Head() == term && c.Present(g.own.author)
}

func (g *Gossip) tendAudit(now time.Duration) {
	g.tendRepairs(now)
	a, term := &g.audit, g.store.Lineage().Head()
	if now < a.due {
		return
	}
	a.due = now + auditInterval
	maps.DeleteFunc(a.suspects, func(_ lww.ID, s suspect) bool { return now-s.since > suspectFor })
	// The peer that wants to be checked asks, so each is checked at a steady rate whatever its links.
	n := g.neighbour(a.again)
	if a.again = 0; n == nil {
		n, a.visit = g.longestWaiting(func(n *neighbour) time.Duration { return n.auditedAt }), 0
	}
	if n != nil && g.auditable(term) {
		n.auditedAt, n.awaited = now, true
		g.mesh.Send(now, n.id, writeTerm(wire.Start(wire.Digest), term).Uint32(0), unhurried)
	}
}

// onDigest takes a request for a digest or for lists, or the digest itself.
func (g *Gossip) onDigest(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, mask, n := readTerm(&r), r.Uint32(), g.neighbour(from)
	switch {
	case r.Err() != nil || n == nil || !g.auditable(term):
	case r.More():
		var theirs [buckets]uint16
		for i := range theirs {
			theirs[i] = r.Uint16()
		}
		if r.End() == nil && n.awaited && n.claims == 0 {
			g.compareDigests(now, from, term, theirs)
		}
		n.awaited = false
	case n.auditDebt > now+maxAuditDebt:
	case mask == 0:
		n.auditDebt = max(n.auditDebt, now) + auditInterval/2
		w := writeTerm(wire.Start(wire.Digest), term).Uint32(0)
		sums, _ := g.digest()
		for _, sum := range sums {
			w = w.Uint16(sum)
		}
		g.mesh.Send(now, from, w, prompt)
	default:
		n.auditDebt = max(n.auditDebt, now) + auditInterval/2
		w := writeTerm(wire.Start(wire.DigestList), term).Uint32(mask)
		g.summaries(mask, func(id lww.ID, s summary) {
			w = s.write(writeID(w, id))
		})
		g.mesh.Send(now, from, w, prompt)
	}
	return r.Err()
}

// prompt is for what describes a moment, and so should not wait long.
var prompt = mesh.Delivery{Lane: mesh.Background, Reliable: true, Patience: 20 * time.Millisecond}

func writeID(w wire.Writer, id lww.ID) wire.Writer {
	return w.Uint64(uint64(id.Maker)).Uint32(uint32(id.Entity))
}

func readID(r *wire.Reader) lww.ID {
	return lww.ID{Maker: lww.Player(r.Uint64()), Entity: lww.Entity(r.Uint32())}
}

func (g *Gossip) compareDigests(now time.Duration, from mesh.ID, term lww.Term, theirs [buckets]uint16) {
	a := &g.audit
	mine, entities := g.digest()
	a.due += auditInterval * time.Duration(entities/auditEvery)
	for i := range mine {
		if a.streak[i]++; mine[i] == theirs[i] {
			a.streak[i] = 0
		}
	}
	if a.visit++; mine != theirs && a.visit < maxVisit {
		a.again = from
	}
	var mask uint32
	for range maxListed {
		if worst := slices.Index(a.streak[:], slices.Max(a.streak[:])); a.streak[worst] > suspectAfter {
			mask |= 1 << worst
			a.streak[worst] = suspectAfter - 1 // If it differs still, its turn comes again soon.
		}
	}
	if n := g.neighbour(from); mask != 0 {
		n.listing = mask
		g.mesh.Send(now, from, writeTerm(wire.Start(wire.Digest), term).Uint32(mask), prompt)
	}
}

func (g *Gossip) onDigestList(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, mask, n := readTerm(&r), r.Uint32(), g.neighbour(from)
	if n == nil || mask != n.listing || !g.auditable(term) {
		return r.Err()
	}
	n.listing = 0
	pairs := map[lww.ID]suspect{}
	for r.More() {
		pairs[readID(&r)] = suspect{theirs: readSummary(&r)}
	}
	if r.Err() != nil {
		return r.Err()
	}
	g.summaries(mask, func(id lww.ID, s summary) { pairs[id] = suspect{mine: s, theirs: pairs[id].theirs} })
	for _, id := range slices.SortedFunc(maps.Keys(pairs), lww.ID.Compare) {
		g.judge(now, from, id, pairs[id])
	}
	return nil
}

func (g *Gossip) judge(now time.Duration, from mesh.ID, id lww.ID, s suspect) {
	a := &g.audit
	old, seen := a.suspects[id]
	missing := summary{}
	same := s.mine == old.mine && s.theirs == old.theirs || s.mine == missing && old.mine == missing || s.theirs == missing && old.theirs == missing
	switch {
	case s.mine == s.theirs:
		delete(a.suspects, id)
	case s.mine.writes == s.theirs.writes, seen && same && now-old.since >= auditInterval:
		delete(a.suspects, id)
		g.stats.Mismatches++
		g.askRepair(now, id, s, from)
	case (!seen || !same) && len(a.suspects) < maxSuspects:
		if a.suspects == nil {
			a.suspects = map[lww.ID]suspect{}
		}
		s.since = now
		a.suspects[id] = s
	}
}
