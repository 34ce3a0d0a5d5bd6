package mesh

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

// ID names one run of a peer. It is a hash of the peer's [Identity].
type ID = lww.Author

// Identity is a public key, and a number drawn afresh for each run.
type Identity [ed25519.PublicKeySize + 4]byte

func newIdentity(key ed25519.PrivateKey, run uint32) (i Identity) {
	copy(i[:], key[ed25519.SeedSize:])
	binary.BigEndian.PutUint32(i[ed25519.PublicKeySize:], run)
	return i
}

func readIdentity(r *wire.Reader) (i Identity) {
	copy(i[:], r.Take(len(i)))
	return i
}

// ID returns the name of this run.
func (i *Identity) ID() ID { return ID(hash64(i[:])) }

// Player returns the name of the key, which every run with it shares.
func (i *Identity) Player() lww.Player { return lww.Player(hash64(i[:ed25519.PublicKeySize])) }

func hash64(b []byte) uint64 {
	sum := sha256.Sum256(b)
	return binary.BigEndian.Uint64(sum[:])
}

// mix scrambles a number. It is for spreading choices, not for security.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
