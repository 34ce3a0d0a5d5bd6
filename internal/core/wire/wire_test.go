package wire_test

import (
	"errors"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/wire"
)

// sample has one field of each kind.
type sample struct {
	Type   wire.Type
	Byte   byte
	Uint16 uint16
	Uint32 uint32
	Uint64 uint64
	Varint uint64
	Flags  [3]bool
	Bytes  []byte
	Text   string
}

func drawSample(t *rapid.T) sample {
	s := rapid.Make[sample]().Draw(t, "sample")
	s.Varint >>= 1
	return s
}

func (s sample) write() []byte {
	return wire.Start(s.Type).Byte(s.Byte).Uint16(s.Uint16).Uint32(s.Uint32).Uint64(s.Uint64).
		Uvarint(s.Varint).Flags(s.Flags[:]...).Bytes(s.Bytes).Text(s.Text)
}

func readSample(msg []byte) (sample, error) {
	t, r := wire.Open(msg)
	s := sample{Type: t, Byte: r.Byte(), Uint16: r.Uint16(), Uint32: r.Uint32(), Uint64: r.Uint64(), Varint: r.Uvarint()}
	r.Flags(&s.Flags[0], &s.Flags[1], &s.Flags[2])
	s.Bytes, s.Text = r.Bytes(math.MaxInt32), string(r.Bytes(math.MaxInt32))
	return s, r.End()
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawSample(t)
		got, err := readSample(want.write())
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("error %v (-written +read):\n%s", err, diff)
		}
	})
}

func TestAMessageOfAnyOtherLengthIsMalformed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		msg := drawSample(t).write()
		padded := append(msg, 0) //nolint:gocritic // Both are wanted.
		for n := range len(padded) + 1 {
			if _, err := readSample(padded[:n]); errors.Is(err, wire.ErrMalformed) == (n == len(msg)) {
				t.Fatalf("%d bytes of a message of %d gave error %v", n, len(msg), err)
			}
		}
	})
}

func TestAfterAFailureEveryReadIsZero(t *testing.T) {
	for name, tc := range map[string]struct {
		msg  wire.Writer
		read func(*wire.Reader)
	}{
		"a count past its limit":      {wire.Writer{}.Count(6), func(r *wire.Reader) { r.Count(5) }},
		"bytes past their limit":      {wire.Writer{}.Text("abcdef"), func(r *wire.Reader) { r.Bytes(5) }},
		"a number too high to add to": {wire.Writer{}.Uvarint(1 << 63), func(r *wire.Reader) { r.Uvarint() }},
		"a negative length":           {nil, func(r *wire.Reader) { r.Take(-1) }},
	} {
		r := wire.NewReader(tc.msg.Uint32(7))
		if tc.read(&r); r.Err() == nil || r.More() || r.Uint32() != 0 {
			t.Errorf("the reader carried on after %s", name)
		}
	}
}

func TestAppendingToAFieldLeavesTheNextAlone(t *testing.T) {
	r := wire.NewReader([]byte("abcd"))
	if first := append(r.Take(2), 'X'); string(first) != "abX" || string(r.Rest()) != "cd" {
		t.Error("the append wrote over the next field")
	}
}
