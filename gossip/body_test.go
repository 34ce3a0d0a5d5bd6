package gossip

import (
	"bytes"
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

func TestABodyArrivesWholeAndIsChargedAsIfItWereNotDeflated(t *testing.T) {
	var f inflater
	rapid.Check(t, func(t *rapid.T) {
		note := bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 1, 400).Draw(t, "pattern"), rapid.IntRange(1, 50).Draw(t, "times"))
		body := (&lww.Tx{Notes: [][]byte{note}}).EncodeBody()
		packed := packBody(body)
		e := entry{signed: packed}
		if err := f.unpack(&e, packed); err != nil || !bytes.Equal(e.tx.Notes[0], note) || e.size != len(body) || len(packed) > len(body) {
			t.Fatalf("%d bytes travelled as %d, were charged as %d, and gave %v", len(body), len(packed), e.size, err)
		}
	})
}

func TestABodyThatInflatesPastTheLimitIsRefusedAndChargedFor(t *testing.T) {
	var f inflater
	bomb := packBody((&lww.Tx{Notes: [][]byte{make([]byte, 4*MaxTransaction)}}).EncodeBody())
	e := entry{signed: bomb}
	if err := f.unpack(&e, bomb); !errors.Is(err, wire.ErrMalformed) || e.size != MaxTransaction+1 {
		t.Errorf("%d bytes were charged as %d, and gave %v", len(bomb), e.size, err)
	}
}
