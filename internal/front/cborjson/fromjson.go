package cborjson

import (
	"bytes"
	"encoding/base64"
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

var nonFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

// FromJSON encodes a JSON value as CBOR.
func FromJSON(text []byte) (peer.Raw, error) {
	if len(text) > 0 && isDigit(text[len(text)-1]) && (isDigit(text[0]) || text[0] == '-') && json.Valid(text) {
		return encode(json.Number(text)) // Most values are one number, for which a decoder costs too much.
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return encode(value)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func encode(decoded any) ([]byte, error) {
	value, err := forCBOR(decoded)
	if err != nil {
		return nil, err
	}
	return encoding.Marshal(value)
}

// forCBOR turns decoded JSON, in place, into what the CBOR encoder should be given.
func forCBOR(value any) (_ any, err error) {
	switch v := value.(type) {
	case json.Number:
		return number(string(v))
	case []any:
		for i := range v {
			v[i], err = forCBOR(v[i])
			if err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key, content := range v {
			if len(v) == 1 && isMarker(key, firstByte(content)) {
				return marked(key, content)
			}
		}
		return object(v)
	}
	return value, nil
}

// firstByte returns the byte with which a decoded value's JSON began, as far as [isMarker] cares.
func firstByte(value any) byte {
	switch v := value.(type) {
	case json.Number:
		return v[0]
	case string:
		return '"'
	case []any:
		return '['
	case map[string]any:
		return '{'
	}
	return 0
}

func object(fields map[string]any) (_ any, err error) {
	for key := range fields {
		fields[key], err = forCBOR(fields[key])
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// marked returns the value that a marker stands for.
func marked(key string, content any) (any, error) {
	switch v := content.(type) {
	case json.Number:
		id, err := strconv.ParseUint(string(v), 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%s: %.40s is not an entity's id", key, v)
		}
		return peer.Entity(id), nil
	case string:
		return markedText(key, v)
	case []any:
		if key == tagKey {
			return tagged(v)
		}
		return pairs(v)
	}
	fields, _ := content.(map[string]any) // isMarker allows nothing else
	return object(fields)
}

func markedText(key, text string) (any, error) {
	switch key {
	case floatKey:
		f, ok := nonFinite[text]
		if !ok {
			return nil, fmt.Errorf("%s: want NaN, Infinity or -Infinity", key)
		}
		return f, nil
	case bigintKey:
		return bignum(text)
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if key == bytesKey {
		return data, nil
	}
	if err := decoding.Wellformed(data); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return verbatim(data), nil
}

// verbatim is CBOR that has been encoded already.
type verbatim = cbor.RawMessage

func tagged(parts []any) (any, error) {
	errShape := fmt.Errorf("%s: want [number, content]", tagKey)
	if len(parts) != 2 {
		return nil, errShape
	}
	digits, _ := parts[0].(json.Number)
	tag, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil {
		return nil, errShape
	}
	content, err := forCBOR(parts[1])
	return cbor.Tag{Number: tag, Content: content}, err
}

// pairs encodes a map with its pairs in the order given, which a JavaScript Map keeps.
func pairs(list []any) (any, error) {
	encoded, err := encoding.Marshal(len(list))
	if err != nil {
		return nil, err
	}
	encoded[0] |= majorMap << 5 // A map's head is its length, under another major type.
	seen, allText := map[string]bool{}, true
	for _, item := range list {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return nil, fmt.Errorf("%s: want a list of [key, value]", mapKey)
		}
		key, errKey := encode(pair[0])
		value, errValue := encode(pair[1])
		if err := errors.Join(errKey, errValue); err != nil {
			return nil, err
		}
		if seen[string(key)] {
			return nil, fmt.Errorf("%s: the key %.40s comes twice", mapKey, ToJSON(key))
		}
		seen[string(key)] = true
		allText = allText && isText(key)
		encoded = append(append(encoded, key...), value...)
	}
	if allText {
		return cbor.Tag{Number: mapTag, Content: verbatim(encoded)}, nil
	}
	return verbatim(encoded), nil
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
	return integer(text)
}

func integer(text string) (*big.Int, error) {
	if len(text) > maxDigits {
		return nil, fmt.Errorf("an integer may have at most %d digits", maxDigits)
	}
	n, ok := new(big.Int).SetString(text, 10)
	if !ok {
		return nil, fmt.Errorf("%.40q is not an integer", text)
	}
	return n, nil
}

// bignum encodes an integer under its tag, however small it is. Go reads it into any integer type that it fits.
func bignum(text string) (any, error) {
	n, err := integer(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", bigintKey, err)
	}
	if n.Sign() < 0 {
		return cbor.Tag{Number: negativeBignumTag, Content: n.Not(n).Bytes()}, nil
	}
	return cbor.Tag{Number: positiveBignumTag, Content: n.Bytes()}, nil
}
