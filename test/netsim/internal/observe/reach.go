package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

const (
	// linkTimeout is the peers' own default, and outageLimit is most of it.
	linkTimeout = time.Second
	outageLimit = linkTimeout / 2
	// dropAfter is how long a room keeps the seat of a member that is away, by default.
	dropAfter = 2 * time.Minute
)

// relation is how two members stand. They are connected unless faults have left
// no two-way path between them for most of a link timeout, or have left them under
// rival hosts. They are then apart until each sees the other as a member again.
type relation struct {
	apart  bool
	since  time.Duration // when apart last changed
	cutOff bool          // a fault leaves no path
	pathAt time.Duration // when cutOff last changed
}

// reach is who can get to whom over the links that exist and work.
type reach struct {
	parent    []int // a union-find forest over the members
	islands   int
	lastFault time.Duration
	troubled  bool // some pair is apart or cut off
	split     bool // some pair is apart
	// changedAt is when split last changed, and partedAt when a pair last parted.
	changedAt, partedAt time.Duration
}

func (r *reach) root(i int) int {
	for r.parent[i] != i {
		r.parent[i] = r.parent[r.parent[i]]
		i = r.parent[i]
	}
	return i
}

// findIslands gives members the same island if a path joins them.
func (o *Observer) findIslands(now time.Duration) {
	o.sweepLinks(now)
	r := &o.reach
	r.parent, r.islands = r.parent[:0], len(o.members)
	for i, s := range o.members {
		s.island = i
		r.parent = append(r.parent, i)
	}
	for _, e := range o.links.open {
		if a, b := e.subject, e.other.subject; !e.broken && a.ready && b.ready {
			if x, y := r.root(a.island), r.root(b.island); x != y {
				r.parent[max(x, y)] = min(x, y)
				r.islands--
			}
		}
	}
	for i, s := range o.members {
		s.island = r.root(i)
	}
}

func (o *Observer) sampleReach(now time.Duration) {
	o.findIslands(now)
	r := &o.reach
	if r.islands <= 1 && !r.troubled {
		return
	}
	// A mesh that falls apart by itself is excused nothing.
	faulty := !o.Network.Whole() || now-r.lastFault < linkTimeout
	split := false
	r.troubled = false
	for i, a := range o.members {
		for _, b := range o.members[:i] {
			rel := a.relations[b.index]
			if path := a.island == b.island; path == rel.cutOff && (path || faulty || rel.apart) {
				rel.cutOff, rel.pathAt = !path, now
			}
			switch {
			case !rel.apart && (rel.cutOff && now-rel.pathAt > outageLimit || faulty && a.rivals(b)):
				rel.apart, rel.since, r.partedAt = true, now, now
				o.Trace.Printf(now, a.number, Detail, "is apart from peer %d", b.number)
			case rel.apart && !rel.cutOff:
				a.reunion, b.reunion = now, now
				if min(a.framedAt, b.framedAt) > rel.pathAt && a.sees(b) && b.sees(a) && !a.rivals(b) {
					if now-rel.since > dropAfter {
						o.Enter(report.LongAbsence)
					}
					rel.apart, rel.since = false, now
					o.Trace.Printf(now, a.number, Detail, "is connected to peer %d again", b.number)
				}
			}
			a.relations[b.index], b.relations[a.index] = rel, rel
			split = split || rel.apart
			r.troubled = r.troubled || rel.apart || rel.cutOff
		}
	}
	r.setSplit(now, split)
}

func (r *reach) setSplit(now time.Duration, split bool) {
	if r.split != split {
		r.split, r.changedAt = split, now
	}
}

// introduce relates a new member to the rest. It starts apart from those that
// it has no path to, those in another room, and those that its own side has yet to win back.
func (o *Observer) introduce(s *Subject, elsewhere func(*Subject) bool) {
	now, r := s.readyAt, &o.reach
	o.findIslands(now)
	wasTroubled := r.troubled
	for _, other := range o.members {
		rel := relation{since: now, pathAt: now, cutOff: other.island != s.island}
		if rel.apart = other != s && (rel.cutOff || wasTroubled || elsewhere(other)); rel.apart {
			r.troubled = true
			r.setSplit(now, true)
		}
		s.relations, other.relations = grown(s.relations, other.index), grown(other.relations, s.index)
		s.relations[other.index], other.relations[s.index] = rel, rel
	}
}

// rivals reports whether two members of one room each follow a term that is void for the other.
func (s *Subject) rivals(other *Subject) bool {
	mine, theirs := s.followed, other.followed
	return mine != nil && theirs != nil && mine.Room == theirs.Room && !mine.Lineage.Stands(theirs.Term()) && !theirs.Lineage.Stands(mine.Term())
}

func (s *Subject) sees(other *Subject) bool {
	members := s.peer.Members()
	i, found := slices.BinarySearchFunc(members, other.peer.Domain(), func(m peer.Member, d peer.Domain) int {
		return cmp.Compare(m.Domain, d)
	})
	if !found || members[i].Name != other.name {
		return false
	}
	// A game lists a member for some seconds after it is lost.
	id := other.id()
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.Mesh.Room().Here(id)
}

// connected reports whether s, which is live, has been connected to another
// ever since a given time. If the other has ended, it is as they stood then.
func (s *Subject) connected(other *Subject, since time.Duration) bool {
	if other.index >= len(s.relations) || !other.ready || s.banned || other.banned || other.ended && other.endedAt <= s.readyAt {
		return false
	}
	rel := &s.relations[other.index]
	return !rel.apart && rel.since <= since && (!other.ended || !rel.cutOff)
}
