package ownership

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// line is an entry as one peer knows it.
type line struct {
	entry
	id entryID
	// seq is the transaction that made its writes.
	seq  uint64
	void bool

	// A line is suspect from when its author is found to have been cut off as it wrote, until the
	// host has had time to judge it. It is then closed, as the evidence for a verdict does not last.
	// Meanwhile cleared says that all of its writes stand.
	suspect, closed, cleared bool
	suspectAt                time.Duration
	// takenOver has the entities whose seizures were found to include its writes. The next seizure leaves no sign of that.
	takenOver []lww.ID
	// restsOn has the upheld appeals by which its writes stand.
	restsOn []entryID
	// told means that its author's game has been told that it is void.
	told bool
	// ruledIn is the term in which this peer, as host, last asked for a term to revive what it despawned.
	ruledIn lww.Term
}

// ledger indexes every member's journal, and works out which entries are void.
type ledger struct {
	lines map[entryID]*line
	// order has the lines as they came. It may still have some that have been removed.
	order []*line
	// dependents, byStamp and byEntity find lines by the entry that they fall with, by their transaction, and by what they changed.
	dependents index[entryID]
	byStamp    index[lww.Stamp]
	byEntity   index[lww.ID]
	// declared and revived have the verdicts that name an entry, which may have yet to come.
	declared, revived index[entryID]
	// fallen has the lines that have become void since takeFallen.
	fallen []*line
}

type index[K comparable] map[K][]*line

func (ix index[K]) add(key K, l *line) {
	if list := ix[key]; len(list) == 0 || list[len(list)-1] != l {
		ix[key] = append(list, l)
	}
}

func (ix index[K]) remove(key K, l *line) {
	ix[key] = slices.DeleteFunc(ix[key], func(other *line) bool { return other == l })
	if len(ix[key]) == 0 {
		delete(ix, key)
	}
}

func newLedger() *ledger {
	return &ledger{
		lines: map[entryID]*line{}, dependents: index[entryID]{}, byStamp: index[lww.Stamp]{}, byEntity: index[lww.ID]{},
		declared: index[entryID]{}, revived: index[entryID]{},
	}
}

func (l *line) stamp() lww.Stamp { return lww.Stamp{Author: l.id.Author, Seq: l.seq} }

// add takes in a line. Its verdicts count only once they are given to declare.
func (g *ledger) add(l *line) {
	g.lines[l.id], g.order = l, append(g.order, l)
	g.byStamp.add(l.stamp(), l)
	for id := range l.entities {
		g.byEntity.add(id, l)
	}
	for _, use := range l.Under {
		g.byEntity.add(use.Entity, l)
	}
	for _, id := range l.After {
		g.dependents.add(id, l)
	}
	if g.declared[l.id] != nil || slices.ContainsFunc(l.After, g.isVoid) {
		g.fall(l)
	}
}

func (g *ledger) remove(l *line) {
	delete(g.lines, l.id)
	g.byStamp.remove(l.stamp(), l)
	for id := range l.entities {
		g.byEntity.remove(id, l)
	}
	for _, use := range l.Under {
		g.byEntity.remove(use.Entity, l)
	}
	for _, id := range l.After {
		g.dependents.remove(id, l)
	}
	for _, id := range l.Void {
		g.declared.remove(id, l)
	}
	for _, id := range l.Revived {
		g.revived.remove(id, l)
	}
	if len(g.order) > 2*len(g.lines)+16 {
		g.order = slices.DeleteFunc(slices.Clone(g.order), func(l *line) bool { return g.lines[l.id] != l })
	}
}

// all yields the lines as they came.
func (g *ledger) all(yield func(*line) bool) {
	for _, l := range g.order {
		if g.lines[l.id] == l && !yield(l) {
			return
		}
	}
}

// declare acts on a host's verdict.
func (g *ledger) declare(verdict *line) {
	for _, id := range verdict.Void {
		g.declared.add(id, verdict)
		if l := g.lines[id]; l != nil {
			g.fall(l)
		}
	}
	for _, id := range verdict.Revived {
		g.revived.add(id, verdict)
	}
}

// fall makes a line void, and all that was built on it.
func (g *ledger) fall(first *line) {
	for _, l := range g.builtOn(first, func(l *line) bool { return l.void }) {
		l.void, g.fallen = true, append(g.fallen, l)
	}
}

// builtOn returns a line and every line that read or overwrote what it wrote, and so on. It goes no further than any that it should skip.
func (g *ledger) builtOn(first *line, skip func(*line) bool) (found []*line) {
	seen := map[*line]bool{}
	for queue := []*line{first}; len(queue) > 0; queue = queue[1:] {
		if l := queue[0]; !seen[l] && !skip(l) {
			seen[l], found = true, append(found, l)
			queue = append(queue, g.dependents[l.id]...)
		}
	}
	return found
}

// reopen forgets every verdict and judgement, and returns the lines that were void.
func (g *ledger) reopen() (void []*line) {
	for l := range g.all {
		if l.void {
			void = append(void, l)
		}
		*l = line{entry: l.entry, id: l.id, seq: l.seq, told: l.told}
	}
	clear(g.declared)
	clear(g.revived)
	g.fallen = nil
	return void
}

// isVerdict reports whether a line is one of a host's, under a term of its own.
func (l *line) isVerdict() bool { return len(l.Void)+len(l.Revived) > 0 && l.Term.Host == l.id.Author }

func (g *ledger) takeFallen() (fallen []*line) {
	fallen, g.fallen = g.fallen, nil
	return fallen
}

func (g *ledger) isVoid(id entryID) bool { return g.lines[id] != nil && g.lines[id].void }

// tainted reports whether a void line has changed an entity.
func (g *ledger) tainted(id lww.ID) bool {
	return slices.ContainsFunc(g.byEntity[id], func(l *line) bool { return l.void })
}

// rewind follows a cell's writes back from head, past all that are void. It
// returns the earliest of those, whose Was is the value to restore, or nil if head stands.
func (g *ledger) rewind(c CellID, head entryID) (earliest *step) {
	// The bound ends a loop that only a forged journal could make.
	for range len(g.lines) {
		if !g.isVoid(head) || g.lines[head].step(c) == nil {
			break
		}
		earliest = g.lines[head].step(c)
		head = earliest.Prev
	}
	return earliest
}

// writer returns the line of a transaction that wrote a cell last, or with an empty name, spawned its entity.
func (g *ledger) writer(by lww.Stamp, c CellID) (last entryID) {
	for _, l := range g.byStamp[by] {
		if l.id.N > last.N && (l.step(c) != nil || c.Name == "" && slices.Contains(l.Spawned, c.Entity)) {
			last = l.id
		}
	}
	return last
}

// upholding returns the upheld appeal that covers a write, or nil.
func (g *ledger) upholding(use leaseUse, seq uint64) *line {
	for _, l := range g.byEntity[use.Entity] {
		if !l.void && l.Upheld.covers(use.Epoch, seq) {
			return l
		}
	}
	return nil
}
