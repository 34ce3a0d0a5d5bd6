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

func TestTheRoomsStateFollowsTheHostAndGoesIntoSaves(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	if _, ok := b.Room(); ok {
		t.Error("a member made the room's entity")
	}
	room := setPhase(t, a.Peer, "lobby")
	r.inPhase("lobby")
	fails(t, "a member's write", label.Set(b.Peer, room, "over"), peer.ErrNotHolder)
	fails(t, "a member's request", r.await(b.Request(room)), peer.ErrDenied)

	must(t, a.PassHost(c.Domain()))
	r.passes(room, c)
	setPhase(t, c.Peer, "playing")
	r.inPhase("playing")
	c.machine.Crash()
	r.passes(room, a)
	r.inPhase("playing")

	loaded := load(t, saved(t, b.Peer), peer.Config{})
	equal(t, "after a load", setPhase(t, loaded, "resumed"), room)
}
