package gossip

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// maxTail bounds the transactions that go with a manifest. The asker finds any more by comparing positions.
	maxTail = 256 << 10
	// maxBacklog is how much bulk may be waiting for a neighbour that is given more.
	maxBacklog = 4 * window * maxPacked
	// An ask that could not be met is forgotten after askLife.
	askLife = 2 * maxReuse
)

// server gives out snapshots. It passes on the host's to any neighbour, and shows this peer's own to the host.
type server struct {
	*replica
	publisher publisher
	cache     chunkCache

	// latest is the host's newest manifest, which came at latestAt. upstream is the neighbour that has been asked for another, if any.
	latest   *manifest
	latestAt time.Duration
	upstream source
	waiting  []asker
	// answered has when each peer was last sent a manifest.
	answered map[mesh.ID]time.Duration
}

// asker is a peer that is waiting for a manifest.
type asker struct {
	id     mesh.ID
	extent extent
	// witness marks the host, which wants this peer's own snapshot. Any other wants the host's, of term.
	witness bool
	term    lww.Term
	// tail means that it wants the snapshot for itself, with the transactions since.
	tail bool
	// fresh means that the last manifest was of no use, so a relay's copy will not do.
	fresh bool
	since time.Duration
}

func snapshotAsk(term lww.Term, tail, fresh bool) []byte {
	return writeTerm(wire.Start(wire.SnapshotAsk), term).Flags(tail, fresh)
}

// onSnapshotAsk answers with the host's snapshot, which it fetches if it has no recent one. The
// term must be the asker's: what the host has forgotten is dead under that term, and maybe under no other.
func (s *server) onSnapshotAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	a := asker{id: from, term: readTerm(&r), since: now}
	r.Flags(&a.tail, &a.fresh)
	if r.End() == nil {
		s.wait(now, a)
	}
	return r.Err()
}

// onWitnessAsk answers the host with this peer's own snapshot.
func (s *server) onWitnessAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	a := asker{id: from, extent: extent(r.Count(int(holdings))), witness: true, since: now}
	if r.End() == nil && s.founded && (from == s.host() || from == s.mesh.Acting()) {
		s.wait(now, a)
	}
	return r.Err()
}

func (s *server) wait(now time.Duration, a asker) {
	// An ask that has crossed its answer gets no second one, which would only lengthen the queue that held up the first.
	if at, ok := s.answered[a.id]; ok && !a.witness && (now-at < s.mesh.RoundTrip(a.id) || s.mesh.Queued(a.id, mesh.Bulk) > 0) {
		return
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(old asker) bool { return old.id == a.id && old.witness == a.witness })
	s.waiting = append(s.waiting, a)
	s.advance(now)
}

// advance answers whom it can, and works on what the others are waiting for.
func (s *server) advance(now time.Duration) {
	s.waiting = slices.DeleteFunc(s.waiting, func(a asker) bool {
		if m := s.find(now, a); m != nil {
			s.answer(now, a, m)
			return true
		}
		return now-a.since > askLife || !a.witness && !s.mesh.Linked(a.id)
	})
	for _, m := range s.publisher.step(now) {
		s.give(now, m)
	}
}

func (s *server) busy() bool { return len(s.publisher.making) > 0 }

func (s *server) expire(now time.Duration) {
	s.publisher.expire(now)
	s.cache.expire(now)
	maps.DeleteFunc(s.answered, func(_ mesh.ID, at time.Duration) bool { return now-at > maxReuse })
}

// find returns a manifest that will do for an asker, or else sets about getting one.
func (s *server) find(now time.Duration, a asker) *manifest {
	host := a.term.Host
	switch {
	case a.witness:
		// The host weighs one witness's word against another's, so each must be as of its asking.
		return s.publisher.fresh(now, a.extent, func(m *manifest) bool {
			return m.includes(s.own.stamp()) && m.made >= s.mesh.Tick(now)-s.ticks(minReuse)
		})
	case host == s.own.author && !s.doubted && a.term == s.store.Lineage().Head():
		return s.publisher.fresh(now, wholeWorld, s.canFollow)
	case host != s.host() || host == s.own.author:
		return nil // This peer or the asker has yet to catch up with a term.
	case !a.fresh && s.latest != nil && s.latest.term == a.term && s.reusable(now):
		return s.latest
	}
	// A peer in doubt has asked for itself, and will pass on what comes.
	if up := &s.upstream; !s.doubted && (up.failed(now, s.mesh, host) || up.bypassed(now, s.mesh, host)) {
		*up = source{} // A relay keeps to the route. It is for the asker to try another way.
		up.choose(now, s.mesh, host)
		s.mesh.Send(now, up.via, snapshotAsk(a.term, false, a.fresh), reliably)
	}
	return nil
}

