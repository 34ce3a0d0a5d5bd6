package peer_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

var scroll = peer.NewComponent[[]byte]("scroll")

// incompressible returns bytes that take as long to send as their size says.
func incompressible(seed byte, size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func upTo(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

func TestAMessageFollowsAThirdPeersWriteThatItsSenderHadSeen(t *testing.T) {
	r, writer, gossip, listener := trio(t, peer.Config{})
	look := peer.NewChannel[peer.Entity]("look")
	heard := 0
	listener.frame = func() {
		for _, e := range look.Receive(listener.Peer) {
			heard++
			equal(t, "the entity exists", exists(listener.Peer, e), true)
		}
	}
	r.Do("cut: [0], to: [2]")
	e, err := writer.Spawn()
	must(t, err)
	r.soon(func() bool { return exists(gossip.Peer, e) })
	must(t, look.Broadcast(gossip.Peer, e), r.await(look.Send(gossip.Peer, listener.Domain(), e)))
	equal(t, "messages", heard, 2)
}

func TestSendsAndBroadcastsOnOneChannelKeepTheirOrder(t *testing.T) {
	r := newRoom(t, rough)
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	chat := peer.NewChannel[int]("chat", peer.Priority(-1))
	heard := listen(b, chat)
	for i := range 150 {
		if i%5 < 2 {
			must(t, chat.Broadcast(a.Peer, i))
		} else {
			must(t, chat.Send(a.Peer, b.Domain(), i).Err())
		}
		r.Run(time.Duration(i%3) * 10 * time.Millisecond)
	}
	r.Run(3 * time.Second)
	equal(t, "heard", *heard, upTo(150))
}

func TestBroadcastsReachAMemberThatWasAwayLongerThanLogsAreKept(t *testing.T) {
	r, a, _, away := trio(t, peer.Config{TickRate: 20})
	chat := peer.NewChannel[int]("chat")
	heard := listen(away, chat)
	r.Isolate(away.machine)
	for i := range 45 {
		if i == 40 {
			r.Heal()
		}
		must(t, chat.Broadcast(a.Peer, i))
		r.Run(time.Second)
	}
	r.soon(func() bool { return len(*heard) >= 45 })
	equal(t, "heard", *heard, upTo(45))
	equal(t, "gaps", away.saw(peer.Missed), nil)
}

func TestAMemberIsToldOfBroadcastsThatDiedWithTheirSender(t *testing.T) {
	r, _, sender, away := trio(t, peer.Config{TickRate: 20})
	chat := peer.NewChannel[int]("chat")
	r.Isolate(away.machine)
	r.Run(2 * time.Second)
	must(t, chat.Broadcast(sender.Peer, 1), chat.Broadcast(sender.Peer, 2))
	r.Run(time.Second)
	sender.machine.Crash()
	r.Run(30 * time.Second)
	r.Settle()
	r.soon(func() bool { return len(away.saw(peer.Missed)) > 0 })
	if gap := away.saw(peer.Missed)[0]; gap.Domain != sender.Domain() || !strings.HasPrefix(gap.Reason, "2 messages") {
		t.Errorf("got %v, want 2 messages from domain %d", gap, sender.Domain())
	}
}

func TestAVoidedFrameTakesItsMessagesWithItAndSaysSo(t *testing.T) {
	r, host, b, c := trio(t, peer.Config{})
	chat := peer.NewChannel[string]("chat")
	heard := listen(c, chat)
	npc := r.spawn(b, peer.ByProximity, health.With(10))
	b.machine.Stall(time.Minute) // The test runs its frames.
	b.Update()
	must(t, b.Despawn(npc), chat.Broadcast(b.Peer, "it is dead"))
	boast := chat.Send(b.Peer, c.Domain(), "I killed it")
	r.soon(func() bool { return host.Holds(npc) || c.Holds(npc) })
	told := slices.ContainsFunc(b.Update(), func(e peer.Event) bool { return e.Kind == peer.Missed && e.Domain == b.Domain() })
	r.Settle()
	equal(t, "told of the broadcast", told, true)
	fails(t, "the message", boast.Err(), peer.ErrNotHolder)
	equal(t, "heard", *heard, nil)
}
