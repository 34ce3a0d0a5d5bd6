package peer_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestInspectShowsTheRoomAsTheGameSeesIt(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	hero := r.spawn(a, peer.Kind("hero"), peer.Focus, peer.At(1, 2))
	pet := r.spawn(a, peer.ByRequest, target.With(hero))
	r.Run(2 * time.Second)
	in := b.Inspect()
	reference, err := hero.MarshalCBOR()
	must(t, err)
	equal(t, "room", []any{in.Domain, in.Host, in.Members, len(in.Edges)}, []any{b.Domain(), a.Domain(), b.Members(), 3})
	equal(t, "entities", in.Entities, []peer.EntityState{
		{Entity: hero, Info: info(b.Peer, hero), Position: &peer.Vec{X: 1, Y: 2}},
		{Entity: pet, Info: info(b.Peer, pet), Components: map[string]peer.Raw{"target": reference}},
	})
}

func TestTraceSeesEveryPacketThatStatsCounts(t *testing.T) {
	r, a, _, _ := trio(t, peer.Config{})
	before, kinds := a.Stats(), map[string]bool{}
	sent, received := before.BytesSent, before.BytesReceived
	a.Trace(func(packet peer.PacketTrace) {
		if packet.Sent {
			sent += uint64(packet.Size)
		} else {
			received += uint64(packet.Size)
		}
		for _, m := range packet.Messages {
			kinds[m.Kind] = true
		}
	})
	r.spawn(a)
	after := a.Stats()
	a.Trace(nil)
	r.Run(time.Second)
	equal(t, "bytes sent and received", []uint64{sent, received}, []uint64{after.BytesSent, after.BytesReceived})
	equal(t, "a transaction was among them", kinds["transaction"], true)
	equal(t, "links and malformed packets", []int{len(after.Links), int(after.Malformed)}, []int{2, 0})
}

func TestAnInspectionHasConfirmedValuesAndNoneOfTheDead(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	chest, boss := r.mint(a, peer.Shared, coins.With(5)), r.mint(a, peer.Shared)
	must(t, r.decide(a.Confirm(func() error { return a.Despawn(boss) })))
	r.Settle()
	equal(t, "entities", b.Inspect().Entities, []peer.EntityState{{Entity: chest, Info: info(b.Peer, chest), Components: map[string]peer.Raw{"coins": {5}}}})
}
