//go:build !js

package peer

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dunlin/dunlin/internal/platform/keyfile"
)

// KeyFile returns the key for [Config.Key] that a file holds. If there is no such file it makes one, and its
// folder, which only their owner can read. It is the file of "peer stdio --key". A browser has no files, and no KeyFile.
func KeyFile(path string) (ed25519.PrivateKey, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the key's folder: %w", err)
	}
	return keyfile.Open(path)
}
