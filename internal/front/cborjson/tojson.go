package cborjson

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/x448/float16"

	"github.com/dunlin/dunlin/peer"
)

// ToJSON renders a CBOR value as JSON, from which [FromJSON] makes the same value again.
// Bytes that are not CBOR, which only a cheat can have written, show as a $cbor that FromJSON refuses.
func ToJSON(raw peer.Raw) json.RawMessage { return AppendValue(nil, raw) }

// AppendValue appends what [ToJSON] returns.
func AppendValue(dst []byte, raw peer.Raw) []byte {
	if decoding.Wellformed(raw) != nil {
		return appendBase64(dst, cborKey, raw)
	}
	dst, _ = appendItem(dst, raw)
	return dst
}

// head is the start of a CBOR item. The library's decoder cannot stand in for
// this walk: it drops a map's order, and refuses keys that Go cannot hash.
type head struct {
	major    byte
	argument uint64
	// indefinite means that the item runs until a break code.
	indefinite bool
}

// readHead splits the head from a well-formed item.
func readHead(item []byte) (h head, rest []byte) {
	const oneByte, indefinite = 24, 31
	info := item[0] & 31
	h = head{major: item[0] >> 5, indefinite: info == indefinite}
	if info < oneByte || h.indefinite {
		h.argument = uint64(info)
		return h, item[1:]
	}
	end := 1 + 1<<(info-oneByte)
	for _, b := range item[1:end] {
		h.argument = h.argument<<8 | uint64(b)
	}
	return h, item[end:]
}

// isText reports whether a well-formed item begins with a string that JSON can hold.
func isText(item []byte) bool {
	h, rest := readHead(item)
	return h.major == majorText && !h.indefinite && utf8.Valid(rest[:h.argument])
}

// appendItem renders the first item of data, and returns what follows it.
func appendItem(dst, data []byte) (text, rest []byte) {
	h, rest := readHead(data)
	switch {
	case h.indefinite:
	case h.major == majorUint:
		return strconv.AppendUint(dst, h.argument, 10), rest
	case h.major == majorNegative:
		n := new(big.Int).SetUint64(h.argument)
		return n.Not(n).Append(dst, 10), rest
	case h.major == majorBytes:
		return appendBase64(dst, bytesKey, rest[:h.argument]), rest[h.argument:]
	case isText(data):
		return AppendString(dst, string(rest[:h.argument])), rest[h.argument:]
	case h.major == majorArray:
		return appendArray(dst, h.argument, rest)
	case h.major == majorMap:
		return appendMap(dst, h.argument, rest, false)
	case h.major == majorTag:
		return appendTagged(dst, h.argument, rest)
	case h.major == majorSimple:
		return appendSimple(dst, data[:len(data)-len(rest)], h.argument), rest
	}
	var item verbatim
	rest, _ = decoding.UnmarshalFirst(data, &item) // It is well formed.
	return appendBase64(dst, cborKey, item), rest
}

func appendArray(dst []byte, count uint64, data []byte) (text, rest []byte) {
	dst = append(dst, '[')
	for i := range count {
		dst, data = appendItem(separate(dst, i > 0), data)
	}
	return append(dst, ']'), data
}

// pair is an entry of a map, in JSON.
type pair struct {
	name       string // the key, if it is text
	key, value []byte
}

// appendMap renders a map as an object if JSON allows that, and asPairs does not forbid it.
func appendMap(dst []byte, count uint64, data []byte, asPairs bool) (text, rest []byte) {
	entries := make([]pair, count)
	for i := range entries {
		e := &entries[i]
		if h, rest := readHead(data); isText(data) {
			e.name = string(rest[:h.argument])
		} else {
			asPairs = true
		}
		e.key, data = appendItem(nil, data)
		e.value, data = appendItem(nil, data)
	}
	switch {
	case asPairs:
		dst = append(openMarker(dst, mapKey), '[')
		for i, e := range entries {
			dst = append(separate(dst, i > 0), slices.Concat([]byte("["), e.key, []byte(","), e.value, []byte("]"))...)
		}
		return append(dst, "]}"...), data
	case count == 1 && isMarker(entries[0].name, entries[0].value[0]):
		return append(appendObject(openMarker(dst, objectKey), entries), '}'), data
	}
	return appendObject(dst, entries), data
}

