package predict

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// When a lease moves, each author sends its recent commands again, to the new
// holder. The state that came with the lease says which of them it includes, and
// the new holder runs the rest. The old holder forwards nothing, so it cannot
// speak in another's name.
const (
	// handoffGrace is how old a command may be and still follow a lease.
	handoffGrace = 600 * time.Millisecond
	// maxGrace bounds that in ticks, since an age travels as one byte.
	maxGrace = math.MaxUint8 / 2
)

// progress has the intent tick of the last command that each author has had run
// on an entity. Commands run in order, so all before it are done with too.
type progress map[peer.Domain]peer.Tick

// A mark is one author's progress on the wire.
type mark struct {
	_      struct{} `cbor:",toarray"`
	Author peer.Domain
	Age    uint8 // ticks before the stamp's
}

func (p progress) covers(c Cause) bool {
	last, ok := p[c.Author]
	return ok && c.Tick <= last
}

func (p *progress) record(c Cause) {
	if *p == nil {
		*p = progress{}
	}
	if !p.covers(c) {
		(*p)[c.Author] = c.Tick
	}
}

// forget drops the authors that have had nothing run since tick.
func (p progress) forget(tick peer.Tick) {
	maps.DeleteFunc(p, func(_ peer.Domain, last peer.Tick) bool { return last < tick })
}

// limit drops what lies after tick, as when room time has gone back.
func (p progress) limit(tick peer.Tick) {
	maps.DeleteFunc(p, func(_ peer.Domain, last peer.Tick) bool { return last > tick })
}

func (p progress) marks(tick peer.Tick) (marks []mark) {
	if len(p) == 0 {
		return nil
	}
	for _, author := range slices.Sorted(maps.Keys(p)) {
		marks = append(marks, mark{Author: author, Age: uint8(tick - p[author])})
	}
	return marks
}

// takeOver schedules the commands that b's last holder did not run, and returns
// the tick at whose end b has the state that it came with.
func (l *Loop[C]) takeOver(b *body, st stamp, stamped bool, policy peer.Policy) peer.Tick {
	// Nothing that this peer does may come before the state that it was given.
	stated := min(st.Tick, l.peer.Tick())
	tick := stated
	if !stamped || tick < l.world.oldest {
		tick = l.final
	}
	b.since, b.takenAt = tick, l.final
	if policy == peer.Pinned {
		// It has had no other holder, unless that was this player before a restart.
		b.takenAt = never
	}
	for _, m := range st.Ran {
		b.progress.record(Cause{Tick: stated - peer.Tick(m.Age), Author: m.Author})
	}
	l.commands.resume(b.id, tick, func(c Cause) bool {
		return !b.progress.covers(c) && c.Tick > l.final-l.grace && (policy != peer.Pinned || c.Tick > stated)
	})
	return tick
}
