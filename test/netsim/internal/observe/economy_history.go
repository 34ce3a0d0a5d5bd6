package observe

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

// searchLimit bounds porcupine's search. It orders a sound history in one pass, and may try every order of a faulty one.
const searchLimit = 20 * time.Second

// judge checks every answer against the world on which the peers have agreed.
func (b *Books) judge(witness *Till) {
	o, done := b.o, b.traceBack(witness)
	var history []porcupine.Operation
	for _, d := range b.deals {
		caller, stands := d.till.subject, done[d.Number]
		refused := d.answered && !d.yes && !errors.Is(d.call.Err(), peer.ErrUnknownOutcome)
		// A caller that has ended was not there to be told of a rollback, after a split or a merge.
		binds := !caller.ended || !b.shaken && caller.clock.room == witness.subject.clock.room && witness.subject.connected(caller, d.madeAt)
		switch {
		case binds && d.yes && !stands:
			o.report.Economy.Lost++
			o.Fail("economy.lost", caller.number, "was told yes at %v, and the world shows no trace of that", d.answeredAt)
		case binds && refused && stands:
			o.report.Economy.Duplicated++
			o.Fail("economy.duplicated", caller.number, "was told %q at %v, and the world shows that it was done", d.call.Err(), d.answeredAt)
		}

		op := porcupine.Operation{Input: d, Output: true, Call: int64(d.madeAt), Return: int64(d.answeredAt)}
		if !d.yes || !binds {
			op.Return = int64(o.Now())
		}
		// Only the log's own refusals have a place in its order. A holder's may rest on an older view.
		conflicted := refused && errors.Is(d.call.Err(), peer.ErrConflict) && !d.Consented && !caller.ended && d.till.rolledBackAt == 0
		switch {
		case stands || binds && d.yes:
			history = append(history, op)
		case conflicted:
			op.Output, op.Return = false, int64(d.answeredAt)
			history = append(history, op)
		}
	}
	if result := porcupine.CheckOperationsTimeout(dealModel, history, searchLimit); result != porcupine.Ok {
		o.Fail("economy.linearizable", report.NoPeer, "no order of the %d calls that stand explains their answers", len(history))
	}
}

// traceBack returns the deals that have led to what a peer is shown, by following the stamps.
func (b *Books) traceBack(witness *Till) map[int]bool {
	done := map[int]bool{}
	var stamps []int
	for _, h := range witness.shown {
		stamps = append(stamps, h.Stamp)
	}
	for len(stamps) > 0 {
		stamp := stamps[len(stamps)-1]
		stamps = stamps[:len(stamps)-1]
		if stamp != 0 && !done[stamp] {
			done[stamp] = true
			stamps = slices.AppendSeq(stamps, maps.Values(b.deals[stamp-1].Read))
		}
	}
	return done
}

// dealModel is the economy as one server would run it. Its state is the stamp at each place.
var dealModel = porcupine.Model{
	Init:  func() any { return map[Place]int{} },
	Equal: func(a, b any) bool { return maps.Equal(a.(map[Place]int), b.(map[Place]int)) },
	Step: func(state, input, confirmed any) (bool, any) {
		stamps, d := state.(map[Place]int), input.(*Deal)
		for place, stamp := range d.Read {
			if stamps[place] != stamp {
				return confirmed == false, stamps
			}
		}
		if confirmed == false {
			return false, stamps
		}
		next := maps.Clone(stamps)
		for _, place := range slices.AppendSeq(slices.Clone(d.Made), maps.Keys(d.Read)) {
			next[place] = d.Number
		}
		return true, next
	},
}
