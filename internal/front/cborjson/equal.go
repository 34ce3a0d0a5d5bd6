package cborjson

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/big"
	"slices"

	"github.com/dunlin/dunlin/peer"
)

// Equal reports whether two values are the same to a program that reads them as
// JSON. So 1.0 equals 1, since many languages cannot tell the two apart.
func Equal(a, b peer.Raw) bool { return bytes.Equal(a, b) || equal(parsed(a), parsed(b)) }

func parsed(raw peer.Raw) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(ToJSON(raw)))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // ToJSON's output is valid.
	return value
}

func equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		x, _ := new(big.Rat).SetString(string(a))
		y, _ := new(big.Rat).SetString(string(b))
		return ok && x.Cmp(y) == 0
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	}
	return a == b
}
