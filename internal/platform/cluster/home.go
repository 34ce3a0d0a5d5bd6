package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
)

// Home places key on one of self and others, by rendezvous hashing. Nodes with
// the same view agree, and a node that comes or goes moves only its own keys.
func Home(key, self string, others iter.Seq[string]) string {
	home, best := self, weight(key, self)
	for name := range others {
		if w := weight(key, name); w > best || w == best && name < home {
			home, best = name, w
		}
	}
	return home
}

func weight(key, node string) uint64 {
	sum := sha256.Sum256([]byte(node + "\x00" + key))
	return binary.BigEndian.Uint64(sum[:])
}
