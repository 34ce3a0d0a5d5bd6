package predict

import (
	"cmp"
	"slices"

	"github.com/dunlin/dunlin/peer"
)

const (
	// maxLate is how many ticks late a command may be and still run.
	maxLate = 8
	// catchUp is how many of one author's commands for one entity may share a
	// tick. With fewer than two, an author who was once late would stay late.
	catchUp = 2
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
// An author gets one command for an entity for each tick, and they run once, in
// the order meant. One that misses its tick by up to 8 runs on the first open tick
// that has room: a tick takes two, so that the author catches up without a burst.
// A later one is dropped. Nothing stands in for a command that is missing.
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

// Add files c and returns the tick on which it will run, unless an older one
// comes and pushes it back. It returns false for a repeat, and for a command that
// is too late, too early, older than one that has run, or its author's 65th for one tick.
func (b *Buffer[C]) Add(c Command[C]) (peer.Tick, bool) {
	if b.overtaken(c.Cause) {
		return b.add(c, 0)
	}
	return b.add(c, maxLate)
}

// add files a command that may be up to allowance ticks late. The caller sees to
// it that no newer one has run, since a peer runs only some of what it files.
func (b *Buffer[C]) add(c Command[C], allowance peer.Tick) (peer.Tick, bool) {
	if c.Tick <= b.closed-b.keep || c.Tick > b.closed+b.keep || !b.slot(c.Tick).note(c.Cause) {
		return 0, false
	}
	if c.Tick > b.closed {
		b.onTime++
		return b.file(c, c.Tick), true
	}
	b.late++
	if b.closed+1-c.Tick > allowance {
		return 0, false
	}
	return b.file(c, b.closed+1), true
}

// file puts c on the first tick from first on that has room for it, and returns
// that tick. Where a tick is full, the newest command moves on to the next.
func (b *Buffer[C]) file(c Command[C], first peer.Tick) (landed peer.Tick) {
	filed := c.Cause
	for tick := first; tick <= b.closed+b.keep; tick++ {
		s := b.slot(tick)
		i, _ := slices.BinarySearchFunc(s.runs, c, compareCommands)
		s.runs = slices.Insert(s.runs, i, c)
		if c.Cause == filed {
			landed = tick
		}
		start := slices.IndexFunc(s.runs, func(other Command[C]) bool { return other.inSeries(filed) })
		extra := start + catchUp
		if extra >= len(s.runs) || !s.runs[extra].inSeries(filed) {
			break
		}
		c = s.runs[extra]
		s.runs = slices.Delete(s.runs, extra, extra+1)
	}
	return landed
}

func compareCommands[C any](a, b Command[C]) int {
	return cmp.Or(cmp.Compare(a.Author, b.Author), cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.Tick, b.Tick))
}

// inSeries reports whether two commands are one author's for one entity.
func (c Cause) inSeries(other Cause) bool {
	return c.Author == other.Author && c.Entity == other.Entity
}

// resume schedules e's commands afresh for a peer that takes e over in its state
// at the end of tick. Of the ticks after that, only those that owed accepts are
// left, and those of them that were filed earlier are moved there.
func (b *Buffer[C]) resume(e peer.Entity, tick peer.Tick, owed func(Cause) bool) {
	var due []Command[C]
	for i := range b.slots {
		s := &b.slots[i]
		s.runs = slices.DeleteFunc(s.runs, func(c Command[C]) bool {
			if c.Entity != e {
				return false
			}
			if owed(c.Cause) {
				due = append(due, c)
				return true
			}
			return s.tick > tick
		})
	}
	slices.SortFunc(due, compareCommands)
	for _, c := range due {
		b.file(c, max(c.Tick, tick+1))
	}
}

// At returns the commands that run on tick, by author, entity and intent tick.
// The slice is the buffer's own.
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

// overtaken reports whether a newer command of c's series is on a closed tick.
func (b *Buffer[C]) overtaken(c Cause) bool {
	newer := func(other Command[C]) bool { return other.inSeries(c) && other.Tick > c.Tick }
	for tick := b.closed; tick > max(c.Tick, b.closed-maxLate); tick-- {
		if slices.ContainsFunc(b.At(tick), newer) {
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
