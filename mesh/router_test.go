package mesh

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// drawRoom returns each member's own router in a connected room, in which all have every advert.
func drawRoom(t *rapid.T) []*router {
	n := rapid.IntRange(2, 24).Draw(t, "members")
	adverts := make([]advert, n)
	join := func(a, b int) {
		for _, end := range [][2]int{{a, b}, {b, a}} {
			if at, listed := adverts[end[0]].find(ID(end[1] + 1)); !listed && a != b {
				// Few values, so that routes tie; and the two ends need not agree.
				latency := time.Duration(rapid.IntRange(1, 3).Draw(t, "latency")) * 10 * time.Millisecond
				adverts[end[0]].links = slices.Insert(adverts[end[0]].links, at, advertLink{ID(end[1] + 1), latency})
			}
		}
	}
	for b := 1; b < n; b++ {
		for range rapid.IntRange(1, 4).Draw(t, "links") {
			join(rapid.IntRange(0, b-1).Draw(t, "to"), b)
		}
	}
	var room []*router
	for self := range n {
		known := &roster{byID: map[ID]*member{}}
		for i, a := range adverts {
			p := &member{id: ID(i + 1), advert: a}
			known.byID[p.id], known.all = p, append(known.all, p)
		}
		known.self = known.all[self]
		r := newRouter(known, Partial)
		r.compute(0, nobody)
		room = append(room, r)
	}
	return room
}

func nobody(*member) bool { return false }

func TestEveryOriginsTreeReachesEachMemberOnceAndByTheNeighbourThatItExpects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := drawRoom(t)
		for origin := range room {
			copies := make([]int, len(room))
			copies[origin] = 1
			for queue := []*router{room[origin]}; len(queue) > 0; queue = queue[1:] {
				r := queue[0]
				for _, l := range r.roster.self.advert.links {
					to := r.roster.byID[l.peer]
					next := room[to.index]
					feeds := r.feeds(to, r.nodes[origin])
					expected := next.brings(0, next.nodes[r.roster.self.index], next.nodes[origin])
					if feeds && !expected || expected && !feeds && r != room[origin] {
						t.Fatalf("for origin %d, %d feeds %d: %t, and is expected to: %t", origin, r.roster.self.index, to.index, feeds, expected)
					}
					if !feeds {
						continue
					}
					copies[to.index]++
					if copies[to.index] == 1 {
						queue = append(queue, next)
					}
				}
			}
			if slices.Min(copies) != 1 || slices.Max(copies) != 1 {
				t.Fatalf("from member %d, each got so many copies: %v", origin, copies)
			}
		}
	})
}

func TestASearchAllocatesNothing(t *testing.T) {
	r := rapid.Custom(drawRoom).Example(1)[0]
	if allocs := testing.AllocsPerRun(10, func() { r.graph.search(0, r.firstHops, nil) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
