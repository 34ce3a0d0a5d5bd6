package peer_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

func TestACallerIsToldOnlyIfASplitVoidsItsCall(t *testing.T) {
	r := newRoom(t, steady)
	host, _, _ := r.join(peer.Config{}), r.join(peer.Config{}), r.join(peer.Config{})
	holder, caller := r.join(peer.Config{}), r.join(peer.Config{})
	contested, quiet := r.spawn(holder, peer.ByRequest, health.With(10)), r.spawn(holder, peer.ByRequest, health.With(10))
	holder.frame = func() { takeDamage(holder) }
	r.Isolate(holder.machine, caller.machine)
	r.Until(30*time.Second, func() bool { return host.Holds(contested) })
	must(t, health.Set(host.Peer, contested, 1))
	lost, kept := damage.Send(caller.Peer, contested, 3), damage.Send(caller.Peer, quiet, 3)
	must(t, r.await(lost.Call), r.await(kept.Call))

	r.Settle()
	r.Run(5 * time.Second)
	everywhere(r, health, contested, 1)
	everywhere(r, health, quiet, 7)
	fails(t, "the call that was voided", lost.Err(), peer.ErrVoided)
	must(t, kept.Err())
	if told := caller.saw(peer.CallVoided); len(told) != 1 || told[0].Call != lost.Call || told[0].Entity != contested {
		t.Errorf("the caller was told %v, want one event for the contested entity", told)
	}
}
