package wasm

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The parts of the binary format that joinData reads.
const (
	headerSize  = 8
	dataSection = 11
	opEnd       = 0x0b
	opConst     = 0x41
)

// joinData rewrites a module's data as one segment. Go's linker leaves out each short run of zeros, which makes
// 100,000 segments. Zeros compress to nothing and the segments' addresses do not, so joined they are a tenth smaller to send.
// A module that is laid out in another way is returned as it is.
func joinData(module []byte) []byte {
	r := reader{rest: module}
	for r.bytes(headerSize); len(r.rest) > 0; {
		start := len(module) - len(r.rest)
		id, content := r.number(), r.bytes(r.number())
		if id != dataSection || r.failed {
			continue
		}
		memory, ok := initialMemory(content)
		if !ok {
			break
		}
		section := binary.AppendUvarint([]byte{1, 0, opConst, 0, opEnd}, uint64(len(memory))) // One segment, of memory 0, at address 0.
		size := binary.AppendUvarint([]byte{dataSection}, uint64(len(section)+len(memory)))
		return slices.Concat(module[:start], size, section, memory, r.rest)
	}
	return module
}

// initialMemory returns what a data section puts in memory, from address 0 to its last byte.
func initialMemory(section []byte) (memory []byte, ok bool) {
	r := reader{rest: section}
	for range r.number() {
		opening, address, closing, data := r.bytes(2), r.number(), r.number(), r.bytes(r.number())
		if r.failed || !bytes.Equal(opening, []byte{0, opConst}) || closing != opEnd {
			return nil, false
		}
		memory = append(memory, make([]byte, max(address+len(data)-len(memory), 0))...)
		copy(memory[address:], data)
	}
	return memory, true
}

// reader reads a module's parts. Once it has failed, nothing is left.
type reader struct {
	rest   []byte
	failed bool
}

// number reads LEB128 that is not negative.
func (r *reader) number() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n >= 1<<31 {
		*r = reader{failed: true}
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) bytes(n int) (b []byte) {
	if n > len(r.rest) {
		*r = reader{failed: true}
		return nil
	}
	b, r.rest = r.rest[:n], r.rest[n:]
	return b
}
