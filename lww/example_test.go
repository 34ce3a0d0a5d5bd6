package lww_test

import (
	"fmt"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
)

// Two authors write one shared entity, and two stores hear of it in opposite orders.
func Example() {
	door := lww.ID{Maker: 1, Entity: lww.MakeEntity(7, 1)}
	spawn := &lww.Tx{Stamp: lww.Stamp{Author: 1, Seq: 1}, Player: 1, Ops: []lww.Op{
		{Kind: lww.Spawn, ID: door, Traits: &lww.Traits{Policy: lww.Shared}},
	}}
	paint := func(author lww.Author, tick clock.Tick, colour string) *lww.Tx {
		value := append([]byte{0x60 | byte(len(colour))}, colour...) // a short string in CBOR
		return &lww.Tx{Stamp: lww.Stamp{Author: author, Seq: 1}, After: []lww.Stamp{spawn.Stamp}, Ops: []lww.Op{
			{Kind: lww.Set, ID: door, Components: []lww.Component{{Name: "colour", Value: value, Tick: tick}}},
		}}
	}
	red, green := paint(2, 100, "red"), paint(3, 99, "green")

	for _, order := range [][]*lww.Tx{{spawn, red, green}, {spawn, green, red}} {
		store := lww.NewStore()
		for _, tx := range order {
			store.Apply(tx)
		}
		fmt.Printf("%v is %s\n", door.Entity, store.Record(door).Live().Cell("colour").Component.Value[1:])
	}
	// Output:
	// 7:1 is red
	// 7:1 is red
}
