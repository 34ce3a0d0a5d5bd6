package predict

import (
	"cmp"
	"slices"

	"github.com/dunlin/dunlin/peer"
)

const (
	// maxLate is how many ticks late a command may be and still run.
	maxLate = 8
	// maxCommands is how many commands one author may have for one tick.
	maxCommands = 64
)

// Cause says who wanted something to happen, to what, and when. It is the same
// on every peer, so it can name what a step spawns.
type Cause struct {
	// Tick is the intent tick: the one that the author ran it on.
	Tick peer.Tick
	// Author is the sender, or [peer.Nobody] for the simulation's own doing.
	Author peer.Domain
	// Entity is the target, whose holder has the last word. For zero, the host has.
	Entity peer.Entity
}

// Command is one player's input for one entity on one tick.
type Command[C any] struct {
	Cause
	Value C
}

// A Buffer holds commands until their tick, and after it for rollbacks.
//
// An author gets one command for an entity on a tick, and they run in the order
// meant. One that misses its tick by up to 8 runs on the first open tick, unless
// a newer one takes that place. Otherwise it is dropped, so a backlog never runs
// as a burst. Nothing stands in for a command that is missing.
type Buffer[C any] struct {
	slots  []slot[C] // by tick, from keep before closed to keep after
	keep   peer.Tick
	closed peer.Tick

	onTime, late uint64
}

type slot[C any] struct {
	tick peer.Tick
	runs []Command[C] // sorted
	seen []Cause      // all that were meant for this tick, whatever became of them
}

// NewBuffer returns a buffer for commands up to keep ticks either side of the
// last closed tick.
func NewBuffer[C any](keep int) *Buffer[C] {
	keep = max(keep, maxLate)
	return &Buffer[C]{slots: make([]slot[C], 2*keep), keep: peer.Tick(keep)}
}

// Add files c and returns the tick on which it will run. It returns false for a
// repeat, and for a command that is too late, too early, or its author's 65th
// for one tick.
func (b *Buffer[C]) Add(c Command[C]) (peer.Tick, bool) {
	if c.Tick <= b.closed-b.keep || c.Tick > b.closed+b.keep || !b.slot(c.Tick).note(c.Cause) {
		return 0, false
	}
	tick := c.Tick
	if tick > b.closed {
		b.onTime++
	} else {
		b.late++
		if tick = b.closed + 1; tick-c.Tick > maxLate || b.superseded(c.Cause, tick) {
			return 0, false
		}
	}
	s := b.slot(tick)
	i, taken := slices.BinarySearchFunc(s.runs, c, func(a, b Command[C]) int {
		return cmp.Or(cmp.Compare(a.Author, b.Author), cmp.Compare(a.Entity, b.Entity))
	})
	if taken {
		s.runs[i] = c
	} else {
		s.runs = slices.Insert(s.runs, i, c)
	}
	return tick, true
}

// At returns the commands that run on tick, by author and then by entity. The
// slice is the buffer's own.
func (b *Buffer[C]) At(tick peer.Tick) []Command[C] {
	if s := &b.slots[wrap(tick, len(b.slots))]; s.tick == tick {
		return s.runs
	}
	return nil
}

// Close says that the ticks up to and including tick are final, so that commands
// for them are late. Going back, as in a new room, empties the buffer.
func (b *Buffer[C]) Close(tick peer.Tick) {
	if tick < b.closed {
		clear(b.slots)
	}
	b.closed = tick
}

// Counts returns how many distinct commands have come in time for their tick,
// and how many after it.
func (b *Buffer[C]) Counts() (onTime, late uint64) { return b.onTime, b.late }

func (b *Buffer[C]) slot(tick peer.Tick) *slot[C] {
	s := &b.slots[wrap(tick, len(b.slots))]
	if s.tick != tick {
		*s = slot[C]{tick: tick, runs: s.runs[:0], seen: s.seen[:0]}
	}
	return s
}

// superseded reports whether a newer command like c is meant for a tick up to last.
func (b *Buffer[C]) superseded(c Cause, last peer.Tick) bool {
	for c.Tick++; c.Tick <= last; c.Tick++ {
		if slices.Contains(b.slot(c.Tick).seen, c) {
			return true
		}
	}
	return false
}

// note records c, and reports whether it is new and within its author's limit.
func (s *slot[C]) note(c Cause) bool {
	count := 0
	for _, other := range s.seen {
		if other == c {
			return false
		}
		if other.Author == c.Author {
			count++
		}
	}
	if count >= maxCommands {
		return false
	}
	s.seen = append(s.seen, c)
	return true
}

// wrap returns the place of tick in a ring of size slots.
func wrap(tick peer.Tick, size int) int {
	return (int(tick%peer.Tick(size)) + size) % size
}
