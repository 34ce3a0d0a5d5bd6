package node_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

func TestMessagesThatWaitForAStalledGameAreBoundedForEachSender(t *testing.T) {
	for name, c := range map[string]struct {
		note       func(i int) node.Note
		sent, kept int
	}{
		"count":    {func(int) node.Note { return node.Note{} }, 9000, 8192},
		"bytes":    {func(int) node.Note { return node.Note{Data: make([]byte, 1<<20)} }, 12, 9},
		"channels": {func(i int) node.Note { return node.Note{Latest: true, Channel: strconv.Itoa(i)} }, 300, 256},
	} {
		s := newStage(t, 3, gullible)
		for i := range c.sent {
			_ = s.push(1, lww.Tx{Notes: [][]byte{s.troll.EncodeNote(nil, c.note(i))}})
		}
		s.members[1].SendNote(s.now, s.host.ID(), node.Note{}, mesh.Urgent)
		s.run(2 * step)
		kept := map[mesh.ID]int{}
		s.host.TakeNotes(s.now, 0, func(n *node.Note) bool { kept[n.From]++; return true })
		if kept[s.troll.ID()] != c.kept || kept[s.members[1].ID()] != 1 {
			t.Errorf("%s: kept %d of the troll's and %d of another's, want %d and 1", name, kept[s.troll.ID()], kept[s.members[1].ID()], c.kept)
		}
	}
}

func TestATimedMessageWaitsAMinuteAtMost(t *testing.T) {
	s := newStage(t, 2)
	s.troll.SendNote(s.now, s.host.ID(), node.Note{Timed: true, Tick: lww.MaxTick}, mesh.Urgent)
	s.run(2 * step)
	s.host.TakeNotes(s.now+time.Minute+2*time.Second, 0, nil)
	s.host.TakeNotes(s.now, lww.MaxTick, func(*node.Note) bool { t.Error("it was still there"); return true })
}

func TestCallsThatWaitForAStalledGameAreBoundedAndLeaveRoomForOthers(t *testing.T) {
	for _, c := range []struct{ size, sent, kept int }{{0, 4200, 4096}, {256 << 10, 140, 129}} {
		s := newStage(t, 3)
		call := wire.Start(wire.Call).Count(1).Byte(byte(ownership.ToPeer)).Flags().Count(0).Text("").Raw(make([]byte, c.size))
		for _, from := range append(slices.Repeat([]*member{s.troll}, c.sent), s.members[1]) {
			if err := s.host.Leases.Mail(s.now, from.ID(), call); err != nil {
				t.Fatal(err)
			}
		}
		kept := s.host.Leases.TakeCalls(s.now, 0, false)
		if len(kept) != c.kept+1 || kept[len(kept)-1].Peer != s.members[1].ID() {
			t.Errorf("kept %d calls of %d bytes, want %d of the troll's and then another's", len(kept), c.size, c.kept)
		}
	}
}

func TestMailToOnePeerIsBounded(t *testing.T) {
	for _, c := range []struct{ size, queued int }{{1, 4096}, {mesh.MaxMail, 17}, {mesh.MaxMail + 1, 0}} {
		s, queued := newStage(t, 2), 0
		for queued <= c.queued && s.host.Post(s.now, s.troll.ID(), make([]byte, c.size), mesh.Bulk) {
			queued++
		}
		if queued != c.queued {
			t.Errorf("%d letters of %d bytes were queued, want %d", queued, c.size, c.queued)
		}
	}
}

func TestMadeUpPeersAreBoundedAndSoonForgotten(t *testing.T) {
	const sent = 2100
	s := newStage(t, 2, gullible)
	for i := range sent {
		identity := alias(i)
		s.troll.tell(s.host, wire.Start(wire.Advert).Raw(identity[:]).Count(1).Uint64(0).Count(0).Uint16(1).Flags().Text("").Count(0).Raw(noSignature))
	}
	known := func() (n int) {
		for i := range sent {
			identity := alias(i)
			if _, ok := s.host.Identity(identity.ID()); ok {
				n++
			}
		}
		return n + len(s.members)
	}
	if s.run(time.Second / 2); known() != 2048 {
		t.Errorf("the host knows %d peers, want 2048", known())
	}
	if s.run(2 * time.Second); known() > 2048*3/4 {
		t.Errorf("the host still knows %d peers", known())
	}
}

func TestAPretenderCannotUseUpTheTermNumbers(t *testing.T) {
	for leap, outbid := range map[uint32]bool{4096: true, 4097: false} {
		s := newStage(t, 3)
		before := s.host.Charter().Term().Number
		s.troll.Charter().Lineage[0].Last = before + leap - 1
		s.troll.OpenTerm(s.now, s.troll.Position)
		if s.run(4 * time.Second); s.host.Charter().Host != s.host.ID() || s.host.Charter().Term().Number > before+leap != outbid {
			t.Errorf("after a leap of %d the host follows %+v", leap, s.host.Charter().Term())
		}
	}
}

func TestARoutedMessageEndsWithItsHops(t *testing.T) {
	for hops, arrives := range map[byte]bool{0: false, 1: true, mesh.MaxHops: true, mesh.MaxHops + 1: false} {
		s, arrived := newStage(t, 3), false
		routed := wire.Start(wire.Routed).Byte(hops).Byte(0).Uint64(uint64(s.troll.ID())).Uint64(uint64(s.host.ID()))
		s.troll.tell(s.members[1], s.troll.EncodeNote(routed.Byte(byte(wire.Note)), node.Note{}))
		s.run(5 * step)
		if s.host.TakeNotes(s.now, 0, func(*node.Note) bool { arrived = true; return true }); arrived != arrives {
			t.Errorf("with %d hops, arrived is %t", hops, arrived)
		}
	}
}

