package gossip

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	auditInterval = time.Second
	// maxAuditDebt bounds the work that one neighbour can ask for at once.
	maxAuditDebt = 5 * auditInterval
	// A larger world is hashed less often: auditEvery entities, or auditBytes, add one interval.
	auditEvery = 2000
	auditBytes = 4 << 20
	// A neighbour that differs is asked up to this many times running, which is enough for two lists.
	// Else one that is wrong in the same way as this peer would end every streak.
	maxVisit = 2*suspectAfter + 1
)

var (
	unhurried = mesh.Delivery{Lane: mesh.Background, Reliable: true, Patience: 250 * time.Millisecond}
	// prompt is for what describes a moment, and so should not wait long.
	prompt = mesh.Delivery{Lane: mesh.Background, Reliable: true, Patience: 20 * time.Millisecond}
)

// auditor compares digests with neighbours, and has the mender fetch what is wrong.
type auditor struct {
	*replica
	gaps      *gapFiller
	mender    *mender
	suspicion suspicion

	peers []*audited
	due   time.Duration
	// again is the neighbour to ask next, if its last digest differed. visit counts its digests so far.
	again mesh.ID
	visit int
}

type audited struct {
	id mesh.ID
	// askedAt is when it was last asked for a digest, which is awaited. listing has the buckets asked of it.
	askedAt time.Duration
	awaited bool
	listing uint32
	// debt is a leaky bucket for the work that it asks for, kept as the time at which it is empty.
	debt time.Duration
}

// afford charges a neighbour for work, unless it has asked for too much.
func (n *audited) afford(now, cost time.Duration) bool {
	if n.debt > now+maxAuditDebt {
		return false
	}
	n.debt = max(n.debt, now) + cost
	return true
}

func (a *auditor) linked(now time.Duration, peer mesh.ID, up bool) {
	a.peers = slices.DeleteFunc(a.peers, func(n *audited) bool { return n.id == peer })
	if up {
		a.peers = append(a.peers, &audited{id: peer, askedAt: now - time.Hour, debt: now})
	}
}

func (a *auditor) peer(id mesh.ID) *audited {
	if i := slices.IndexFunc(a.peers, func(n *audited) bool { return n.id == id }); i >= 0 {
		return a.peers[i]
	}
	return nil
}

// advance asks a neighbour for its digest. The peer that wants to be checked asks, so each is checked at a steady rate whatever its links.
func (a *auditor) advance(now time.Duration) {
	if now < a.due {
		return
	}
	a.suspicion.expire(now)
	total := a.store.Total()
	a.due = now + auditInterval*time.Duration(1+total.Entities/auditEvery+total.Bytes/auditBytes)
	n := a.peer(a.again)
	a.again = 0
	if n == nil {
		a.visit = 0
		for _, other := range a.peers {
			if (n == nil || other.askedAt < n.askedAt) && a.mesh.Backbone(other.id) {
				n = other
			}
		}
	}
	if term := a.store.Lineage().Head(); n != nil && a.settled(term) {
		n.askedAt, n.awaited = now, true
		a.due = max(a.due, now+4*a.mesh.RoundTrip(n.id))
		a.mesh.Send(now, n.id, writeTerm(wire.Start(wire.Digest), term).Uint32(0), unhurried)
	}
}

// onDigest takes a request for a digest or for lists, or the digest itself.
func (a *auditor) onDigest(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, mask, n := readTerm(&r), r.Uint32(), a.peer(from)
	switch {
	case r.Err() != nil || n == nil || !a.settled(term):
	case r.More():
		var theirs digest
		for i := range theirs {
			theirs[i] = r.Uint16()
		}
		if r.End() == nil && n.awaited && !a.gaps.behind(from) {
			a.compare(now, n, term, theirs)
		}
		n.awaited = false
	case !n.afford(now, auditInterval/2):
	case mask == 0:
		w := writeTerm(wire.Start(wire.Digest), term).Uint32(0)
		for _, sum := range a.digest() {
			w = w.Uint16(sum)
		}
		a.mesh.Send(now, from, w, prompt)
	default:
		w := writeTerm(wire.Start(wire.DigestList), term).Uint32(mask)
		a.summaries(mask, func(id lww.ID, s summary) { w = s.write(writeID(w, id)) })
		a.mesh.Send(now, from, w, prompt)
	}
	return r.Err()
}

func (a *auditor) compare(now time.Duration, n *audited, term lww.Term, theirs digest) {
	mine := a.digest()
	a.visit++
	if mine != theirs && a.visit < maxVisit {
		a.again = n.id
	}
	if mask := a.suspicion.compare(mine, theirs); mask != 0 {
		n.listing = mask
		a.mesh.Send(now, n.id, writeTerm(wire.Start(wire.Digest), term).Uint32(mask), prompt)
	}
}

func (a *auditor) onList(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, mask, n := readTerm(&r), r.Uint32(), a.peer(from)
	if n == nil || mask == 0 || mask != n.listing || !a.settled(term) {
		return r.Err()
	}
	n.listing = 0
	pairs := map[lww.ID]difference{}
	for r.More() {
		pairs[readID(&r)] = difference{theirs: readSummary(&r)}
	}
	if r.Err() != nil {
		return r.Err()
	}
	a.summaries(mask, func(id lww.ID, s summary) { pairs[id] = difference{mine: s, theirs: pairs[id].theirs} })
	for _, id := range slices.SortedFunc(maps.Keys(pairs), lww.ID.Compare) {
		if a.suspicion.wrong(now, id, pairs[id]) {
			a.stats.Mismatches++
			a.mender.ask(now, id, pairs[id], from)
		}
	}
	return nil
}

// onMismatch takes nothing on the neighbour's word. It only has this peer ask.
func (a *auditor) onMismatch(now time.Duration, from mesh.ID, r wire.Reader) error {
	term, id, theirs, n := readTerm(&r), readID(&r), readSummary(&r), a.peer(from)
	if r.End() == nil && n != nil && a.settled(term) && n.afford(now, maxAuditDebt/maxRepairs) && a.summary(id) != theirs {
		a.mender.ask(now, id, difference{a.summary(id), theirs}, 0)
	}
	return r.Err()
}
