package peer

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/lww"
)

// An Entity inside a value has its own CBOR tag. The game's copy of the value
// has the 32-bit id under it. On the wire it is the entity's full name, which
// never changes, so a reference follows a rebind without anyone rewriting it.
var (
	entityTag   = []byte{0xd9, 0xd0, 0xe1} // tag 53473
	shortEntity = []byte{0xd9, 0xd0, 0xe1, 0x1a}
	fullEntity  = []byte{0xd9, 0xd0, 0xe1, 0x4c}
)

// MarshalCBOR encodes e under its tag.
func (e Entity) MarshalCBOR() ([]byte, error) { return appendEntity(nil, e), nil }

func appendEntity(dst []byte, e Entity) []byte {
	return binary.BigEndian.AppendUint32(append(dst, shortEntity...), uint32(e))
}

// UnmarshalCBOR decodes what MarshalCBOR made, or a plain number.
func (e *Entity) UnmarshalCBOR(b []byte) error {
	if err := cbor.Unmarshal(bytes.TrimPrefix(b, entityTag), (*uint32)(e)); err != nil {
		return fmt.Errorf("entity id: %w", err)
	}
	return nil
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
		if argument = 0; info <= eightBytes {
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

func (p *Peer) toWire(value []byte) []byte {
	return rewrite(value, shortEntity, 4, func(dst, reference []byte) []byte {
		key := lww.ID{Entity: lww.Entity(binary.BigEndian.Uint32(reference))}
		if e := p.world.byID[Entity(key.Entity)]; e != nil && !e.local {
			key = e.key
		}
		return appendKey(dst, key)
	})
}

// checkReferences refuses a value that others will see if it names a local
// entity, since they would take the id for one of their own.
func checkReferences(value []byte) (err error) {
	rewrite(value, shortEntity, 4, func(dst, reference []byte) []byte {
		if e := Entity(binary.BigEndian.Uint32(reference)); e.Domain() == Nobody {
			err = fmt.Errorf("%w: it refers to %v, which is local", ErrInvalid, e)
		}
		return dst
	})
	return err
}

func appendKey(dst []byte, key lww.ID) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(dst, fullEntity...), uint64(key.Maker)), uint32(key.Entity))
}

func fromWire(value []byte, name func(lww.ID) Entity) []byte {
	return rewrite(value, fullEntity, 12, func(dst, reference []byte) []byte {
		return appendEntity(dst, name(lww.ID{Maker: lww.Player(binary.BigEndian.Uint64(reference)), Entity: lww.Entity(binary.BigEndian.Uint32(reference[8:]))}))
	})
}

func (p *Peer) fromWire(value []byte) []byte {
	return fromWire(value, func(key lww.ID) Entity {
		name, _ := p.room.charter.Name(key)
		return Entity(name)
	})
}

// unnamed gives references the ids that they were minted with, which no rebind changes.
func unnamed(value []byte) Raw {
	return fromWire(value, func(key lww.ID) Entity { return Entity(key.Entity) })
}
