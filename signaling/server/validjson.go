package server

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"unicode/utf8"
)

// validJSON reports whether data is one JSON value, in UTF-8.
//
// json.Valid alone would be a third of the cost of relaying a burst. But a
// signal is nearly always ASCII strings in objects, which can be checked eight
// bytes at a time. All else takes the slow path.
func validJSON(data []byte) bool {
	const depth = 4
	if rest, ok := skipPlainValue(data, depth); ok && len(rest) == 0 {
		return true
	}
	return json.Valid(data) && utf8.Valid(data)
}

// skipPlainValue returns what follows a string, or a compact object of plain
// values. Its false means only that it cannot tell.
func skipPlainValue(b []byte, depth int) (rest []byte, ok bool) {
	if len(b) == 0 || b[0] != '{' {
		return skipPlainString(b)
	}
	for depth > 0 {
		if b, ok = skipPlainString(b[1:]); !ok || len(b) == 0 || b[0] != ':' {
			break
		}
		if b, ok = skipPlainValue(b[1:], depth-1); !ok || len(b) == 0 {
			break
		}
		if b[0] != ',' {
			return b[1:], b[0] == '}'
		}
	}
	return nil, false
}

// skipPlainString returns what follows an ASCII string with no \u escape.
func skipPlainString(b []byte) (rest []byte, ok bool) {
	if len(b) == 0 || b[0] != '"' {
		return nil, false
	}
	for b = skipOrdinary(b[1:]); len(b) > 1 && b[0] == '\\'; b = skipOrdinary(b[2:]) {
		switch b[1] {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		default:
			return nil, false
		}
	}
	if len(b) == 0 {
		return nil, false
	}
	return b[1:], b[0] == '"'
}

// skipOrdinary stops at a quote, a backslash, a control or a non-ASCII byte.
func skipOrdinary(b []byte) []byte {
	const each = 0x0101010101010101
	for ; len(b) >= 8; b = b[8:] {
		// Subtracting n sets the top bit of a byte that is less than n. A borrow can
		// set later ones too, but the first is exact.
		w := binary.LittleEndian.Uint64(b)
		special := (w | (w - each*' ') | ((w ^ each*'"') - each) | ((w ^ each*'\\') - each)) & (each * 0x80)
		if special != 0 {
			return b[bits.TrailingZeros64(special)/8:]
		}
	}
	for len(b) > 0 && b[0] >= ' ' && b[0] < utf8.RuneSelf && b[0] != '"' && b[0] != '\\' {
		b = b[1:]
	}
	return b
}
