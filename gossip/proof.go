package gossip

import (
	"crypto/ed25519"
	"crypto/sha256"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// proof is a transaction's hash, and its author's signature of that and its stamp.
// It shows how long a log is without the transaction itself. A snapshot carries
// one for each log, or a witness could make the host deaf to an author for good.
type proof [sha256.Size + ed25519.SignatureSize]byte

// proofOf returns the proof in a transaction message that is long enough to have a signature.
func proofOf(signed []byte) (p proof) {
	unsigned := mesh.Unsigned(signed)
	sum := sha256.Sum256(unsigned)
	copy(p[:], sum[:])
	copy(p[sha256.Size:], signed[len(unsigned):])
	return p
}

// statement is what an author signs. With a whole proof in place of the hash, it is signed.
func statement(stamp lww.Stamp, hash []byte) []byte {
	return wire.Start(wire.Transaction).Uint64(uint64(stamp.Author)).Uvarint(stamp.Seq).Raw(hash)
}

// sign appends this peer's signature to a transaction message.
func sign(m *mesh.Mesh, stamp lww.Stamp, unsigned []byte) (signed []byte, p proof) {
	sum := sha256.Sum256(unsigned)
	whole := m.Sign(statement(stamp, sum[:]))
	p = proof(whole[len(whole)-len(p):])
	return append(unsigned, p[sha256.Size:]...), p
}

func (p proof) proves(m *mesh.Mesh, stamp lww.Stamp, author *mesh.Identity) bool {
	return m.Verify(author, statement(stamp, p[:]))
}
