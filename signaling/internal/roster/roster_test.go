package roster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"
)

// stock is a socket that fails the test on whatever would upset a stock client.
type stock struct {
	t        rapid.TB
	member   Member
	node     int
	reunites bool
	replaced bool
	met      map[uuid.UUID]int
	gone     map[uuid.UUID]bool
}

func newStock(t rapid.TB, m Member, node int) *stock {
	return &stock{t: t, member: m, node: node, met: map[uuid.UUID]int{}, gone: map[uuid.UUID]bool{}}
}

func (s *stock) NewPeer(id uuid.UUID) {
	if !s.reunites && (s.met[id] > 0 || s.gone[id]) {
		s.t.Fatalf("NewPeer for %v, who is already known", id)
	}
	s.met[id]++
}

func (s *stock) PeerLeft(id uuid.UUID) {
	if !s.reunites && s.gone[id] {
		s.t.Fatalf("a second PeerLeft for %v", id)
	}
	s.gone[id] = true
}

func (s *stock) Replaced(bool)  { s.replaced = true }
func (s *stock) Reunites() bool { return s.reunites }

const nodes = 3

// world is a cluster whose messages arrive in order on each link, and in any
// order between links.
type world struct {
	t       *rapid.T
	rosters [nodes]*Roster[*stock]
	links   [nodes][nodes][]func()
	cut     [nodes][nodes]bool // [from][to]: to takes from for dead
	everCut bool
	live    []*stock
	left    []*stock
	ids     byte
}

func name(node int) string { return fmt.Sprint("node", node) }

func (w *world) node(label string) int { return rapid.IntRange(0, nodes-1).Draw(w.t, label) }

func (w *world) broadcast(from int, apply func(*Roster[*stock])) {
	for to, r := range w.rosters {
		if to != from && !w.cut[from][to] {
			w.links[from][to] = append(w.links[from][to], func() { apply(r) })
		}
	}
}

func (w *world) restate(from, to int) {
	own := w.rosters[from].Own()
	w.cut[from][to] = false
	w.links[from][to] = append(w.links[from][to], func() { w.rosters[to].Restate(name(from), own) })
}

func (w *world) join(home int, room Room) {
	owner, asker := w.node("owner"), Here
	if owner != home {
		asker = name(owner)
	}
	if w.ids++; w.ids == 0 || w.cut[owner][home] {
		w.t.Skip()
	}
	m, _ := w.rosters[home].Seat(asker, Request{ID: uuid.UUID{w.ids}, Room: room, Limit: 1000}, 0)
	s := newStock(w.t, m, owner)
	w.rosters[owner].Join(m, s)
	w.live = append(w.live, s)
	w.broadcast(owner, func(r *Roster[*stock]) { r.Joined(name(owner), m) })
}

func (w *world) leave(i int) {
	s := w.live[i]
	w.live, w.left = slices.Delete(w.live, i, i+1), append(w.left, s)
	w.rosters[s.node].Leave(Here, s.member.ID)
	w.broadcast(s.node, func(r *Roster[*stock]) { r.Leave(name(s.node), s.member.ID) })
}

func (w *world) settle() {
	for from := range nodes {
		for to := range nodes {
			if w.cut[from][to] {
				w.restate(from, to)
			}
			for _, deliver := range w.links[from][to] {
				deliver()
			}
			w.links[from][to] = nil
		}
	}
}

func TestEveryPairMeetsOnceWhateverTheClusterDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		star, partitions, wandering := rapid.Bool().Draw(t, "star"), rapid.Bool().Draw(t, "partitions"), rapid.Bool().Draw(t, "wandering home")
		w := &world{t: t}
		for i := range w.rosters {
			w.rosters[i] = New[*stock](star, time.Minute)
		}
		onLink := func(act func(from, to int)) func(*rapid.T) {
			return func(*rapid.T) {
				from := w.node("from")
				act(from, (from+rapid.IntRange(1, nodes-1).Draw(t, "to"))%nodes)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"join": func(t *rapid.T) {
				home := 0
				if wandering {
					home = w.node("home")
				}
				w.join(home, Room{Name: "r", Next: rapid.SampledFrom([]int{0, 3}).Draw(t, "next")})
			},
			"leave": func(t *rapid.T) {
				if len(w.live) > 0 {
					w.leave(rapid.IntRange(0, len(w.live)-1).Draw(t, "who"))
				}
			},
			"deliver": onLink(func(from, to int) {
				if queue := w.links[from][to]; len(queue) > 0 {
					w.links[from][to] = queue[1:]
					queue[0]()
				}
			}),
			"settle": func(*rapid.T) { w.settle() },
			"break a stream": onLink(func(from, to int) {
				w.links[from][to] = nil
				w.restate(from, to)
			}),
			"take for dead": onLink(func(from, to int) {
				if partitions {
					w.links[from][to], w.cut[from][to], w.everCut = nil, true, true
					w.rosters[to].Lose(name(from), 0)
				}
			}),
		})
		w.settle()
		w.check(star)

		for len(w.live) > 0 {
			w.leave(0)
		}
		w.settle()
		for i, r := range w.rosters {
			if rooms, members := r.Size(); rooms+members != 0 {
				t.Fatalf("node %d keeps %d rooms and %d members", i, rooms, members)
			}
		}
	})
}

