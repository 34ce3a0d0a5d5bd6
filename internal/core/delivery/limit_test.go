package delivery_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

func many(n int, m delivery.Message) (said []*delivery.Message) {
	for range n {
		said = append(said, new(m))
	}
	return said
}

func countFrom(messages []*delivery.Message) map[mesh.ID]int {
	counts := map[mesh.ID]int{}
	for _, m := range messages {
		counts[m.Peer]++
	}
	return counts
}

func TestAStalledGameIsToldOfWhatOverflowedAndOthersAreStillHeard(t *testing.T) {
	for _, c := range []struct{ size, sent, kept int }{{0, 9000, 8192}, {1 << 20, 12, 9}} {
		w := newWorld(3)
		stalled := w.peers[1]
		w.peers[2].frame(many(c.sent, delivery.Message{Kind: delivery.ToAll, Data: make([]byte, c.size)})...)
		w.peers[3].frame(&delivery.Message{Kind: delivery.ToAll})
		stalled.catchUp(2, false)
		stalled.catchUp(3, false)
		messages, gaps := stalled.Take(w.now, 0)
		if got := countFrom(messages); got[2] != c.kept || got[3] != 1 {
			t.Errorf("of %d messages of %d bytes it kept %v, want %d and the other member's", c.sent, c.size, got, c.kept)
		}
		if want := []delivery.Gap{{From: 2, Count: uint64(c.sent - c.kept), Cause: delivery.Overflowed}}; !slices.Equal(gaps, want) {
			t.Errorf("gaps %v, want %v", gaps, want)
		}
	}
}

func TestLateCallersShareASecondQueueful(t *testing.T) {
	w := newWorld(7)
	for _, caller := range w.peers[2:] {
		caller.frame(many(4096, delivery.Message{Kind: delivery.ToHolder, Entity: chest})...)
		w.deliver(caller.id, 1)
	}
	messages, _ := w.peers[1].Take(w.now, 0)
	got := countFrom(messages)
	if kept, want := []int{got[2], got[3], got[4], got[5], got[6], got[7]}, []int{4096, 1024, 1024, 1024, 1024, 0}; !slices.Equal(kept, want) {
		t.Errorf("kept %v of each caller's, want %v", kept, want)
	}
	w.deliver(1, 7)
	if results := w.peers[7].TakeResults(w.now, 0); len(results) != 4096 || results[0].Outcome != delivery.Busy {
		t.Errorf("the last caller has %d results, want all of its calls to be turned away", len(results))
	}
}

func TestUnansweredCallsAreBoundedInBytes(t *testing.T) {
	w := newWorld(2)
	w.peers[2].frame(many(131, delivery.Message{Kind: delivery.ToPeer, Peer: 1, Data: make([]byte, 256<<10)})...)
	if results := w.peers[2].TakeResults(w.now, 0); len(results) != 2 || results[0].Outcome != delivery.Busy {
		t.Errorf("%d calls failed, want the two that found over 32 MiB waiting", len(results))
	}
}

func TestAMessageWhoseTickNeverComesIsReportedAfterAMinute(t *testing.T) {
	w := newWorld(2)
	w.peers[2].frame(&delivery.Message{Kind: delivery.ToAll, Timed: true, Tick: 1 << 40})
	w.peers[1].catchUp(2, false)
	if _, gaps := w.peers[1].Take(delivery.MaxHold, 0); gaps != nil {
		t.Errorf("gave up early: %v", gaps)
	}
	if _, gaps := w.peers[1].Take(delivery.MaxHold+2*time.Second, 0); len(gaps) != 1 || gaps[0].Cause != delivery.NeverDue {
		t.Errorf("gaps %v, want one that was never due", gaps)
	}
}

func TestALongGapIsRecalledInChunksThatAMemberCannotHaveRepeatedAtWill(t *testing.T) {
	w := newWorld(2)
	w.peers[1].frame(many(100, delivery.Message{Kind: delivery.ToAll, Data: make([]byte, 4000)})...)
	w.peers[2].catchUp(1, true)
	w.elapse(step)
	first, chunks := w.mail[[2]mesh.ID{2, 1}][0], 0
	for ; len(w.mail) > 0; chunks++ {
		w.deliver(2, 1)
		w.deliver(1, 2)
	}
	if messages, gaps := w.peers[2].Take(w.now, 0); len(messages) != 100 || gaps != nil || chunks != 12 {
		t.Errorf("%d messages and the gaps %v in %d chunks, want 100 and none in 12", len(messages), gaps, chunks)
	}
	if err := w.peers[1].Letter(w.now, 2, first); err != nil || len(w.mail) > 0 {
		t.Errorf("a repeated recall got %d answers, and the error %v", len(w.mail), err)
	}
}

func TestGarbledLettersNeverPanic(t *testing.T) {
	w, random := newWorld(2), rand.New(rand.NewPCG(1, 2))
	w.peers[2].frame(&delivery.Message{Kind: delivery.ToAll})
	p := w.peers[1]
	p.frame(&delivery.Message{Kind: delivery.ToAll}, &delivery.Message{Kind: delivery.ToPeer, Peer: 2})
	p.catchUp(2, true)
	refused := 0
	for i := range 20_000 {
		letter := wire.Start([]wire.Type{wire.Call, wire.CallReply, wire.Recall, wire.Recalled}[i%4])
		for range random.IntN(12) {
			letter = letter.Uvarint([]uint64{0, 0, 1, 2, 1<<63 - 1}[random.IntN(5)])
		}
		if p.Letter(w.now, 2, letter) != nil {
			refused++
		}
		if i%100 == 0 {
			w.elapse(step)
			p.update()
		}
	}
	if refused == 0 || refused == 20_000 {
		t.Errorf("%d letters were refused, want some to be and some to get through", refused)
	}
}

func TestAFallingBacklogIsProgressButNotForEver(t *testing.T) {
	d := delivery.NewDrain(0, 5, 1000)
	for i, c := range []struct {
		acknowledged uint64
		backlog      int
		stuck        time.Duration
	}{{5, 1000, 1}, {5, 900, 0}, {5, 5000, 1}, {5, 1000, 0}, {5, 1200, 1}, {5, 1000, 2}, {6, 1000, 0}, {6, 900, 0}} {
		if got := d.Stuck(time.Duration(i+1), c.acknowledged, c.backlog); got != c.stuck {
			t.Errorf("step %d: stuck for %d, want %d", i, got, c.stuck)
		}
	}
}
