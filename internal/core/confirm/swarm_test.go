package confirm

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
)

var (
	seeds     = flag.Uint64("seeds", 24, "how many random histories to check")
	firstSeed = flag.Uint64("first-seed", 1, "the first of them")
)

// swap is one call of a random history, and what its caller was last told.
type swap struct {
	by         *testPeer
	seq        uint64
	register   int
	from, to   string
	start, end time.Duration
	outcome    ledger.Outcome
}

// history has some peers swap values in and out of a few registers, while faults come and go.
type history struct {
	*sim
	swaps []*swap
	// forks counts the times that some peer was seen on a log that had gone on alone.
	forks, rollbacks int
	// beginnings has the first committees. There are several if the room split before all had heard of the first.
	beginnings map[hash]bool
}

const registers = 3

func (h *history) add(player, side int) {
	p := h.join(player, side)
	p.onRollback = func() { h.rollbacks++ }
	p.onResult = func(r Result) {
		i := slices.IndexFunc(h.swaps, func(s *swap) bool { return s.by == p && s.seq == r.Seq })
		h.swaps[i].outcome, h.swaps[i].end = r.Outcome, h.now
	}
}

func (h *history) call(p *testPeer) *swap {
	s := &swap{by: p, register: h.rand.IntN(registers), to: fmt.Sprint(len(h.swaps)), start: h.now}
	entity := h.entity(s.register)
	s.from = p.value(entity)
	var err error
	if s.seq, err = p.Call(h.now, p.swap(entity, s.to)); err != nil {
		h.t.Fatal(err)
	}
	h.swaps = append(h.swaps, s)
	return s
}

func (h *history) play(d time.Duration) {
	for end := h.now + d; h.now < end; {
		live := h.live()
		if p := live[h.rand.IntN(len(live))]; p.running() {
			h.call(p)
			if p.log.chain.forked() {
				h.forks++
			}
		}
		for _, p := range live {
			if p.Begun() {
				h.beginnings[p.log.chain[0].hash] = true
			}
		}
		h.run(time.Duration(1+h.rand.IntN(30)) * step)
	}
}

func (h *history) fault() {
	live := h.live()
	p := live[h.rand.IntN(len(live))]
	if h.rand.IntN(3) == 0 && !p.host.crashed {
		p = p.host
	}
	// A side that never goes on alone must be left a quorum at the end.
	mortal := len(live) > 1 && h.aloneAfter >= 0
	switch kind := h.rand.IntN(8); {
	case kind == 0 && mortal:
		p.crashed = true
	case kind == 1 && mortal:
		h.add(int(p.identity[0]), p.side)
	case kind == 2:
		p.frozen = !p.frozen
	case kind == 3:
		h.add(len(h.peers)+1, p.side)
	case kind == 4 || kind == 5:
		sides := 2 + h.rand.IntN(2)
		for _, p := range live {
			p.side = h.rand.IntN(sides)
		}
	default:
		h.heal()
	}
}

func (h *history) heal() {
	for _, p := range h.peers {
		p.side, p.frozen = 0, false
	}
}

func playHistory(t *testing.T, seed uint64) *history {
	h := &history{sim: newSim(t, seed, []time.Duration{-1, 0, 2 * time.Second, 5 * time.Second}[seed%4])}
	h.beginnings = map[hash]bool{}
	h.loss = []float64{0, 0.01, 0.1}[h.rand.IntN(3)]
	for player := range 1 + h.rand.IntN(8) {
		h.add(player+1, 0)
	}
	h.play(3 * time.Second)
	for range 8 {
		h.fault()
		h.play(time.Duration(1+h.rand.IntN(40)) * time.Duration(1+h.rand.IntN(12)) * 30 * time.Millisecond)
	}
	h.heal()
	h.loss = 0
	h.run(2 * time.Second)
	for range 90 {
		if h.run(time.Second); h.settled() {
			break
		}
	}
	return h
}

