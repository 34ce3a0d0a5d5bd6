package peer

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/internal/core/space"
)

// maxNesting bounds how deep a value's arrays and maps go.
const maxNesting = 128

var (
	// Equal values must have equal bytes, so that an unchanged one is not sent and a seed replays.
	encoding, _ = cbor.EncOptions{
		Sort: cbor.SortBytewiseLexical, ShortestFloat: cbor.ShortestFloat16, Time: cbor.TimeRFC3339Nano,
	}.UserBufferEncMode()
	decoding, _ = cbor.DecOptions{
		MaxNestedLevels: maxNesting, MaxArrayElements: MaxValue, MaxMapPairs: MaxValue, UTF8: cbor.UTF8DecodeInvalid,
	}.DecMode()
)

// encode returns a value's CBOR, valid until the next call.
func encode[T any](p *Peer, v T, position bool, boxes *sync.Pool) ([]byte, error) {
	p.buf.Reset()
	if position {
		return encodePosition(p.buf.AvailableBuffer(), &v, p)
	}
	if raw, ok := any(&v).(*Raw); ok {
		if err := decoding.Wellformed(*raw); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		return *raw, nil
	}
	box := take[T](boxes)
	defer give(boxes, box)
	*box = v
	err := encoding.MarshalToBuffer(box, &p.buf)
	// The encoder has no limit on nesting, and no peer could read what passes the
	// decoder's. Each level takes a byte at least.
	if err == nil && p.buf.Len() > maxNesting && p.buf.Len() <= MaxValue {
		err = decoding.Wellformed(p.buf.Bytes())
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return p.buf.Bytes(), nil
}

func encodePosition[T any](dst []byte, v *T, p *Peer) ([]byte, error) {
	var at Vec
	three := false
	switch v := any(v).(type) {
	case *Vec:
		at, three = *v, v.Z != 0
	case *[]float64:
		if three = len(*v) == 3; len(*v) != 2 && !three {
			return nil, fmt.Errorf("%w: want 2 or 3 numbers", ErrInvalid)
		}
		if at = (Vec{X: (*v)[0], Y: (*v)[1]}); three {
			at.Z = (*v)[2]
		}
		at = quantize(at, p.cfg.PositionStep)
	}
	if !space.Vec(at).Finite() {
		return nil, fmt.Errorf("%w: want finite numbers", ErrInvalid)
	}
	p.buf.Write(space.Append(dst, space.Vec(at), three))
	return p.buf.Bytes(), nil
}

func decode[T any](value []byte, position bool, boxes *sync.Pool) (v T, ok bool) {
	switch out := any(&v).(type) {
	case *Vec:
		if position {
			*(*space.Vec)(out), ok = space.Decode(value)
			return v, ok
		}
	case *Raw:
		*out = slices.Clone(value)
		return v, true
	}
	box := take[T](boxes)
	defer give(boxes, box)
	if decoding.Unmarshal(value, box) != nil {
		return v, false
	}
	return *box, true
}

func take[T any](boxes *sync.Pool) *T {
	if boxes != nil {
		if box, ok := boxes.Get().(*T); ok {
			return box
		}
	}
	return new(T)
}

func give[T any](boxes *sync.Pool, box *T) {
	if boxes != nil {
		var zero T
		*box = zero
		boxes.Put(box)
	}
}

func quantize[T any](v T, step float64) T {
	if step <= 0 {
		return v
	}
	round := func(f float64) float64 { return math.Round(f/step) * step }
	switch v := any(&v).(type) {
	case *float32:
		*v = float32(round(float64(*v)))
	case *float64:
		*v = round(*v)
	case *Vec:
		*v = Vec{X: round(v.X), Y: round(v.Y), Z: round(v.Z)}
	}
	return v
}
