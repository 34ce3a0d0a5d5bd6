package save

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/fxamacker/cbor/v2"
)

// A file is the magic, a two-byte version, a CBOR sequence, and the SHA-256 of all that.
const (
	magic = "DUNLIN WORLD\n"
	// Version is the format that Write writes.
	Version = 2

	prefixSize = len(magic) + 2
	// maxFile allows for each entity's id and traits, and for the header.
	maxFile = maxBytes + 128*maxEntities + 64<<20
)

var decoding, _ = cbor.DecOptions{MaxArrayElements: maxEntities}.DecMode()

// Write writes a world. If the world could not be read back, it fails before it writes anything.
func Write(out io.Writer, w *World) error {
	if err := w.Check(); err != nil {
		return err
	}
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(out, sum), 64<<10)
	if _, err := buffered.Write(binary.BigEndian.AppendUint16([]byte(magic), Version)); err != nil {
		return err
	}
	items := cbor.NewEncoder(buffered)
	if err := items.Encode(&w.Header); err != nil {
		return err
	}
	for i := range w.Entities {
		if err := items.Encode(&w.Entities[i]); err != nil {
			return err
		}
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	_, err := out.Write(sum.Sum(nil))
	return err
}

// Read reads a world in any version of the format.
func Read(in io.Reader) (*World, error) {
	file, err := readChecked(in)
	if err != nil {
		return nil, err
	}
	w := &World{Version: int(binary.BigEndian.Uint16(file[len(magic):]))}
	rest := file[prefixSize : len(file)-sha256.Size]
	switch w.Version {
	case 1:
	case Version:
		rest, err = decoding.UnmarshalFirst(rest, &w.Header)
		if err != nil {
			return nil, fmt.Errorf("header: %w", err)
		}
	default:
		return nil, fmt.Errorf("it has format version %d, and this release reads versions 1 to %d", w.Version, Version)
	}
	for len(rest) > 0 && len(w.Entities) <= maxEntities {
		var e Entity
		rest, err = decoding.UnmarshalFirst(rest, &e)
		if err != nil {
			return nil, fmt.Errorf("entity %d: %w", len(w.Entities)+1, err)
		}
		w.Entities = append(w.Entities, e)
	}
	if w.Version == 1 {
		upgradeVersion1(w, file[len(file)-sha256.Size:])
	}
	if err := w.Check(); err != nil {
		return nil, err
	}
	return w, nil
}

// readChecked returns a whole file whose magic and checksum are right.
func readChecked(in io.Reader) ([]byte, error) {
	// The magic comes first, so that a large file of another kind is refused at once.
	start, err := io.ReadAll(io.LimitReader(in, int64(len(magic))))
	switch {
	case err != nil:
		return nil, err
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case string(start) != magic:
		return nil, errors.New("it is not a saved Dunlin world")
	}
	file, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), in), maxFile+1))
	end := len(file) - sha256.Size
	switch {
	case err != nil:
		return nil, err
	case len(file) > maxFile:
		return nil, ErrTooLarge
	case end < prefixSize || sha256.Sum256(file[:end]) != [sha256.Size]byte(file[end:]):
		return nil, errors.New("its checksum is wrong, so it is damaged or cut short")
	}
	return file, nil
}