// settled reports whether no call is pending, and all have the same log.
func (h *history) settled() bool {
	live := h.live()
	return !slices.ContainsFunc(live, func(p *testPeer) bool {
		return len(p.calls.pending) > 0 || p.log.head() != live[0].log.head() || p.Working(h.now) && p.Index() != live[0].Index()
	})
}

func (h *history) check() {
	t, live := h.t, h.live()
	// The room must be able to confirm again, at the latest once it has gone on alone.
	last := h.call(live[len(live)-1])
	for tries := 0; last.outcome != ledger.Confirmed; tries++ {
		if tries == 100 {
			t.Fatalf("the healed room confirms nothing: the last call is %v", last.outcome)
		}
		if h.run(time.Second); last.outcome > ledger.Confirmed {
			last = h.call(last.by)
		}
	}
	h.run(3 * time.Second)
	final := live[0].log
	for _, p := range live {
		if len(p.calls.pending) > 0 || !bytes.Equal(marshal(image{Ledger: p.Ledger().Snapshot()}), marshal(image{Ledger: final.ledger.Snapshot()})) {
			t.Fatalf("%d has %d calls pending, and is at %v where %d is at %v", p.number, len(p.calls.pending), p.log.at, live[0].number, final.at)
		}
	}
	if h.aloneAfter < 0 && len(h.beginnings) == 1 && h.rollbacks > 0 {
		t.Errorf("%d rollbacks, though no side ever went on alone", h.rollbacks)
	}

	var operations []porcupine.Operation
	for _, s := range h.swaps {
		truth := final.ledger.Outcome(s.by.id, s.seq)
		// A peer that crashed was not there to be told of a rollback.
		if !s.by.crashed && (truth == ledger.Confirmed) != (s.outcome == ledger.Confirmed) {
			t.Errorf("%d was told that its call %d is %v, and it is %v", s.by.number, s.seq, s.outcome, truth)
		}
		if truth == ledger.Undecided {
			continue
		}
		op := porcupine.Operation{Input: s, Output: truth == ledger.Confirmed, Call: int64(s.start), Return: int64(s.end)}
		// After a rollback, it may have been decided on the log that stands later than on the one that answered.
		if s.outcome == ledger.Undecided || h.forks > 0 {
			op.Return = int64(h.now)
		}
		if truth == ledger.Confirmed || h.forks == 0 && s.outcome != ledger.Undecided {
			operations = append(operations, op)
		}
	}
	if !porcupine.CheckOperations(swapModel, operations) {
		t.Error("the history is not linearizable")
	}
}

var swapModel = porcupine.Model{
	Partition: func(all []porcupine.Operation) [][]porcupine.Operation {
		parts := make([][]porcupine.Operation, registers)
		for _, op := range all {
			register := op.Input.(*swap).register
			parts[register] = append(parts[register], op)
		}
		return parts
	},
	Init: func() any { return "" },
	Step: func(state, input, confirmed any) (bool, any) {
		if s := input.(*swap); state == s.from {
			return confirmed == true, s.to
		}
		return confirmed == false, state
	},
}

func TestRandomHistories(t *testing.T) {
	confirmed, forked, rolledBack := 0, 0, 0
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := playHistory(t, seed)
			h.check()
			confirmed += int(h.live()[0].Ledger().Confirmed())
			forked += min(h.forks, 1)
			rolledBack += min(h.rollbacks, 1)
		})
	}
	t.Logf("%d confirmed; a side went on alone in %d histories, and was rolled back in %d", confirmed, forked, rolledBack)
	if *seeds >= 24 && (forked == 0 || rolledBack == 0) {
		t.Error("the faults no longer reach a fork and a rollback")
	}
}

func TestASeedReplays(t *testing.T) {
	for seed := range uint64(4) {
		if a, b := playHistory(t, seed), playHistory(t, seed); a.trace != b.trace {
			t.Errorf("seed %d sent %d messages, and then %d that differ", seed, a.sent, b.sent)
		}
	}
}
