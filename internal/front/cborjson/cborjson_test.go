package cborjson_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

func roundTrip(text string) (string, error) {
	raw, err := cborjson.FromJSON([]byte(text))
	return string(cborjson.ToJSON(raw)), err
}

func TestJSONSurvivesTheRoundTrip(t *testing.T) {
	for _, text := range []string{
		`null`, `true`, `""`, `"<b>é\u0000"`, `[]`, `{}`, `1.0`, `-0.0`, `0.1`, `1e+300`,
		`9007199254740993`, `-9223372036854775808`, `18446744073709551615`, `-123456789012345678901234567890`,
		`{"a":[1,{"b":null}]}`, `{"$entity":7}`, `{"$entity":-7}`, `{"$entity":7,"b":1}`,
	} {
		if got, err := roundTrip(text); err != nil || got != text {
			t.Errorf("%s came back as %s, %v", text, got, err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "float")
		text, _ := roundTrip(strconv.FormatFloat(want, 'e', -1, 64))
		if got, _ := strconv.ParseFloat(text, 64); got != want {
			t.Fatalf("%v came back as %s", want, text)
		}
	})
}

func TestAnEntityReferenceIsAnEntityToAGoGame(t *testing.T) {
	got, _ := cborjson.FromJSON([]byte(`{"$entity":7}`))
	if want, _ := cbor.Marshal(peer.Entity(7)); string(got) != string(want) || got[0]>>5 != 6 {
		t.Fatalf("got %x, want the tag %x", got, want)
	}
}

func TestNumbersOutOfRangeAreRefused(t *testing.T) {
	for _, text := range []string{`[1e999]`, `{"a":` + strings.Repeat("9", 401) + `}`} {
		if _, err := roundTrip(text); err == nil {
			t.Errorf("%.20s was accepted", text)
		}
	}
}

func TestWhatJSONLacksIsMarkedAndComesBackTheSame(t *testing.T) {
	for encoded, want := range map[string]string{
		"420102":               `{"$bytes":"AQI="}`,
		"40":                   `{"$bytes":""}`,
		"a203040102":           `{"$map":[[3,4],[1,2]]}`,
		"a18101f6":             `{"$map":[[[1],null]]}`,
		"d90103a2616201616102": `{"$map":[["b",1],["a",2]]}`,
		"d90103a0":             `{"$map":[]}`,
		"f97e00":               `{"$float":"NaN"}`,
		"f97c00":               `{"$float":"Infinity"}`,
		"f9fc00":               `{"$float":"-Infinity"}`,
		"c24105":               `{"$bigint":"5"}`,
		"c340":                 `{"$bigint":"-1"}`,
		"d8636161":             `{"$tag":[99,"a"]}`,
		"f7":                   `{"$cbor":"9w=="}`,
		"61ff":                 `{"$cbor":"Yf8="}`,
		"9f01ff":               `{"$cbor":"nwH/"}`,
		"a164246d617080":       `{"$object":{"$map":[]}}`,
		"a164246d617060":       `{"$map":""}`,
	} {
		raw, _ := hex.DecodeString(encoded)
		got := cborjson.ToJSON(raw)
		back, err := cborjson.FromJSON(got)
		if string(got) != want || err != nil || !bytes.Equal(back, raw) {
			t.Errorf("%s gave %s, want %s; and came back as %x, %v", encoded, got, want, back, err)
		}
	}
}

func TestAGoValueWrittenBackIsTheSameValue(t *testing.T) {
	type cell struct{ X, Y int8 }
	type chunk struct {
		Tiles  []byte
		Hash   [4]byte
		Slots  map[int]uint64
		Grid   map[cell]bool
		Labels map[string]string
		Owners map[peer.Entity][]peer.Entity
		Speed  float32
		Next   *int64
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[chunk]().Draw(t, "chunk")
		want.Labels = map[string]string{rapid.SampledFrom([]string{"$bytes", "$cbor", "\xff", "a"}).Draw(t, "key"): "\xfe"}
		raw, _ := cbor.Marshal(want)
		back, err := cborjson.FromJSON(cborjson.ToJSON(raw))
		if err != nil {
			t.Fatal(err)
		}
		var got chunk
		lenient, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
		if err := lenient.Unmarshal(back, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v came back as %+v, %v", want, got, err)
		}
	})
}

func TestABrokenMarkerIsRefusedByName(t *testing.T) {
	for _, text := range []string{
		`{"$bytes":"!"}`, `{"$float":"1"}`, `{"$bigint":"x"}`, `{"$cbor":"/w=="}`, `{"$entity":4294967296}`,
		`{"$map":[1]}`, `{"$map":[[1,2],[1,3]]}`, `{"$tag":[1]}`, `{"$tag":["a",1]}`,
	} {
		if _, err := roundTrip(text); err == nil || !strings.Contains(err.Error(), text[2:6]) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzAnyBytesGiveJSONThatComesBackTheSame(f *testing.F) {
	f.Add([]byte{0xa1, 0x81, 0x01, 0xf7})
	f.Add([]byte{0xff})
	f.Fuzz(func(t *testing.T, raw []byte) {
		text := cborjson.ToJSON(raw)
		if !json.Valid(text) {
			t.Fatalf("%x gave %s", raw, text)
		}
		// What breaks CBOR's rules, as a repeated key does, is tidied or refused on the first trip.
		once, err := roundTrip(string(text))
		if twice, _ := roundTrip(once); err == nil && twice != once {
			t.Fatalf("%x gave %s, and then %s", raw, once, twice)
		}
	})
}
