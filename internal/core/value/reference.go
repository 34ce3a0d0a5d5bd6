package value

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/lww"
)

// A reference to an entity has its own CBOR tag. A game's copy of a value has
// the 32-bit id under it. On the wire it is the entity's full name, which never
// changes, so a reference follows a rebind without anyone rewriting it.
var (
	referenceTag   = []byte{0xd9, 0xd0, 0xe1} // tag 53473
	shortReference = []byte{0xd9, 0xd0, 0xe1, 0x1a}
	fullReference  = []byte{0xd9, 0xd0, 0xe1, 0x4c}
)

const shortSize, fullSize = 4, 12

// AppendReference appends a game's form of a reference.
func AppendReference(dst []byte, e lww.Entity) []byte {
	return binary.BigEndian.AppendUint32(append(dst, shortReference...), uint32(e))
}

// ReadReference decodes what AppendReference made, or a plain number.
func ReadReference(encoded []byte) (e lww.Entity, err error) {
	if err := cbor.Unmarshal(bytes.TrimPrefix(encoded, referenceTag), &e); err != nil {
		return 0, fmt.Errorf("entity id: %w", err)
	}
	return e, nil
}

// ToWire gives each reference in a game's value its full name.
func ToWire(encoded []byte, key func(lww.Entity) lww.ID) []byte {
	return rewrite(encoded, shortReference, shortSize, func(dst, reference []byte) []byte {
		id := key(lww.Entity(binary.BigEndian.Uint32(reference)))
		dst = binary.BigEndian.AppendUint64(append(dst, fullReference...), uint64(id.Maker))
		return binary.BigEndian.AppendUint32(dst, uint32(id.Entity))
	})
}

// FromWire gives each reference in a value from the wire the id that games know.
func FromWire(encoded []byte, name func(lww.ID) lww.Entity) []byte {
	return rewrite(encoded, fullReference, fullSize, func(dst, reference []byte) []byte {
		maker, entity := binary.BigEndian.Uint64(reference), binary.BigEndian.Uint32(reference[8:])
		return AppendReference(dst, name(lww.ID{Maker: lww.Player(maker), Entity: lww.Entity(entity)}))
	})
}

// Rename replaces each reference in a game's value.
func Rename(encoded []byte, to func(lww.Entity) lww.Entity) []byte {
	return rewrite(encoded, shortReference, shortSize, func(dst, reference []byte) []byte {
		return AppendReference(dst, to(lww.Entity(binary.BigEndian.Uint32(reference))))
	})
}

// rewrite returns a value with each reference that starts with prefix, and has
// size bytes after it, replaced. A value with none is returned as it is.
func rewrite(value, prefix []byte, size int, replace func(dst, reference []byte) []byte) []byte {
	if len(value) < len(prefix)+size || !bytes.Contains(value, prefix) {
		return value
	}
	out := make([]byte, 0, len(value))
	for len(value) > 0 {
		n := len(prefix) + size
		if len(value) >= n && bytes.HasPrefix(value, prefix) {
			out = replace(out, value[len(prefix):n])
		} else {
			n = tokenSize(value)
			out = append(out, value[:n]...)
		}
		value = value[n:]
	}
	return out
}

// tokenSize returns the length of the CBOR head at the start of b, with its text if it is a string's.
func tokenSize(b []byte) int {
	const byteString, textString, oneByte, eightBytes = 2, 3, 24, 27
	major, info, size := b[0]>>5, b[0]&31, 1
	argument := uint64(info)
	if info >= oneByte {
		argument = 0
		if info <= eightBytes {
			size = min(1+1<<(info-oneByte), len(b))
		}
		for _, c := range b[1:size] {
			argument = argument<<8 | uint64(c)
		}
	}
	if major == byteString || major == textString {
		size += int(min(argument, uint64(len(b)-size)))
	}
	return size
}