// reusable reports whether the host's last manifest will still do. The dearer it is to fetch, the longer it does.
func (s *server) reusable(now time.Duration) bool {
	m := s.latest
	return now-s.latestAt < reuseFor(m)+4*s.mesh.RoundTrip(m.signer) && s.mesh.Tick(now)-m.made < s.ticks(maxReuse) && s.canFollow(m)
}

// canFollow reports whether this peer keeps every transaction that it has applied since a snapshot.
func (s *server) canFollow(m *manifest) bool {
	return !slices.ContainsFunc(s.logs.order, func(l *log) bool { return m.positions[l.author]+1 < l.oldest() })
}

// give answers those who are waiting for a manifest that has just been made, or has just come.
func (s *server) give(now time.Duration, m *manifest) {
	s.waiting = slices.DeleteFunc(s.waiting, func(a asker) bool {
		suits := a.witness && m.signer == s.own.author || !a.witness && a.term == m.term && a.term.Host == m.signer
		if suits && a.extent == m.extent {
			s.answer(now, a, m)
			return true
		}
		return false
	})
}

func (s *server) answer(now time.Duration, a asker, m *manifest) {
	if s.mesh.Queued(a.id, mesh.Bulk) > maxBacklog {
		return
	}
	w := wire.Start(wire.Snapshot).Bytes(m.signed)
	if a.tail {
		for _, e := range s.logs.history {
			if !m.includes(e.tx.Stamp) && len(w)+len(e.signed) <= len(m.signed)+maxTail {
				w = w.Bytes(e.signed)
			}
		}
	}
	s.answered[a.id] = now
	if len(w)+s.mesh.Queued(a.id, mesh.Normal) <= maxPrompt {
		s.mesh.Send(now, a.id, w, reliably) // A join is waiting, and on a busy link bulk would wait for seconds.
	} else {
		s.mesh.Send(now, a.id, w, bulk)
	}
}

// onHostManifest takes a manifest whose signature has been checked.
func (s *server) onHostManifest(now time.Duration, from mesh.ID, m *manifest) {
	if s.latest == nil || s.latest.term != m.term || m.made >= s.latest.made {
		s.latest, s.latestAt, s.upstream = m, now, source{}
		// The neighbour that brought it may have been waiting here too, from before the routes changed.
		s.waiting = slices.DeleteFunc(s.waiting, func(a asker) bool { return a.id == from && !a.witness && a.term == m.term })
		s.give(now, m)
	}
}

func (s *server) onChunkAsk(now time.Duration, from mesh.ID, r wire.Reader) error {
	signer, id := mesh.ID(r.Uint64()), readChunkID(&r)
	if r.End() != nil || s.mesh.Queued(from, mesh.Bulk) > maxBacklog {
		return r.Err()
	}
	packed := s.cache.get(id)
	if signer == s.own.author {
		packed = s.publisher.chunk(now, id)
	}
	next := towards(s.mesh, signer)
	switch {
	case packed != nil || next == 0:
		s.sendChunk(now, from, id, packed)
	case s.cache.await(now, id, from, next):
		s.mesh.Send(now, next, wire.Start(wire.ChunkAsk).Uint64(uint64(signer)).Raw(id[:]), reliably)
	}
	return nil
}

func (s *server) sendChunk(now time.Duration, to mesh.ID, id chunkID, packed []byte) {
	if packed == nil {
		s.mesh.Send(now, to, wire.Start(wire.NoChunk).Raw(id[:]), reliably)
	} else {
		s.mesh.Send(now, to, wire.Start(wire.Chunk).Raw(packed), bulk)
	}
}

// relay passes a chunk, or its lack, to the neighbours who were waiting. It is cached if anyone wanted it.
func (s *server) relay(now time.Duration, from mesh.ID, id chunkID, packed []byte, wantedHere bool) {
	waiters := s.cache.waiters(id, from, packed != nil)
	if packed != nil && (wantedHere || len(waiters) > 0) {
		s.cache.put(now, id, packed)
	}
	for _, to := range waiters {
		s.sendChunk(now, to, id, packed)
	}
}

// readChunk reads a Chunk or a NoChunk.
func readChunk(t wire.Type, r wire.Reader) (id chunkID, packed []byte, err error) {
	if t == wire.NoChunk {
		id = readChunkID(&r)
		return id, nil, r.End()
	}
	packed = r.Rest()
	if len(packed) == 0 || len(packed) > maxPacked {
		return id, nil, wire.ErrMalformed
	}
	return sha256.Sum256(packed), bytes.Clone(packed), nil
}
