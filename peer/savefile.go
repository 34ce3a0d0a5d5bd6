package peer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// SaveFile is [Peer.Save] to a file, which is replaced whole or not at all. Only its owner may read it.
func (p *Peer) SaveFile(path string) error {
	if err := replaceFile(path, p.Save); err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

func replaceFile(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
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
