package ownership

import (
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// urgency says when a lease is seized from a holder that cannot be reached.
type urgency uint8

const (
	never urgency = iota
	// atOnce is for what must keep moving: creatures, and the supervision of scopes.
	atOnce
	// onceLeft is for what can wait until games are told that its holder has left. So a blip costs nobody an item.
	onceLeft
	// onceGone is for a player's own lasting entities, which the host then holds in trust.
	onceGone
	// unlessRestarted is for those of them that the player's next run takes back by itself.
	unlessRestarted
	// onRestart is for what ends with its holder, unless the same player starts again.
	onRestart
	urgencies
)

// urgencyOf classifies a live lease. With inTrust, its holder is not the player who made it.
func urgencyOf(lease *lww.Lease, inTrust bool) urgency {
	switch policy := lease.Traits.Policy; {
	case policy == lww.Shared, lease.Traits.DestroyOnLeave && !lease.Transferable():
		return never
	case lease.Traits.DestroyOnLeave:
		return onRestart
	case policy == lww.Proximity, lease.Cell(IsScope) != nil:
		return atOnce
	case policy == lww.Pinned && !portable(storedState(lease)):
		return never
	case restatable(lease):
		return unlessRestarted
	case policy == lww.Pinned && !inTrust:
		return onceGone
	}
	return onceLeft
}

// tenure is the last that was seen of a lease that a host could seize.
type tenure struct {
	holder  mesh.ID
	term    uint32
	urgency urgency
	movable bool
}

// holdings knows who holds what, which spares the periodic work a walk over the whole store.
type holdings struct {
	self    mesh.ID
	tenures map[*lww.Record]tenure
	// stakes counts each holder's leases by urgency, and load those that can change hands.
	stakes map[mesh.ID][urgencies]int
	load   map[mesh.ID]int
	// held has the leases that this peer could grant.
	held records
	// withheld has those that came to it while it was absent. It may not use them until it is seated again.
	withheld map[*lww.Record]bool
}

func newHoldings(self mesh.ID) *holdings {
	return &holdings{
		self: self, tenures: map[*lww.Record]tenure{}, stakes: map[mesh.ID][urgencies]int{}, load: map[mesh.ID]int{}, withheld: map[*lww.Record]bool{},
	}
}

// track brings the holdings into line with a record. absent says that this peer is.
func (h *holdings) track(r *lww.Record, u urgency, absent bool) {
	lease := r.Live()
	before, had := h.tenures[r]
	if had {
		delete(h.tenures, r)
		h.count(before, -1)
	}
	if u != never {
		h.tenures[r] = tenure{lease.Holder, lease.Epoch.Term.Number, u, lease.Traits.Policy.Movable()}
		h.count(h.tenures[r], 1)
	}
	mine := lease != nil && lease.Holder == h.self && lease.Transferable()
	h.held.set(r, mine)
	switch {
	case !mine:
		delete(h.withheld, r)
	case absent && before != h.tenures[r] && (had || lease.Grant.Author != h.self):
		h.withheld[r] = true
	}
}

func (h *holdings) count(t tenure, n int) {
	stake := h.stakes[t.holder]
	stake[t.urgency] += n
	h.stakes[t.holder] = stake
	if t.movable {
		h.load[t.holder] += n
	}
	if stake == [urgencies]int{} {
		delete(h.stakes, t.holder)
		delete(h.load, t.holder)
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
