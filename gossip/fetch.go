package gossip

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A neighbour that has brought nothing for this long, and some round trips, is passed over.
	// Each time running doubles it, since a slow hop further on looks the same as a dead one.
	minSilence = 1500 * time.Millisecond
	maxSilence = 16 * time.Second
	// Nor is one waited for, however busy its link, that finishes nothing in maxTrickle.
	maxTrickle = time.Minute
	// maxFailures is how many may be passed over in a row before the snapshot is given up.
	maxFailures = 4
	// After so many, the neighbour on the way to the signer is tried again, out of turn.
	routeEvery = 3
)

// errGone reports a snapshot whose signer no longer serves it.
var errGone = errors.New("snapshot is no longer served")

// source is the neighbour through which something is being fetched.
type source struct {
	via mesh.ID
	// route is the neighbour that was on the way to the signer when via was chosen, or zero.
	route mesh.ID
	// turn is the last neighbour to have had its turn.
	turn mesh.ID
	// receiving is what mesh.Receiving said at heardAt.
	receiving int
	heardAt   time.Duration
	// since is when it was chosen, or last brought something whole.
	since time.Duration
	// failures counts the neighbours passed over since anything came.
	failures int
}

// towards returns the neighbour on the way to a peer, or zero.
func towards(m *mesh.Mesh, peer mesh.ID) mesh.ID {
	if m.Linked(peer) {
		return peer
	}
	return m.Upstream(peer)
}

// silence returns how long to wait for something that comes from a signer.
func silence(m *mesh.Mesh, signer mesh.ID, failures int) time.Duration {
	return min(minSilence<<min(failures, 8), maxSilence) + 4*m.RoundTrip(signer)
}

// choose picks the neighbour on the way to the signer, or the next in turn if that one has had its chance.
func (s *source) choose(now time.Duration, m *mesh.Mesh, signer mesh.ID) {
	route := towards(m, signer)
	next := route
	switch all := slices.Collect(m.Neighbours()); {
	case len(all) == 0 || route != 0 && route != s.route && route != s.via:
		s.turn = route
	case route != 0 && route != s.via && s.failures > 0 && s.failures%routeEvery == 0:
		// The others may all be waiting for this very peer.
	default:
		next = all[(slices.Index(all, cmp.Or(s.turn, s.via))+1)%len(all)]
		s.turn = next
	}
	s.via, s.route, s.since, s.heardAt, s.receiving = next, route, now, now, m.Receiving(next)
}

// bypassed reports whether the way to the signer has moved to another neighbour, while this one has brought nothing.
// It may now be waiting for this very peer, so the ask must follow the route.
func (s *source) bypassed(now time.Duration, m *mesh.Mesh, signer mesh.ID) bool {
	route := towards(m, signer)
	return route != 0 && route != s.route && route != s.via && m.Receiving(s.via) == 0 && now-s.since >= minCatchUpPause+m.RoundTrip(s.via)
}

func (s *source) heard(now time.Duration) { s.since, s.heardAt, s.failures = now, now, 0 }

// failed reports whether to give the neighbour up. A large message that is partly here counts as hearing from it.
func (s *source) failed(now time.Duration, m *mesh.Mesh, signer mesh.ID) bool {
	if !m.Linked(s.via) {
		return s.via == 0 || now-s.heardAt >= minCatchUpPause
	}
	if receiving := m.Receiving(s.via); receiving != s.receiving && now-s.since < maxTrickle {
		s.receiving, s.heardAt = receiving, now
	}
	if now-s.heardAt < silence(m, signer, s.failures) {
		return false
	}
	s.failures++
	return true
}

// fetch runs a download over the mesh.
type fetch struct {
	*download
	source source
	gone   bool
}

// advance asks for chunks and decodes them. It returns the snapshot once that is whole.
func (f *fetch) advance(now time.Duration, m *mesh.Mesh) (*lww.Snapshot, error) {
	signer := f.manifest.signer
	snap, err := f.decode()
	switch {
	case snap != nil || err != nil:
		return snap, err
	case f.gone || f.source.failures > maxFailures:
		return nil, errGone
	case len(f.asked) == 0 && f.source.via != 0:
		f.source.heard(now)
	case f.source.failed(now, m, signer):
		f.source.choose(now, m, signer)
		f.askAgain()
	}
	for _, id := range f.wanted() {
		m.Send(now, f.source.via, wire.Start(wire.ChunkAsk).Uint64(uint64(signer)).Raw(id[:]), reliably)
	}
	return nil, nil
}

// onChunk takes a chunk, or a neighbour's word that its signer no longer has it. It reports whether that was news.
func (f *fetch) onChunk(now time.Duration, from mesh.ID, id chunkID, packed []byte) bool {
	if packed == nil {
		lost := from == f.source.via && f.asked[id]
		f.gone = f.gone || lost
		return lost
	}
	if !f.take(id, packed) {
		return false
	}
	f.source.heard(now)
	return true
}
