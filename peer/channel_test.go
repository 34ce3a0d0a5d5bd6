package peer_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// listen collects what a player receives on a channel.
func listen[T any](p *player, c peer.Channel[T]) *[]T {
	heard := new([]T)
	p.frame = func() {
		for _, v := range c.Receive(p.Peer) {
			*heard = append(*heard, v)
		}
	}
	return heard
}

func TestAChannelsGuaranteesHoldOnABadNetwork(t *testing.T) {
	const count = 120
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	for name, kind := range map[string]struct {
		options []peer.ChannelOption
		kept    func(heard []int) bool
	}{
		"reliable":   {nil, func(heard []int) bool { return slices.Equal(heard, all) }},
		"background": {[]peer.ChannelOption{peer.Priority(-1)}, func(heard []int) bool { return slices.Equal(heard, all) }},
		"unreliable": {[]peer.ChannelOption{peer.Unreliable}, func(heard []int) bool {
			distinct := len(slices.Compact(slices.Sorted(slices.Values(heard))))
			return distinct == len(heard) && count/2 < distinct && distinct < count
		}},
		"latest only": {[]peer.ChannelOption{peer.LatestOnly}, func(heard []int) bool {
			return slices.IsSorted(heard) && len(slices.Compact(slices.Clone(heard))) == len(heard) && slices.Contains(heard, count-1)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r, a, b, c := trio(t, peer.Config{})
			r.Do("network: {jitter: 60ms, loss: 10%, duplicate: 10%}")
			direct, open := peer.NewChannel[int]("direct", kind.options...), peer.NewChannel[int]("open", kind.options...)
			own, atB, atC := listen(a, open), listen(b, direct), listen(c, open)
			for i := range count {
				must(t, direct.Send(a.Peer, b.Domain(), i).Err(), open.Broadcast(a.Peer, i))
				r.Run(17 * time.Millisecond)
			}
			r.Run(2 * time.Second)
			if !kind.kept(*atB) || !kind.kept(*atC) {
				t.Errorf("sent to one: %v\nbroadcast: %v", *atB, *atC)
			}
			equal(t, "the sender's own broadcasts", *own, nil)
			if slices.ContainsFunc(c.saw(peer.Received), func(e peer.Event) bool { return e.Message.Channel == "direct" }) {
				t.Error("a third peer got a message that was sent to one")
			}
		})
	}
}

func TestAReliableBroadcastArrivesWithItsFramesWrites(t *testing.T) {
	r := newRoom(t, rough)
	a, b := r.join(peer.Config{}), r.join(peer.Config{})
	fired := peer.NewChannel[peer.Entity]("fired")
	heard := 0
	b.frame = func() {
		for from, shot := range fired.Receive(b.Peer) {
			if heard++; from != a.Domain() || !exists(b.Peer, shot) {
				t.Errorf("heard from domain %d of %v, which exists: %t", from, shot, exists(b.Peer, shot))
			}
		}
	}
	for range 30 {
		shot, err := a.Spawn()
		must(t, err, fired.Broadcast(a.Peer, shot))
		r.Run(17 * time.Millisecond)
	}
	r.soon(func() bool { return heard == 30 })
}

func TestATimedMessageIsHeldUntilItsTick(t *testing.T) {
	r, a, b, c := trio(t, peer.Config{})
	start := peer.NewChannel[string]("start").At(a.Tick() + 90)
	due, got := a.Tick()+90, map[string]peer.Tick{}
	for _, p := range []*player{b, c} {
		p.frame = func() {
			for _, how := range start.Receive(p.Peer) {
				got[how] = max(got[how], p.Tick())
				equal(t, "tick of delivery", p.Tick(), due)
			}
		}
	}
	must(t, start.Broadcast(a.Peer, "to all"), r.await(start.Send(a.Peer, b.Domain(), "to one")))
	equal(t, "delivered", got, map[string]peer.Tick{"to all": due, "to one": due})
}

func TestWhyAMessageCannotBeSent(t *testing.T) {
	r, a, b, _ := trio(t, peer.Config{})
	chat, loose := peer.NewChannel[string]("chat"), peer.NewChannel[string]("loose", peer.Unreliable)
	heard := listen(b, chat)
	long := strings.Repeat("x", 256<<10)
	fails(t, "to nobody", chat.Send(a.Peer, peer.Nobody, "").Err(), peer.ErrNoMember)
	fails(t, "too long", chat.Broadcast(a.Peer, long+long[:20]), peer.ErrTooLarge)
	fails(t, "too long for one packet", loose.Broadcast(a.Peer, long[:1000]), peer.ErrTooLarge)
	fails(t, "too far ahead", chat.At(a.Tick()+61*60).Broadcast(a.Peer, ""), peer.ErrInvalid)
	fails(t, "another type", r.await(peer.NewChannel[int]("chat").Send(a.Peer, b.Domain(), 1)), peer.ErrDenied)
	must(t, r.await(chat.Send(a.Peer, b.Domain(), long)))
	equal(t, "a 256 KiB message arrived", slices.Equal(*heard, []string{long}), true)
}

func TestALeaversLastWordsAreHeard(t *testing.T) {
	r, leaver, b, c := trio(t, peer.Config{})
	chat := peer.NewChannel[string]("chat")
	atB, atC := listen(b, chat), listen(c, chat)
	c.machine.Stall(800 * time.Millisecond) // It learns of the message and of the goodbye in one Update.
	r.Run(50 * time.Millisecond)
	must(t, chat.Broadcast(leaver.Peer, "bye"), chat.Send(leaver.Peer, c.Domain(), "see you").Err())
	leaver.machine.Leave()
	r.Run(3 * time.Second)
	equal(t, "heard", [][]string{*atB, *atC}, [][]string{{"bye"}, {"bye", "see you"}})
	for _, e := range c.saw(peer.Received) {
		equal(t, "sender", e.Message.From, leaver.Domain())
	}
}

func TestABroadcastThatOneSurvivorHasReachesAll(t *testing.T) {
	r, a, author, c := trio(t, peer.Config{})
	chat := peer.NewChannel[string]("chat")
	atA, atC := listen(a, chat), listen(c, chat)
	r.Isolate(c.machine)
	r.Run(1500 * time.Millisecond)
	must(t, chat.Broadcast(author.Peer, "help"))
	r.soon(func() bool { return len(*atA) == 1 })
	author.machine.Crash()
	r.Run(5 * time.Second)
	r.Settle()
	r.Run(time.Second)
	equal(t, "heard by one who was cut off", *atC, []string{"help"})
}

func TestANewcomerHearsOnlyWhatIsSaidAfterItCame(t *testing.T) {
	r, a, _, _ := trio(t, peer.Config{})
	chat := peer.NewChannel[string]("chat")
	must(t, chat.Broadcast(a.Peer, "before"))
	r.Run(time.Second)
	late := r.join(peer.Config{})
	must(t, chat.Broadcast(a.Peer, "after"))
	r.Run(time.Second)
	equal(t, "messages", len(late.saw(peer.Received)), 1)
}
