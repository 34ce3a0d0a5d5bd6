package mesh

import (
	"testing"
	"time"
)

func TestALinkThatIsCutOneWayIsRoutedRoundAndUsedAgain(t *testing.T) {
	r := newRig(2, [2]int{0, 1})
	a, b := r.peers[0], r.peers[1]
	a.mute = true
	a.Send(r.now, b.ID(), []byte{0x80}, control)
	r.run(2 * time.Second)
	if a.Linked(b.ID()) || b.Linked(a.ID()) || a.Reachable(b.ID()) || b.Reachable(a.ID()) {
		t.Fatal("one end still uses the link")
	}
	r.run(20 * time.Second)
	a.mute = false
	r.run(1200 * ms)
	if !a.Reachable(b.ID()) || !b.Reachable(a.ID()) || len(b.heard) != 1 {
		t.Errorf("the link is not back, or the message came %d times", len(b.heard))
	}
}

func TestAQuietLinkIsClosedAtLast(t *testing.T) {
	r := newRig(2, [2]int{0, 1})
	r.peers[0].mute = true
	r.run(quietLife + 2*time.Second)
	if open := len(r.peers[0].ends) + len(r.peers[1].ends); open != 0 {
		t.Errorf("%d ends are open", open)
	}
}
