// Package value turns a game's values into CBOR and back. A value comes back as
// it was written, or is refused when it is written, with the reason.
package value

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/lww"
)

// maxNesting bounds how deep a value's arrays and maps go.
const maxNesting = 128

// ErrTooLarge reports a value with more parts than a component has bytes.
var ErrTooLarge = errors.New("a value is at most 256 KiB")

var (
	// Equal values must have equal bytes, so that an unchanged one is not sent and a seed replays.
	encoding, _ = cbor.EncOptions{
		Sort: cbor.SortBytewiseLexical, ShortestFloat: cbor.ShortestFloat16, Time: cbor.TimeRFC3339Nano,
	}.UserBufferEncMode()
	decoding, _ = cbor.DecOptions{
		MaxNestedLevels: maxNesting, MaxArrayElements: lww.MaxValue, MaxMapPairs: lww.MaxValue, UTF8: cbor.UTF8DecodeInvalid,
	}.DecMode()

	// codecs has the *Codec of each reflect.Type.
	codecs sync.Map
)

// Codec encodes and decodes values of one type.
type Codec[T any] struct {
	shape shape
	// boxes holds *T, so that encoding and decoding allocate nothing.
	boxes sync.Pool
}

// For returns the codec of a type.
func For[T any]() *Codec[T] {
	t := reflect.TypeFor[T]()
	codec, known := codecs.Load(t)
	if !known {
		codec, _ = codecs.LoadOrStore(t, &Codec[T]{shape: shapeOf(t), boxes: sync.Pool{New: func() any { return new(T) }}})
	}
	return codec.(*Codec[T])
}

// Data reports whether a T is only data: a copy of one is as good as the original.
// A pointer, an interface or an unexported field makes it more than that.
func (c *Codec[T]) Data() bool { return c.shape == data }

// Encode replaces what buf has with the CBOR of v, unless Decode would not give v back.
func (c *Codec[T]) Encode(buf *bytes.Buffer, v T) error {
	buf.Reset()
	box := c.boxes.Get().(*T)
	defer c.release(box)
	*box = v
	if c.shape == doubtful {
		return encodeAndCompare(buf, reflect.ValueOf(box))
	}
	err := encoding.MarshalToBuffer(box, buf)
	// The encoder has no limit on nesting, and no peer could read what passes the
	// decoder's. Each level takes a byte at least.
	if err == nil && buf.Len() > maxNesting && buf.Len() <= lww.MaxValue {
		return Check(buf.Bytes())
	}
	return err
}

// Decode returns the T that some CBOR holds, or why it is not one.
func (c *Codec[T]) Decode(encoded []byte) (v T, err error) {
	const null, undefined = 0xf6, 0xf7
	if len(encoded) == 1 && (encoded[0] == null || encoded[0] == undefined) && scalar(reflect.TypeFor[T]()) {
		return v, fmt.Errorf("null is not a %v", reflect.TypeFor[T]())
	}
	box := c.boxes.Get().(*T)
	defer c.release(box)
	if err := decoding.Unmarshal(encoded, box); err != nil {
		return v, err
	}
	return *box, nil
}

func (c *Codec[T]) release(box *T) {
	var zero T
	*box = zero
	c.boxes.Put(box)
}

// Check returns why some bytes are not one value that every peer can read, or nil.
func Check(encoded []byte) error { return decoding.Wellformed(encoded) }
