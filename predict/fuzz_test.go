package predict_test

import (
	"math"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// FuzzAnotherMember has a troll write anything at all where a loop reads: a batch of
// commands, a transit time, and the stamp and key of a crate that it then hands over.
// The victim's avatar, and the crate once it has it, must still do as they are told.
func FuzzAnotherMember(f *testing.F) {
	encode := func(fields ...any) []byte {
		b, err := cbor.Marshal(fields)
		if err != nil {
			f.Fatal(err)
		}
		return b
	}
	for _, tick := range []int64{0, 60, 90, 1 << 40, math.MaxInt64, math.MinInt64} {
		commands := []any{[]any{3, peer.MakeEntity(1, 1), move{DX: 1}}}
		f.Add(encode(1, true, false, tick, tick, commands), encode(tick, 0, []any{[]any{1, 0}}), encode(tick, 1, peer.MakeEntity(1, 1), 0), tick)
	}
	f.Fuzz(func(t *testing.T, batch, stamp, key []byte, transit int64) {
		r := &room{t: t, sim: netsim.New(t, "network: lan")}
		victim, troll := r.join(peer.Config{FoundAfter: time.Millisecond}, 0), r.sim.Join(peer.Config{}, nil).Peer()
		victim.avatar = r.spawn(victim, peer.At(0, 0), ownerOf.With(victim.peer.Domain()))
		crate, err := troll.Spawn(peer.At(0, 0), peer.ByRequest)
		r.must(err)
		r.run(100 * time.Millisecond)
		victim.once(crate, move{}) // From now on it listens to the troll's transit times.

		// The troll's own peer refuses what is too large, or is not CBOR.
		_ = peer.NewComponent[peer.Raw]("predict.tick").Set(troll, crate, stamp)
		bolt, _ := troll.Spawn(peer.At(0, 0), peer.NewComponent[peer.Raw]("predict.key").With(key))
		for range 3 {
			peer.NewChannel[peer.Raw]("predict.commands", peer.Unreliable).Send(troll, victim.peer.Domain(), batch)
			peer.NewChannel[int64]("predict.transit", peer.Unreliable).Send(troll, victim.peer.Domain(), transit)
			r.run(50 * time.Millisecond)
		}
		r.must(troll.Give(crate, victim.peer.Domain()))
		_ = troll.Despawn(bolt)
		r.run(700 * time.Millisecond)

		for _, e := range []peer.Entity{victim.avatar, crate} {
			before := victim.x(e)
			victim.once(e, move{DX: 1})
			r.run(700 * time.Millisecond)
			if at, _ := peer.Position.Get(victim.peer, e); victim.x(e) != before+1 || at.X != before+1 {
				t.Errorf("a step from %v left %v at %v, published as %v", before, e, victim.x(e), at.X)
			}
		}
		if lead := victim.loop.Stats().Lead; lead < 0 || lead > 32*time.Second/60+time.Millisecond {
			t.Errorf("it runs %v ahead", lead)
		}
	})
}