func TestStrangersOffersAreBoundedInSizeAndNumber(t *testing.T) {
	s := newStage(t, 2)
	offer := func(from, size int) (answered bool) {
		before := s.host.answered
		s.host.SocketData(s.now, fmt.Sprint("stranger", from), fmt.Appendf(nil, `{"Dunlin":{"kind":1,"token":"1","text":%q}}`, strings.Repeat("x", size)))
		return s.host.answered > before
	}
	if offer(0, 16<<10+1) || !offer(0, 16<<10) {
		t.Error("an offer should be at most 16 KiB")
	}
	for i := range 100 {
		offer(i, 1)
	}
	if s.run(time.Second); s.host.answered != 15 || !s.host.Linked(s.troll.ID()) {
		t.Errorf("the host answered %d offers, want 15, beside the link that it has", s.host.answered)
	}
}

func TestAnOversizedPresenceIsIgnored(t *testing.T) {
	s := newStage(t, 2)
	s.troll.Leases.SetScopes(s.now, "", []string{strings.Repeat("x", ownership.MaxPresence)})
	if s.run(time.Second); len(s.host.Leases.Here(s.troll.ID()).Subscribed) > 0 {
		t.Error("the host took it in")
	}
}

func TestBroadcastsPastTheirRateAreRelayedLastAndNotResent(t *testing.T) {
	star := func(c *node.Config) { c.Mesh.Topology = mesh.Star }
	s := newRoom(t, 1, star)
	relay := s.members[0]
	for range 2 {
		m := s.start(star)
		s.until("a join", func() bool { return relay.Leases.Here(m.ID()) != nil })
	}
	s.run(time.Second)
	troll, far := s.members[1], s.members[2]
	for range 40 {
		w := wire.Start(wire.NoteAll).Byte(mesh.MaxHops).Byte(byte(mesh.Normal)).Uint64(uint64(troll.ID()))
		troll.tell(relay, troll.EncodeNote(w, node.Note{Latest: true, Data: make([]byte, node.MaxLooseNote)}))
	}
	troll.Flush(s.now)
	for _, arrive := range s.inFlight {
		arrive()
	}
	if prompt, last := relay.Queued(far.ID(), mesh.Normal)>>10, relay.Queued(far.ID(), mesh.Bulk)>>10; prompt != 16 || last != 22 {
		t.Errorf("it queued %d KiB at once and %d last, want a second's worth and the rest", prompt, last)
	}
}

func TestCallersThatComeLateShareASecondQueueful(t *testing.T) {
	s := newStage(t, 2)
	call := wire.Start(wire.Call).Count(1).Byte(byte(ownership.ToPeer)).Flags().Count(0).Text("")
	for caller := range mesh.ID(6) {
		for range 4096 {
			_ = s.host.Leases.Mail(s.now, 1+caller, call)
		}
	}
	kept := make([]int, 6)
	for _, c := range s.host.Leases.TakeCalls(s.now+2*time.Second, 0, false) {
		kept[c.Peer-1]++
	}
	if want := []int{4096, 1024, 1024, 1024, 1024, 0}; !slices.Equal(kept, want) {
		t.Errorf("kept %v of each caller's, want %v", kept, want)
	}
}

func TestUnansweredCallsAreBoundedInBytes(t *testing.T) {
	s, data, made := newStage(t, 2), make([]byte, 256<<10), 0
	for ; made < 200 && len(s.host.Leases.TakeResults(0)) == 0; made++ {
		s.host.Leases.Call(s.now, &ownership.Call{Kind: ownership.ToPeer, Peer: s.troll.ID(), Data: data})
	}
	if made != 130 {
		t.Errorf("call %d was the first to fail, want the one that finds over 32 MiB waiting", made)
	}
}

func TestOnlySoMuchOfAnEntityIsStreamed(t *testing.T) {
	s := newStage(t, 2)
	var state []lww.Component
	for i := range 33 {
		state = append(state, lww.Component{Name: fmt.Sprintf("%02d", i), Value: []byte{0}, Streamed: true})
	}
	r := s.host.Store.Record(s.host.spawn(lww.Pinned, state...))
	streams := func(name string, size int) bool {
		return s.host.Streams.Write(s.now, r, lww.Component{Name: name, Value: make([]byte, size), Tick: s.host.Tick(s.now), Streamed: true}, false)
	}
	if got := []bool{streams("00", 900), streams("00", 901), streams("31", 1), streams("32", 1)}; !slices.Equal(got, []bool{true, false, true, false}) {
		t.Errorf("900 bytes, 901, the 32nd component and the 33rd are streamed: %v", got)
	}
}

func TestARoomOpensOnlySoManyScopes(t *testing.T) {
	s := newRoom(t, 1)
	host := s.members[0]
	var ops []lww.Op
	for i := range 16383 {
		ops = append(ops, host.spawning(lww.Request, component(ownership.InScope, fmt.Sprintf("\x65%05d", i)), component(ownership.IsScope, "\xf5")))
	}
	host.commit(ops...)
	for _, path := range []string{"last", "one too many"} {
		host.Leases.SetScopes(s.now, path, nil)
		if s.run(10 * step); host.Leases.Scope(path) != nil != (path == "last") {
			t.Errorf("scope %q is %v", path, host.Leases.Scope(path))
		}
	}
}
