package server

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/uuid"
)

var usual = `{"Signal":{"receiver":"` + uuid.NewString() + `","data":`

// FuzzSignalData checks the fast path against encoding/json.
func FuzzSignalData(f *testing.F) {
	for _, seed := range []string{
		`{"Offer":"v=0\r\no=- 1 2"}`, `"é\u00e9\"\\\/"`, `[1,-2.5e3,true,null,{}]`, ` 1 `, ``, `"`, `"\"`, `"\u12g4"`, `"\x"`,
		"\"\xff\"", "\"0123456789\x01\"", `1,"sender":"x"`, `1}}`, `{"a":"b","c":"d"}`, `{"a":"b"}}`, `{"a""b"}`, `{"a":}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frame := []byte(usual + string(data) + "}}")
		_, got, ok := parseUsualSignal(frame)
		if want := json.Valid(data) && utf8.Valid(data); ok != want || ok && !bytes.Equal(got, data) {
			t.Fatalf("%q parsed as %q, %v; want %v", data, got, ok, want)
		}
		if _, got, ok := parseSignal(frame); ok && (!json.Valid(got) || !utf8.Valid(got)) {
			t.Fatalf("%q would relay %q", data, got)
		}
	})
}

func BenchmarkParseSignal(b *testing.B) {
	frame := []byte(usual + `{"Offer":"` + strings.Repeat(`a=candidate:1 1 udp 2130706431 192.0.2.1 50000 typ host\r\n`, 8) + `"}}}`)
	for name, parse := range map[string]func([]byte) (uuid.UUID, []byte, bool){"usual": parseUsualSignal, "any": parseAnySignal} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(frame)))
			for b.Loop() {
				if _, _, ok := parse(frame); !ok {
					b.Fatal("not parsed")
				}
			}
		})
	}
}
