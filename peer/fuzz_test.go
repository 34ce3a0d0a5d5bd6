package peer_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dunlin/dunlin/peer"
)

// FuzzSavedWorld loads any file with a true checksum, and reads all that is in
// it. That also covers the values which other members can put into components.
func FuzzSavedWorld(f *testing.F) {
	friends, path := peer.NewComponent[map[string]peer.Entity]("friends"), filepath.Join(f.TempDir(), "world")
	p, err := peer.Offline(peer.Config{})
	if err != nil {
		f.Fatal(err)
	}
	first, err1 := p.Spawn(peer.At(1, 2), peer.Focus, peer.Kind("avatar"))
	_, err2 := p.Spawn(peer.At(3, 4), peer.ByProximity, friends.With(map[string]peer.Entity{"best": first}))
	err = errors.Join(err1, err2, p.Commit(), p.SaveFile(path), p.Close())
	saved, errRead := os.ReadFile(path)
	err = errors.Join(err, errRead)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(saved[:len(saved)-sha256.Size])

	f.Fuzz(func(t *testing.T, file []byte) {
		sum := sha256.Sum256(file)
		p, err := peer.Load(bytes.NewReader(slices.Concat(file, sum[:])), peer.Config{})
		if err != nil {
			if !errors.Is(err, peer.ErrBadSave) {
				t.Fatalf("%v is not ErrBadSave", err)
			}
			return
		}
		p.Update()
		for e := range p.Entities() {
			if _, ok := p.Info(e); !ok {
				t.Errorf("%v is listed, and does not exist", e)
			}
			friends.Get(p, e)
			peer.Position.Get(p, e)
		}
		if err := p.Close(); err != nil {
			t.Fatal(err)
		}
	})
}
