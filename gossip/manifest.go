package gossip

import (
	"crypto/sha256"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// maxChunk bounds a chunk once it is inflated, and maxPacked as it travels.
	maxChunk  = 64 << 10
	maxPacked = maxChunk + 1<<10
	// maxDecoded bounds the memory that the host's snapshot takes once decoded. That is enough for
	// a full room of the smallest values, and for several full rooms of usual ones that have merged.
	maxDecoded = 1 << 30
	maxChunks  = 1 << 16
)

// chunkID is the SHA-256 of a chunk as it travels. So a chunk is good whoever serves it.
type chunkID [sha256.Size]byte

type chunkRef struct {
	id   chunkID
	size int
}

// extent says how much of a store a snapshot has.
type extent uint8

const (
	wholeWorld extent = iota
	// holdings is the records that concern the signer.
	holdings
)

// manifest is a peer's signed description of a snapshot of its store.
type manifest struct {
	identity mesh.Identity
	signer   mesh.ID
	extent   extent
	term     lww.Term
	// made is the room's tick when the snapshot was taken.
	made clock.Tick
	// lines has the logs of a whole world, and positions those of either extent.
	lines     []line
	positions map[mesh.ID]uint64
	// The store's encoding is the chunks and then last, each inflated. A small one is last alone.
	chunks []chunkRef
	last   []byte

	signed []byte
}

// line is a log in a snapshot.
type line struct {
	head
	idle time.Duration
}

func (m *manifest) includes(s lww.Stamp) bool { return m.positions[s.Author] >= s.Seq }

// size returns the bytes that the whole snapshot takes to send.
func (m *manifest) size() int {
	size := len(m.signed)
	for _, c := range m.chunks {
		size += c.size
	}
	return size
}

func writeTerm(w wire.Writer, t lww.Term) wire.Writer {
	return w.Uint32(t.Number).Uint64(uint64(t.Host))
}

func readTerm(r *wire.Reader) lww.Term {
	return lww.Term{Number: r.Uint32(), Host: mesh.ID(r.Uint64())}
}

// encode returns the manifest, to be signed.
func (m *manifest) encode() wire.Writer {
	w := writeTerm(wire.Start(wire.Manifest).Raw(m.identity[:]).Byte(byte(m.extent)), m.term)
	w = w.Uvarint(uint64(max(m.made, 0))).Count(len(m.lines))
	for i := range m.lines {
		l := &m.lines[i]
		if m.extent == holdings {
			w = w.Uint64(uint64(l.identity.ID())).Uvarint(l.position)
			continue
		}
		w = w.Raw(l.identity[:]).Uvarint(l.position).Uint64(l.chain).Uvarint(l.notes).Raw(l.proof[:])
		w = w.Count(int(min(l.idle, retireAfter) / time.Second))
	}
	w = w.Count(len(m.chunks))
	for _, c := range m.chunks {
		w = w.Raw(c.id[:]).Count(c.size)
	}
	return w.Raw(m.last)
}

// decodeManifest keeps signed, and does not check the signature.
func decodeManifest(signed []byte) (*manifest, error) {
	t, r := wire.Open(mesh.Unsigned(signed))
	identity := readIdentity(&r)
	m := &manifest{
		identity: identity, signer: identity.ID(), extent: extent(r.Count(int(holdings))), term: readTerm(&r), made: clock.Tick(r.Uvarint()),
		positions: map[mesh.ID]uint64{}, signed: signed,
	}
	for n := r.Count(maxLogs); n > 0 && r.Err() == nil; n-- {
		if m.extent == holdings {
			m.positions[mesh.ID(r.Uint64())] = r.Uvarint()
			continue
		}
		l := line{head: head{identity: readIdentity(&r)}}
		l.position, l.chain, l.notes = r.Uvarint(), r.Uint64(), r.Uvarint()
		copy(l.proof[:], r.Take(len(l.proof)))
		l.idle = time.Duration(r.Count(int(retireAfter/time.Second))) * time.Second
		if _, repeated := m.positions[l.identity.ID()]; repeated {
			r.Fail()
		}
		m.lines = append(m.lines, l)
		m.positions[l.identity.ID()] = l.position
	}
	for n := r.Count(maxChunks); n > 0 && r.Err() == nil; n-- {
		m.chunks = append(m.chunks, chunkRef{readChunkID(&r), r.Count(maxPacked)})
	}
	m.last = r.Rest()
	if t != wire.Manifest || len(m.last) > maxPacked {
		r.Fail()
	}
	return m, r.Err()
}

func readIdentity(r *wire.Reader) (i mesh.Identity) {
	copy(i[:], r.Take(len(i)))
	return i
}

func readChunkID(r *wire.Reader) (id chunkID) {
	copy(id[:], r.Take(len(id)))
	return id
}
