// Package cborjson converts component values between JSON and CBOR, and loses
// nothing in either direction.
//
// What CBOR has and JSON lacks is written as a marker: an object whose one key
// says how to read its content. docs/stdio.md lists them.
package cborjson

import (
	"bytes"
	"encoding/json"

	"github.com/fxamacker/cbor/v2"
)

// The markers' keys.
const (
	entityKey = "$entity" // an entity's id, which follows a rebind
	bytesKey  = "$bytes"  // a byte string, in base64
	floatKey  = "$float"  // "NaN", "Infinity" or "-Infinity"
	bigintKey = "$bigint" // an integer that is a bignum although it is small, as JavaScript's 5n is
	mapKey    = "$map"    // [key, value] pairs, for keys that are not all text
	tagKey    = "$tag"    // [number, content]
	cborKey   = "$cbor"   // any other CBOR item, in base64
	objectKey = "$object" // a plain object that would otherwise be read as a marker
)

// CBOR's major types.
const (
	majorUint = iota
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple
)

// The tags that have a marker of their own.
const (
	positiveBignumTag = 2
	negativeBignumTag = 3
	// mapTag is registered for a map that is no record, such as JavaScript's Map. It keeps
	// a $map whose keys are all text from coming back as an object.
	mapTag = 259
	// entityTag is the tag under which package peer encodes an Entity.
	entityTag = 53473
)

const (
	// maxDigits bounds an integer, whose conversion takes quadratic time.
	maxDigits = 400
	// maxDepth and maxItems are above anything that a peer accepts.
	maxDepth = 1024
	maxItems = 1 << 20
)

// The options are constant and valid, so these cannot fail.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical, ShortestFloat: cbor.ShortestFloat16}.EncMode()
	decoding, _ = cbor.DecOptions{MaxNestedLevels: maxDepth, MaxArrayElements: maxItems, MaxMapPairs: maxItems}.DecMode()
)

// isMarker reports whether an object is a marker, given its only key and the first
// byte of that key's value in JSON. {"$map":"dunes"} is not: a $map holds a list.
func isMarker(key string, first byte) bool {
	switch key {
	case entityKey:
		return isDigit(first)
	case bytesKey, floatKey, bigintKey, cborKey:
		return first == '"'
	case mapKey, tagKey:
		return first == '['
	case objectKey:
		return first == '{'
	}
	return false
}

// Marshal is [json.Marshal] without the escapes that are meant for HTML.
func Marshal[T any](v T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
