package peer_test

import (
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// setPhase writes the room's state as its host.
func setPhase(t *testing.T, host *peer.Peer, phase string) peer.Entity {
	t.Helper()
	room, _ := host.Room()
	must(t, label.Set(host, room, phase))
	return room
}

// inPhase runs until every peer has one room entity, in a phase.
func (r room) inPhase(phase string) {
	r.t.Helper()
	r.soon(func() bool {
		return r.all(func(p *peer.Peer) bool {
			room, _ := p.Room()
			got, _ := label.Get(p, room)
			return got == phase && len(ofKind(p, peer.ScopeKind)) == 1
		})
	})
}

func TestTheLargerSidesRoomStateStandsAfterASplit(t *testing.T) {
	for _, existed := range []bool{false, true} {
		r, a, b, c := trio(t, peer.Config{})
		if existed {
			setPhase(t, a.Peer, "lobby")
			r.inPhase("lobby")
		}
		r.Isolate(c.machine)
		r.soon(func() bool { return c.Host() == c.Domain() && len(b.Away()) == 1 })
		r.Run(2 * time.Second)
		setPhase(t, a.Peer, "playing")
		r.Run(time.Second)
		setPhase(t, c.Peer, "over")
		r.Heal()
		r.inPhase("playing")
	}
}
