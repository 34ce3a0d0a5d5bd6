package mesh

import (
	"bytes"
	"crypto/ed25519"
	"testing"
)

func testKeys(n byte) *keyring {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))
	return &keyring{identity: newIdentity(key, 0), key: key, check: ed25519.Verify}
}

func TestJustTwoPeersAgreeOnATag(t *testing.T) {
	msg := []byte("move left")
	for n := range byte(8) { // About half of all keys have the sign bit set.
		a, b, relay := testKeys(n), testKeys(100), testKeys(101)
		tag := a.pair(&b.identity).tag(1, 2, msg)
		theirs := b.pair(&a.identity)
		if theirs.tag(1, 2, msg) != tag {
			t.Fatalf("key %d: the two ends disagree", n)
		}
		if theirs.tag(2, 1, msg) == tag || theirs.tag(1, 2, []byte("move right")) == tag || relay.pair(&b.identity).tag(1, 2, msg) == tag {
			t.Errorf("key %d: the tag also fits the way back, another message or another key", n)
		}
	}
}

func TestAKeyThatWouldMakeEveryonesSecretTheSameIsRefused(t *testing.T) {
	for _, weak := range []Identity{{}, {1}} {
		if testKeys(1).pair(&weak) != nil {
			t.Errorf("%x was taken for a key", weak[:4])
		}
	}
}