func (w *world) check(star bool) {
	for i, a := range w.live {
		for _, b := range w.live[:i] {
			x, y := a.member, b.member
			want := 0
			if x.Room == y.Room && x.Group == y.Group && (!star || x.ID == x.Group || y.ID == y.Group) {
				want = 1
			}
			parted := a.gone[y.ID] || b.gone[x.ID]
			if parted && !w.everCut {
				w.t.Fatalf("PeerLeft between %v and %v, who are both there", x.ID, y.ID)
			}
			if got := a.met[y.ID] + b.met[x.ID]; got > want || got < want && !parted {
				w.t.Fatalf("%v and %v met %d times, want %d", x.ID, y.ID, got, want)
			}
			if _, _, ok := w.rosters[b.node].Route(x.ID, y.ID); ok != (want == 1 && !b.gone[x.ID]) {
				w.t.Fatalf("route from %v to %v: %v", x.ID, y.ID, ok)
			}
		}
		for _, b := range w.left {
			if a.met[b.member.ID] > 0 && !a.gone[b.member.ID] {
				w.t.Fatalf("%v never heard that %v left", a.member.ID, b.member.ID)
			}
		}
	}
}

func TestOnlyASocketThatAsksIsReunited(t *testing.T) {
	for reunites, want := range map[bool]int{false: 1, true: 2} {
		r := New[*stock](false, time.Minute)
		local, remote := newStock(t, Member{ID: uuid.UUID{1}, Order: 1}, 0), Member{ID: uuid.UUID{2}, Order: 2}
		local.reunites = reunites
		r.Join(local.member, local)
		r.Joined("other", remote)
		r.Lose("other", 0)
		r.Restate("other", []Member{remote})
		if _, _, routed := r.Route(remote.ID, local.member.ID); local.met[remote.ID] != want || routed != reunites {
			t.Errorf("reunites %v: met %d times, routed %v", reunites, local.met[remote.ID], routed)
		}
	}
}

func TestAReservedSeatCountsUntilItIsCancelled(t *testing.T) {
	r := New[*stock](false, time.Minute)
	seat := func(node string, id byte) Member {
		m, _ := r.Seat(node, Request{ID: uuid.UUID{id}, Room: Room{Next: 2}, Limit: 9}, 0)
		return m
	}
	waiter := newStock(t, seat(Here, 1), 0)
	r.Join(waiter.member, waiter)
	reserved := seat("other", 2)
	if third := seat("other", 3); reserved.Group != waiter.member.Group || third.Group == reserved.Group {
		t.Fatal("the reserved seat did not fill the group")
	}
	r.Leave("other", reserved.ID)
	if seat("other", 4).Group != waiter.member.Group || len(waiter.met)+len(waiter.gone) != 0 {
		t.Error("a cancelled seat spoiled the waiter's group")
	}
}

func TestAPlayersLaterSocketReplacesItsEarlierOnAnyNode(t *testing.T) {
	for order, want := range map[int64]bool{1: false, 3: true} {
		r := New[*stock](false, time.Minute)
		local := newStock(t, Member{ID: uuid.UUID{1}, Player: "alice", Order: 2}, 0)
		r.Join(local.member, local)
		r.Joined("other", Member{ID: uuid.UUID{2}, Player: "alice", Order: order})
		if local.replaced != want {
			t.Errorf("after a twin of order %d, replaced is %v", order, local.replaced)
		}
	}
}
