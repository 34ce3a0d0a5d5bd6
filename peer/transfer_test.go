package peer_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestPhysicsInAnotherScopeIsAboutASecondOld(t *testing.T) {
	r, outside, mover, _ := trio(t, peer.Config{})
	limbs := peer.NewComponent[int]("limbs", peer.Physics)
	r.enter(outside, "village")
	r.enter(mover, "cave")
	e := r.spawn(mover, peer.In("cave"), limbs.With(0))
	mover.frame = func() { must(t, limbs.Set(mover.Peer, e, int(mover.Tick()))) }
	r.Run(2 * time.Second)
	for range 20 {
		r.Run(170 * time.Millisecond)
		if age := int(mover.Tick()) - get(limbs, outside, e); age > 66 {
			t.Fatalf("it is %d ticks old", age)
		}
	}
}
