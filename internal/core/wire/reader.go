// Package wire holds what every layer's messages share: the type bytes, and a
// reader that no input can make panic. docs/wire.md describes the format.
package wire

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed reports bytes that do not follow the wire format.
var ErrMalformed = errors.New("malformed message")

// Reader takes fields off the front of a message. After the first failure it
// returns zeros, so a parser reads all its fields and then checks once.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader reads b. The slices that it returns alias b.
func NewReader(b []byte) Reader { return Reader{rest: b} }

// Fail marks the message as malformed.
func (r *Reader) Fail() { r.rest, r.failed = nil, true }

// Err is ErrMalformed once a read has failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// End is like Err, and also fails if bytes are left over.
func (r *Reader) End() error {
	if r.More() {
		r.Fail()
	}
	return r.Err()
}

// More reports whether bytes remain.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest takes all that remains.
func (r *Reader) Rest() []byte { return r.Take(len(r.rest)) }

// Take takes n bytes, or returns nil.
func (r *Reader) Take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.Fail()
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Byte takes one byte.
func (r *Reader) Byte() byte {
	if b := r.Take(1); b != nil {
		return b[0]
	}
	return 0
}

// Uint16 takes a big-endian number.
func (r *Reader) Uint16() uint16 {
	if b := r.Take(2); b != nil {
		return binary.BigEndian.Uint16(b)
	}
	return 0
}

// Uint32 takes a big-endian number.
func (r *Reader) Uint32() uint32 {
	if b := r.Take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

// Uint64 takes a big-endian number.
func (r *Reader) Uint64() uint64 {
	if b := r.Take(8); b != nil {
		return binary.BigEndian.Uint64(b)
	}
	return 0
}

// Uvarint takes a variable-length number below 2^63, so that adding one to it is safe.
func (r *Reader) Uvarint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 || v>>63 != 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// Count takes a variable-length number, and fails if it exceeds limit.
func (r *Reader) Count(limit int) int {
	v := r.Uvarint()
	if v > uint64(limit) {
		r.Fail()
		return 0
	}
	return int(v)
}

// Bytes takes a length of at most limit, and then that many bytes.
func (r *Reader) Bytes(limit int) []byte { return r.Take(r.Count(limit)) }
