package peer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/dunlin/dunlin/internal/core/space"
	"github.com/dunlin/dunlin/internal/core/value"
)

// encode returns a value's bytes, valid until the next call. A nil codec is looked up.
func encode[T any](p *Peer, v T, position bool, codec *value.Codec[T]) ([]byte, error) {
	return encodeInto(&p.buf, v, position, codec)
}

func encodeInto[T any](buf *bytes.Buffer, v T, position bool, codec *value.Codec[T]) ([]byte, error) {
	if position {
		return encodePosition(buf, &v)
	}
	if raw, ok := any(&v).(*Raw); ok {
		return *raw, refusal(value.Check(*raw))
	}
	if codec == nil {
		codec = value.For[T]()
	}
	if err := codec.Encode(buf, v); err != nil {
		return nil, refusal(err)
	}
	return buf.Bytes(), nil
}

// refusal gives the codec's reason the error that games match.
func refusal(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, value.ErrTooLarge):
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return fmt.Errorf("%w: %w", ErrInvalid, err)
}

func encodePosition[T any](buf *bytes.Buffer, v *T) ([]byte, error) {
	var at Vec
	three := false
	switch v := any(v).(type) {
	case *Vec:
		at, three = *v, v.Z != 0
	case *[]float64:
		three = len(*v) == 3
		if len(*v) != 2 && !three {
			return nil, fmt.Errorf("%w: want 2 or 3 numbers", ErrInvalid)
		}
		at = Vec{X: (*v)[0], Y: (*v)[1]}
		if three {
			at.Z = (*v)[2]
		}
	}
	if !space.Vec(at).Finite() {
		return nil, fmt.Errorf("%w: want finite numbers", ErrInvalid)
	}
	buf.Reset()
	buf.Write(space.Append(buf.AvailableBuffer(), space.Vec(at), three))
	return buf.Bytes(), nil
}

// decode is parse for a caller that needs no reason.
func decode[T any](encoded []byte, position bool, codec *value.Codec[T]) (T, bool) {
	v, err := parse(encoded, position, codec)
	return v, err == nil
}

var errNoPosition = errors.New("want 2 or 3 finite numbers")

// parse returns the T that some bytes hold, or why they are not one. A nil codec is looked up.
func parse[T any](encoded []byte, position bool, codec *value.Codec[T]) (v T, err error) {
	switch out := any(&v).(type) {
	case *Vec:
		if position {
			at, ok := space.Decode(encoded)
			if !ok {
				return v, errNoPosition
			}
			*out = Vec(at)
			return v, nil
		}
	case *[]float64:
		if at, ok := space.Decode(encoded); ok && position {
			const arrayLength = 31 // the bits of CBOR's first byte that have it
			*out = []float64{at.X, at.Y, at.Z}[:encoded[0]&arrayLength]
			return v, nil
		}
	case *Raw:
		*out = slices.Clone(encoded)
		return v, nil
	}
	if codec == nil {
		codec = value.For[T]()
	}
	return codec.Decode(encoded)
}
