package peer

import (
	"fmt"
	"os"

	"github.com/dunlin/dunlin/internal/platform/atomicfile"
)

// SaveFile is [Peer.Save] to a file, which is replaced whole or not at all. Only its owner may read it.
func (p *Peer) SaveFile(path string) error {
	if err := atomicfile.Replace(path, p.Save); err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

// LoadFile is [Load] from a file. If there is none, the error matches [os.ErrNotExist].
func LoadFile(path string, cfg Config) (*Peer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := Load(file, cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
