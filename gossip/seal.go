package gossip

import (
	"crypto/ed25519"
	"crypto/sha256"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// seal is a transaction's hash, and its author's signature of that and its stamp.
// It proves how long a log is without the transaction itself. A snapshot carries
// one for each log, or its sender could make a peer deaf to an author for good.
type seal [sha256.Size + ed25519.SignatureSize]byte

// sealOf returns the seal of a transaction message that is long enough to have a signature.
func sealOf(signed []byte) (s seal) {
	unsigned := mesh.Unsigned(signed)
	sum := sha256.Sum256(unsigned)
	copy(s[:], sum[:])
	copy(s[sha256.Size:], signed[len(unsigned):])
	return s
}

// statement is what an author signs. With a whole seal in place of the hash, it is signed.
func statement(stamp lww.Stamp, hash []byte) []byte {
	return wire.Start(wire.Transaction).Uint64(uint64(stamp.Author)).Uvarint(stamp.Seq).Raw(hash)
}

// sign appends this peer's signature to a transaction message.
func (g *Gossip) sign(stamp lww.Stamp, unsigned []byte) (signed []byte, s seal) {
	sum := sha256.Sum256(unsigned)
	proof := g.mesh.Sign(statement(stamp, sum[:]))
	s = seal(proof[len(proof)-len(s):])
	return append(unsigned, s[sha256.Size:]...), s
}

func (g *Gossip) proves(s seal, stamp lww.Stamp, who *mesh.Identity) bool {
	return g.mesh.Verify(who, statement(stamp, s[:]))
}
