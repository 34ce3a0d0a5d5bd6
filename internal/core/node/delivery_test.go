package node_test

import (
	"slices"
	"strconv"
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
