package keyfile_test

import (
	"bytes"
	"crypto/ed25519"
	"testing"

	"github.com/dunlin/dunlin/internal/platform/keyfile"
)

// The file's key is for this test alone: its seed is 32 bytes of 7.
func TestAKeyThatAnEarlierReleaseStoredStillOpens(t *testing.T) {
	key, err := keyfile.Open("testdata/version1.pem")
	if want := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize)); err != nil || !want.Equal(key) {
		t.Errorf("got another key, or %v", err)
	}
}
