package lww_test

import (
	"testing"

	"github.com/dunlin/dunlin/lww"
)

func TestCheckRefusesTheNamesThatTheDecoderWould(t *testing.T) {
	for _, name := range []string{"ok", "é", "\xff"} {
		for _, op := range []lww.Op{
			{Kind: lww.Spawn, Traits: &lww.Traits{Kind: name}},
			{Kind: lww.Set, Components: []lww.Component{{Name: name, Value: []byte{0}}}},
		} {
			tx := lww.Tx{Ops: []lww.Op{op}}
			if here, there := op.Check(), new(lww.Tx).DecodeBody(tx.EncodeBody()); (here == nil) != (there == nil) {
				t.Errorf("%q: the author gets %v, and the others %v", name, here, there)
			}
		}
	}
}
