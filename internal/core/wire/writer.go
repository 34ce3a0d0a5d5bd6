package wire

import "encoding/binary"

// Writer is a message being built. Each method is the inverse of the Reader's.
type Writer []byte

// Start begins a message of the given type.
func Start(t Type) Writer { return append(make(Writer, 0, 64), byte(t)) }

// Byte appends one byte.
func (w Writer) Byte(v byte) Writer { return append(w, v) }

// Uint16 appends a big-endian number.
func (w Writer) Uint16(v uint16) Writer { return binary.BigEndian.AppendUint16(w, v) }

// Uint32 appends a big-endian number.
func (w Writer) Uint32(v uint32) Writer { return binary.BigEndian.AppendUint32(w, v) }

// Uint64 appends a big-endian number.
func (w Writer) Uint64(v uint64) Writer { return binary.BigEndian.AppendUint64(w, v) }

// Uvarint appends a variable-length number.
func (w Writer) Uvarint(v uint64) Writer { return binary.AppendUvarint(w, v) }

// Count appends a length or an index.
func (w Writer) Count(n int) Writer { return w.Uvarint(uint64(n)) }

// Raw appends bytes as they are.
func (w Writer) Raw(b []byte) Writer { return append(w, b...) }

// Bytes appends a length and then the bytes.
func (w Writer) Bytes(b []byte) Writer { return w.Count(len(b)).Raw(b) }

// Text appends a length and then the string.
func (w Writer) Text(s string) Writer { return append(w.Count(len(s)), s...) }

// Flags appends up to eight booleans as one byte, the first in the lowest bit.
func (w Writer) Flags(flags ...bool) Writer {
	var b byte
	for i, on := range flags {
		if on {
			b |= 1 << i
		}
	}
	return append(w, b)
}

// Flags takes a byte written by [Writer.Flags].
func (r *Reader) Flags(flags ...*bool) {
	b := r.Byte()
	for i, on := range flags {
		*on = b>>i&1 != 0
	}
}
