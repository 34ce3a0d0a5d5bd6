// Package cborjson converts component values between JSON and CBOR.
//
// Every JSON value survives the round trip, integers of any size exactly. The
// object {"$entity":N} stands for an entity id, which CBOR tags so that a rebind
// can rewrite it.
package cborjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/peer"
)

const (
	entityKey = "$entity"
	// maxDigits bounds an integer, whose conversion takes quadratic time.
	maxDigits = 400
	// maxDepth and maxItems are above anything that a peer accepts.
	maxDepth = 1024
	maxItems = 1 << 20
)

// The options are constant and valid, so these cannot fail.
var (
	encoding, _ = cbor.CoreDetEncOptions().EncMode()
	decoding, _ = cbor.DecOptions{
		MaxNestedLevels: maxDepth, MaxArrayElements: maxItems, MaxMapPairs: maxItems, BigIntDec: cbor.BigIntDecodePointer,
	}.DecMode()
)

// FromJSON encodes a JSON value as CBOR.
func FromJSON(text []byte) (peer.Raw, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	if err == nil {
		value, err = forCBOR(value)
	}
	if err != nil {
		return nil, err
	}
	return encoding.Marshal(value)
}

func forCBOR(value any) (_ any, err error) {
	switch v := value.(type) {
	case json.Number:
		return number(string(v))
	case []any:
		for i := range v {
			if v[i], err = forCBOR(v[i]); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		if id, ok := v[entityKey].(json.Number); ok && len(v) == 1 {
			if e, err := strconv.ParseUint(string(id), 10, 32); err == nil {
				return peer.Entity(e), nil
			}
		}
		for key := range v {
			if v[key], err = forCBOR(v[key]); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

func number(text string) (any, error) {
	if strings.ContainsAny(text, ".eE") {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, fmt.Errorf("%.40s does not fit a 64-bit float", text)
		}
		return f, nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if len(text) > maxDigits {
		return nil, errors.New("an integer may have at most " + strconv.Itoa(maxDigits) + " digits")
	}
	n, _ := new(big.Int).SetString(text, 10) // the decoder has checked the syntax
	return n, nil
}

// ToJSON renders a CBOR value as JSON. What JSON lacks becomes its nearest kin:
// bytes are base64, a map's keys are strings, NaN and the infinities are null,
// and other tags give way to their content. A value that cannot be decoded at
// all is shown as its bytes.
func ToJSON(raw peer.Raw) json.RawMessage {
	var value any
	if decoding.Unmarshal(raw, &value) == nil {
		if text, err := Marshal(forJSON(value)); err == nil {
			return text
		}
	}
	text, _ := Marshal([]byte(raw)) // bytes always marshal
	return text
}

// Marshal is [json.Marshal] without the escapes that are meant for HTML.
func Marshal[T any](v T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

func forJSON(value any) any {
	switch v := value.(type) {
	case float64:
		return float(v)
	case []any:
		for i := range v {
			v[i] = forJSON(v[i])
		}
	case map[any]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[fmt.Sprint(key)] = forJSON(item)
		}
		return object
	case cbor.Tag:
		if e, ok := entity(v); ok {
			return map[string]uint32{entityKey: uint32(e)}
		}
		return forJSON(v.Content)
	}
	return value
}

// entity recognises an entity's tag by encoding the id again.
func entity(tag cbor.Tag) (peer.Entity, bool) {
	id, ok := tag.Content.(uint64)
	if !ok || id > math.MaxUint32 {
		return 0, false
	}
	var own cbor.RawTag
	raw, err := encoding.Marshal(peer.Entity(id))
	return peer.Entity(id), err == nil && cbor.Unmarshal(raw, &own) == nil && own.Number == tag.Number
}

// float keeps a whole float distinct from an integer, for languages that care.
func float(f float64) json.RawMessage {
	text, err := json.Marshal(f)
	if err != nil {
		return json.RawMessage("null")
	}
	if !bytes.ContainsAny(text, ".e") {
		return append(text, ".0"...)
	}
	return text
}
