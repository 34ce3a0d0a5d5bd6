package mesh

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash"
	"math/big"
	"slices"
)

// keyring holds this peer's key. It signs what every peer must be able to check,
// and tags what is for one peer alone, which takes 8 bytes where a signature takes 64.
type keyring struct {
	identity Identity
	key      ed25519.PrivateKey
	check    func(key ed25519.PublicKey, message, signature []byte) bool
	// exchange is the same key in X25519's form. It is made on first use.
	exchange *ecdh.PrivateKey
}

func (k *keyring) sign(msg []byte) []byte { return append(msg, ed25519.Sign(k.key, msg)...) }

func (k *keyring) verify(who *Identity, signed []byte) bool {
	body := Unsigned(signed)
	return body != nil && k.check(who[:ed25519.PublicKeySize], body, signed[len(body):])
}

// pair returns the key that this peer shares with another, or nil if the other's
// is no real key. Each works it out from the other's identity, with no round trip.
func (k *keyring) pair(other *Identity) *pairKey {
	if k.exchange == nil {
		scalar := sha512.Sum512(k.key.Seed())
		k.exchange, _ = ecdh.X25519().NewPrivateKey(scalar[:32]) // Any 32 bytes are a key.
	}
	public, err := ecdh.X25519().NewPublicKey(montgomery(other[:ed25519.PublicKeySize]))
	if err != nil {
		return nil
	}
	secret, err := k.exchange.ECDH(public)
	if err != nil {
		return nil
	}
	return &pairKey{mac: hmac.New(sha256.New, secret)}
}

var fieldPrime = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))

// montgomery turns an Ed25519 public key into an X25519 one, by u = (1+y)/(1-y) of RFC 7748.
func montgomery(key ed25519.PublicKey) []byte {
	bytes := slices.Clone(key)
	slices.Reverse(bytes)
	bytes[0] &= 0x7f // The sign of x plays no part.
	one, y := big.NewInt(1), new(big.Int).SetBytes(bytes)
	u := new(big.Int).ModInverse(new(big.Int).Sub(one, y), fieldPrime)
	if u == nil {
		return nil
	}
	u.Mul(u, y.Add(one, y)).Mod(u, fieldPrime).FillBytes(bytes)
	slices.Reverse(bytes)
	return bytes
}

// pairKey is a secret that just two peers know.
type pairKey struct {
	mac     hash.Hash
	scratch [sha256.Size]byte
}

// tag authenticates a message. It covers both ids, so a relay cannot turn
// a message back on its sender, or show it to a later run of the same key.
func (k *pairKey) tag(from, to ID, msg []byte) uint64 {
	binary.BigEndian.PutUint64(k.scratch[:], uint64(from))
	binary.BigEndian.PutUint64(k.scratch[8:], uint64(to))
	k.mac.Reset()
	k.mac.Write(k.scratch[:16])
	k.mac.Write(msg)
	return binary.BigEndian.Uint64(k.mac.Sum(k.scratch[:0]))
}

// Unsigned returns a signed message without its signature, or nil if it is too short to have one.
func Unsigned(signed []byte) []byte {
	if len(signed) <= ed25519.SignatureSize {
		return nil
	}
	return signed[:len(signed)-ed25519.SignatureSize]
}
