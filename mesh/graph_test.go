package mesh

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/link"
)

// The protocols are tested on whole nodes, in internal/core/node and in netsim.

// drawRoom returns each member's own mesh in a connected room, in which all have every advert.
func drawRoom(t *rapid.T) []*Mesh {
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
	var room []*Mesh
	for self := range n {
		m := &Mesh{members: map[ID]*member{}, clock: clock.NewSync(), room: charter.New(0, charter.Config{Self: ID(self + 1)})}
		for i, a := range adverts {
			p := &member{id: ID(i + 1), advert: a}
			m.members[p.id], m.roster = p, append(m.roster, p)
		}
		m.self = m.roster[self]
		for _, l := range m.self.advert.links {
			m.links = append(m.links, &conn{Conn: new(link.Conn), peer: m.members[l.peer], role: role{backbone: true}})
		}
		m.route(0)
		room = append(room, m)
	}
	return room
}

func TestEveryOriginsTreeReachesEachMemberOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := drawRoom(t)
		for origin := range room {
			copies := make([]int, len(room))
			copies[origin] = 1
			for queue := []*Mesh{room[origin]}; len(queue) > 0; queue = queue[1:] {
				for _, c := range queue[0].links {
					if to := c.peer.index; queue[0].feeds(c, queue[0].roster[origin]) {
						if copies[to]++; copies[to] == 1 {
							queue = append(queue, room[to])
						}
					}
				}
			}
			if slices.Min(copies) != 1 || slices.Max(copies) != 1 {
				t.Fatalf("from member %d, each got so many copies: %v", origin, copies)
			}
		}
	})
}
