package value_test

import (
	"bytes"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/value"
	"github.com/dunlin/dunlin/lww"
)

type (
	secret struct{ level, luck int }
	link   struct{ Next *link }
	tree   struct{ Left, Right *tree }
	lists  []lists
	oneWay int
	Base   struct{ Name string }
)

func (oneWay) MarshalBinary() ([]byte, error) { return []byte("one"), nil }

func roundTrip[T any](v T) (T, error) {
	var buf bytes.Buffer
	if err := value.For[T]().Encode(&buf, v); err != nil {
		return v, err
	}
	return value.For[T]().Decode(buf.Bytes())
}

func arrives[T any](t *testing.T, v T) {
	t.Helper()
	if got, err := roundTrip(v); err != nil || !reflect.DeepEqual(got, v) {
		t.Errorf("%T: wrote %v, and got %v, %v", v, v, got, err)
	}
}

func refused[T any](t *testing.T, v T, reason string) {
	t.Helper()
	if err := value.For[T]().Encode(&bytes.Buffer{}, v); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("%T: got %v, want an error with %q", v, err, reason)
	}
}

func TestValuesArriveAsTheyWereWritten(t *testing.T) {
	arrives(t, struct{}{})
	arrives(t, "not UTF-8: \xff")
	arrives(t, float32(0.1))
	arrives(t, map[[2]int]string{{1, -2}: "tile"})
	arrives(t, map[Base]bool{{"a"}: true})
	arrives(t, &link{&link{}})
	arrives(t, time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC))
	arrives(t, big.NewInt(1<<62))
	arrives(t, netip.MustParseAddr("192.0.2.1"))
	arrives(t, map[string]any{"a": "text", "b": 1.5, "c": []any{true, nil, uint64(3), int64(-3)}})
	arrives(t, struct {
		Base
		Level int
	}{Base{"ada"}, 3})
	if got, err := roundTrip([]any{math.NaN()}); err != nil || !math.IsNaN(got[0].(float64)) {
		t.Errorf("NaN arrived as %v, %v", got, err)
	}
}

func TestFieldsThatAreNotSentMayStandBesideThoseThatAre(t *testing.T) {
	type cached struct {
		sync.Mutex
		Level  int
		OnHit  func() `cbor:"-"`
		parent *cached
	}
	v := &cached{Level: 3, OnHit: func() {}}
	v.parent = v
	if got, err := roundTrip(v); err != nil || got.Level != 3 || got.parent != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAValueThatWouldChangeIsRefused(t *testing.T) {
	const empty, retyped = "no exported fields", "does not keep its type"
	refused(t, secret{1, 2}, empty)
	refused(t, secret{}, empty)
	refused(t, map[string][]*secret{"a": {{1, 2}}}, empty)
	refused(t, struct{ Stats secret }{}, "field Stats")
	refused(t, struct{ secret }{}, empty)
	refused(t, big.NewFloat(1.5), empty)
	refused(t, any(Base{"sword"}), retyped)
	refused(t, []any{7}, retyped)
	refused(t, map[string]any{"a": map[string]any{}}, retyped)
	refused(t, map[any]int{7: 1}, "a key")
	refused(t, struct{ Why error }{value.ErrTooLarge}, "read back")
	refused(t, new(*int), "arrive as nil")
	refused(t, oneWay(1), "read back")
	refused(t, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), "year")
	refused(t, time.Date(2030, 1, 1, 0, 0, 0, 0, time.FixedZone("odd", 75)), "would arrive as")
	refused(t, func() {}, "unsupported")
	refused(t, struct {
		time.Time
		Count int
	}{time.Unix(1, 0), 2}, "field Count")
	refused(t, struct {
		Base
		Name string
	}{Base{"hidden"}, "shown"}, "field Base")
}

func TestAValueWithNoEndIsRefused(t *testing.T) {
	const endless = "contains itself"
	ring, nested, table := &link{}, lists{nil}, map[string]any{}
	var loop any
	ring.Next, nested[0], table["me"], loop = ring, nested, table, &loop
	refused(t, ring, endless)
	refused(t, nested, endless)
	refused(t, table, endless)
	refused(t, loop, endless)

	doubling := &tree{}
	for range 60 {
		doubling = &tree{doubling, doubling}
	}
	refused(t, doubling, "256 KiB")
}

func TestNullIsNotANumber(t *testing.T) {
	null := []byte{0xf6}
	if got, err := value.For[int]().Decode(null); err == nil {
		t.Errorf("null was read as %d", got)
	}
	if _, err := value.For[[]int]().Decode(null); err != nil {
		t.Errorf("null is a nil slice, and got %v", err)
	}
}

func TestOnlyDataMayBeCopied(t *testing.T) {
	got := []bool{value.For[map[string][]Base]().Data(), value.For[*Base]().Data(), value.For[any]().Data(), value.For[secret]().Data()}
	if want := []bool{true, false, false, false}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReferencesAreTranslatedAndTextThatLooksLikeOneIsNot(t *testing.T) {
	const listOfTwo, eightBytes = 0x82, 0x48
	withReference := func(e lww.Entity) []byte {
		return value.AppendReference(value.AppendReference([]byte{listOfTwo, eightBytes}, 5), e)
	}
	wired := value.ToWire(withReference(5), func(e lww.Entity) lww.ID { return lww.ID{Maker: 40, Entity: e} })
	got := value.FromWire(wired, func(id lww.ID) lww.Entity { return lww.Entity(id.Maker) + id.Entity })
	if want := withReference(45); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