func appendObject(dst []byte, entries []pair) []byte {
	slices.SortStableFunc(entries, func(a, b pair) int { return strings.Compare(a.name, b.name) })
	dst = append(dst, '{')
	for i, e := range entries {
		dst = append(separate(dst, i > 0), e.key...)
		dst = append(append(dst, ':'), e.value...)
	}
	return append(dst, '}')
}

func appendTagged(dst []byte, tag uint64, data []byte) (text, rest []byte) {
	const maxBignum = maxDigits * 2 / 5 // bytes, of which each makes under 2.5 digits
	h, rest := readHead(data)
	switch {
	case h.indefinite:
	case tag == entityTag && h.major == majorUint && h.argument <= math.MaxUint32:
		return append(strconv.AppendUint(openMarker(dst, entityKey), h.argument, 10), '}'), rest
	case tag == mapTag && h.major == majorMap:
		return appendMap(dst, h.argument, rest, true)
	case (tag == positiveBignumTag || tag == negativeBignumTag) && h.major == majorBytes && h.argument <= maxBignum:
		return appendBignum(dst, rest[:h.argument], tag == negativeBignumTag), rest[h.argument:]
	}
	dst = strconv.AppendUint(append(openMarker(dst, tagKey), '['), tag, 10)
	dst, rest = appendItem(append(dst, ','), data)
	return append(dst, "]}"...), rest
}

func appendBignum(dst, magnitude []byte, negative bool) []byte {
	n := new(big.Int).SetBytes(magnitude)
	small := n.IsUint64()
	if negative {
		n.Not(n)
	}
	if !small {
		return n.Append(dst, 10)
	}
	return append(AppendString(openMarker(dst, bigintKey), n.String()), '}')
}

func appendSimple(dst, item []byte, bits uint64) []byte {
	const cborFalse, cborTrue, cborNull, cborFloat16, cborFloat32, cborFloat64 = 0xf4, 0xf5, 0xf6, 0xf9, 0xfa, 0xfb
	switch item[0] {
	case cborFalse, cborTrue:
		return strconv.AppendBool(dst, item[0] == cborTrue)
	case cborNull:
		return append(dst, "null"...)
	case cborFloat16:
		return appendFloat(dst, float64(float16.Frombits(uint16(bits)).Float32()))
	case cborFloat32:
		return appendFloat(dst, float64(math.Float32frombits(uint32(bits))))
	case cborFloat64:
		return appendFloat(dst, math.Float64frombits(bits))
	}
	return appendBase64(dst, cborKey, item)
}

// appendFloat keeps a whole float distinct from an integer, for languages that care.
func appendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		name := strings.NewReplacer("+", "", "Inf", "Infinity").Replace(strconv.FormatFloat(f, 'g', -1, 64))
		return append(AppendString(openMarker(dst, floatKey), name), '}')
	}
	start := len(dst)
	dst = AppendNumber(dst, f)
	if !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

// AppendNumber appends a finite number as [Marshal] would, and the usual ones with no reflection.
func AppendNumber(dst []byte, f float64) []byte {
	if size := math.Abs(f); size == 0 || 1e-6 <= size && size < 1e21 {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	text, _ := Marshal(f) // A finite number always marshals.
	return append(dst, text...)
}

// AppendString appends a string as [Marshal] would, and the usual ones with no reflection.
func AppendString(dst []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(dst, '"'), s...), '"')
	}
	text, _ := Marshal(s) // A string always marshals.
	return append(dst, text...)
}

func appendBase64(dst []byte, key string, data []byte) []byte {
	dst = append(openMarker(dst, key), '"')
	return append(base64.StdEncoding.AppendEncode(dst, data), `"}`...)
}

func openMarker(dst []byte, key string) []byte { return append(dst, `{"`+key+`":`...) }

func separate(dst []byte, comma bool) []byte {
	if comma {
		return append(dst, ',')
	}
	return dst
}
