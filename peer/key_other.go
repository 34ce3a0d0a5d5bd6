//go:build !js

package peer

import (
	"crypto/ed25519"

	"github.com/dunlin/dunlin/internal/platform/keyfile"
)

// KeyFile returns the key for [Config.Key] that a file holds. If there is no such file it makes one, and its
// folder, which only their owner can read. It is the file of "peer stdio --key". A browser has no files, and no KeyFile.
func KeyFile(path string) (ed25519.PrivateKey, error) { return keyfile.Open(path) }
