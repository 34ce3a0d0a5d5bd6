package cborjson_test

import (
	"encoding/hex"
	"encoding/json"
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

func TestWhatJSONLacksBecomesItsNearestKin(t *testing.T) {
	for encoded, want := range map[string]string{
		"420102": `"AQI="`, "a10102": `{"1":2}`, "f97e00": `null`, "d8636161": `"a"`, "ff": `"/w=="`,
	} {
		raw, _ := hex.DecodeString(encoded)
		if got := cborjson.ToJSON(raw); string(got) != want {
			t.Errorf("%s gave %s, want %s", encoded, got, want)
		}
	}
}

func FuzzAnyBytesGiveValidJSON(f *testing.F) {
	f.Add([]byte{0xa1, 0x81, 0x01, 0xf7})
	f.Fuzz(func(t *testing.T, raw []byte) {
		if text := cborjson.ToJSON(raw); !json.Valid(text) {
			t.Fatalf("%x gave %s", raw, text)
		}
	})
}
