package ownership

import (
	"slices"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// indexes spare the periodic work a walk over the whole store.
type indexes struct {
	// movable has the last seen lease of each live entity that can change hands, and load counts them by holder.
	movable map[*lww.Record]tenure
	load    map[mesh.ID]int
	// held has those of them that are this peer's.
	held records
	// probation has those that came to it while it was absent. They wait until it is seated again.
	probation map[*lww.Record]bool
	// scopes has the entities that stand for scopes, by path. A partition can leave a path with several.
	scopes     map[string][]*lww.Record
	scopePaths map[*lww.Record]string
	// heirlooms has what an earlier run with this peer's key had pinned.
	heirlooms records
}

type tenure struct {
	holder mesh.ID
	term   lww.Term
}

func newIndexes() indexes {
	return indexes{
		movable: map[*lww.Record]tenure{}, load: map[mesh.ID]int{}, probation: map[*lww.Record]bool{},
		scopes: map[string][]*lww.Record{}, scopePaths: map[*lww.Record]string{},
	}
}

// track brings the indexes into line with a record.
func (l *Leases) track(r *lww.Record) {
	if r.ID.Entity.Domain() == lww.ReservedDomain {
		l.trackPresence(r)
		return
	}
	lease := r.Live()
	if lease != nil {
		l.skip(r.ID)
	}
	before, had := l.movable[r]
	l.journal.review(r, before, had && before.holder == l.self, l.store.Lineage())
	if had {
		delete(l.movable, r)
		if l.load[before.holder]--; l.load[before.holder] == 0 {
			delete(l.load, before.holder)
		}
	}
	movable := lease != nil && lease.Traits.Policy.Movable()
	if movable {
		l.movable[r] = tenure{lease.Holder, lease.Epoch.Term}
		l.load[lease.Holder]++
	}
	mine := movable && lease.Holder == l.self
	if l.held.set(r, mine); !mine {
		delete(l.probation, r)
	} else if before != l.movable[r] && (had || lease.Grant.Author != l.self) && l.charter != nil && !l.charter.Present(l.self) {
		l.probation[r] = true
	}
	l.trackFocus(r)
	l.heirlooms.set(r, lease != nil && lease.Traits.Policy == lww.Pinned && r.ID.Maker == l.player && lease.Holder != l.self)

	if path, ok := l.scopePaths[r]; ok {
		delete(l.scopePaths, r)
		if l.scopes[path] = slices.DeleteFunc(l.scopes[path], func(other *lww.Record) bool { return other == r }); len(l.scopes[path]) == 0 {
			delete(l.scopes, path)
		}
	}
	if movable && lease.Cell(IsScope) != nil {
		path := scopeOf(lease)
		l.scopePaths[r], l.scopes[path] = path, append(l.scopes[path], r)
	}
}

// records is a set that is visited in the same order on every replay.
type records struct {
	list  []*lww.Record
	index map[*lww.Record]int
}

func (s *records) set(r *lww.Record, in bool) {
	switch i, was := s.index[r]; {
	case in && !was:
		if s.index == nil {
			s.index = map[*lww.Record]int{}
		}
		s.index[r], s.list = len(s.list), append(s.list, r)
	case was && !in:
		last := len(s.list) - 1
		s.list[i], s.index[s.list[last]] = s.list[last], i
		s.list[last], s.list = nil, s.list[:last]
		delete(s.index, r)
	}
}
