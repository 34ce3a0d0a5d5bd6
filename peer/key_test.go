//go:build !js

package peer_test

import (
	"path/filepath"
	"testing"

	"github.com/dunlin/dunlin/peer"
)

func TestAKeyIsMadeInAFolderThatIsNotThereYet(t *testing.T) {
	path := filepath.Join(t.TempDir(), "studio", "game", "player.pem")
	made, err := peer.KeyFile(path)
	must(t, err)
	again, err := peer.KeyFile(path)
	must(t, err)
	equal(t, "the key on the next run", again, made)
}
