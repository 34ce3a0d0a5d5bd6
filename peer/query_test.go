package peer_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// Two players change the world at random, and undo some of it. Each query must find what a scan does.
func TestQueryFindsWhatAScanFinds(t *testing.T) {
	r, rng := newRoom(t, steady), rand.New(rand.NewPCG(1, 2))
	players := []*player{r.join(peer.Config{}), r.join(peer.Config{})}
	kinds, scopes := []string{"", "wolf", "tree"}, []string{"", "hall", "cave"}
	place := func() peer.Vec {
		return peer.Vec{X: float64(rng.IntN(40) - 20), Y: float64(rng.IntN(40) - 20), Z: float64(rng.IntN(2))}
	}
	change := func(p *player) {
		all := append(slices.Collect(p.Entities()), 0)
		e, other, scope := all[rng.IntN(len(all))], all[rng.IntN(len(all))], scopes[rng.IntN(3)]
		// Many of these are refused, which changes nothing.
		switch rng.IntN(12) {
		case 0, 1:
			_, _ = p.Spawn(peer.Kind(kinds[rng.IntN(3)]), peer.In(scope), peer.Position.With(place()), peer.ByRequest)
		case 2:
			_, _ = p.Spawn(peer.Kind(kinds[rng.IntN(3)]), peer.ChildOf(other), peer.Local)
		case 3, 4:
			_ = peer.Position.Set(p.Peer, e, place())
		case 5:
			_ = errors.Join(health.Set(p.Peer, e, 1), health.Remove(p.Peer, other))
		case 6:
			_ = p.Move(e, scope)
		case 7:
			_ = p.Attach(e, other)
		case 8:
			_ = p.Detach(e)
		case 9:
			_ = p.Despawn(e)
		case 10:
			_ = p.Give(e, players[rng.IntN(2)].Domain())
		case 11:
			_ = p.Enter(scope)
		}
	}
	found := 0
	compare := func(p *player) {
		kind, scope, at, radius, form := kinds[rng.IntN(3)], scopes[rng.IntN(3)], place(), []float64{0, 7, 30, math.Inf(1)}[rng.IntN(4)], rng.IntN(16)
		q, want := p.Query(), slices.Collect(p.Entities())
		keep := func(ok func(peer.Entity) bool) {
			want = slices.DeleteFunc(want, func(e peer.Entity) bool { return !ok(e) })
		}
		if form&1 != 0 {
			q = q.Kind(kind)
			keep(func(e peer.Entity) bool { return info(p.Peer, e).Kind == kind })
		}
		if form&2 != 0 {
			q = q.In(scope)
			keep(func(e peer.Entity) bool { return info(p.Peer, e).Scope == scope })
		} else {
			keep(func(e peer.Entity) bool { return p.Sees(e) || p.Holds(e) })
		}
		if form&4 != 0 {
			q = q.With(health.Name())
			keep(func(e peer.Entity) bool { return get(health, p, e) == 1 })
		}
		if form&8 != 0 {
			q = q.Near(at, radius)
			keep(func(e peer.Entity) bool {
				there, ok := p.WorldPosition(e)
				return ok && there.Distance(at) <= radius
			})
		}
		found += len(want)
		equal(t, fmt.Sprint("form ", form), slices.Collect(q.All()), want)
	}
	for i := 0; i < 1500 && !t.Failed(); i++ {
		p := players[rng.IntN(2)]
		change(p)
		_ = p.Atomically(func() error {
			change(p)
			compare(p)
			return peer.ErrDenied
		})
		compare(p)
		r.Run(10 * time.Millisecond)
	}
	if found < 3000 {
		t.Errorf("the queries found only %d entities", found)
	}
}

func TestQueryAllowsChangesAndOtherQueriesMeanwhile(t *testing.T) {
	p := offline(t, peer.Config{})
	var all []peer.Entity
	for x := range 6 {
		e, err := p.Spawn(peer.At(float64(x), 0))
		must(t, err)
		all = append(all, e)
	}
	var visited []peer.Entity
	for e := range p.Query().All() {
		visited = append(visited, e)
		at, _ := p.WorldPosition(e)
		for other := range p.Query().Near(at, 1).All() {
			must(t, p.Despawn(other), second(p.Spawn(peer.At(100, 0))))
		}
	}
	equal(t, "visited", visited, []peer.Entity{all[0], all[2], all[4]})
	for _, q := range []peer.Query{p.Query().Near(peer.Vec{X: 100}, math.NaN()), p.Query().Near(peer.Vec{X: 100}, -1), p.Query().Near(peer.Vec{X: math.Inf(1)}, 1)} {
		equal(t, "a query that makes no sense", slices.Collect(q.All()), nil)
	}
}

// woodland is a world of n entities in groups of 20, of which each has its own place.
// The first 20 have a kind, a scope and a component of their own.
func woodland(tb testing.TB, n int) (p *peer.Peer, queries map[string]func(i int) peer.Query) {
	p, err := peer.Offline(peer.Config{})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = p.Close() })
	grove := func(i int) peer.Vec { return peer.Vec{X: float64(i % 71 * 30), Y: float64(i / 71 * 30)} }
	for i := range n {
		at := grove(i / 20)
		opts := []peer.SpawnOption{peer.Local, peer.Kind("tree"), peer.At(at.X+float64(i%5), at.Y+float64(i%4))}
		if i < 20 {
			opts = append(opts, peer.Kind("wolf"), peer.In("den"), health.With(1))
		}
		if _, err := p.Spawn(opts...); err != nil {
			tb.Fatal(err)
		}
	}
	return p, map[string]func(int) peer.Query{
		"kind":      func(int) peer.Query { return p.Query().Kind("wolf") },
		"scope":     func(int) peer.Query { return p.Query().In("den") },
		"component": func(int) peer.Query { return p.Query().With("health") },
		"near":      func(i int) peer.Query { return p.Query().Near(grove(i%50), 10) },
		"anywhere":  func(i int) peer.Query { return p.Query().Near(grove(i*7919%(n/20)), 10) },
		"kind-afar": func(int) peer.Query { return p.Query().Kind("wolf").Near(peer.Vec{}, 1e6) },
	}
}

func countFound(q peer.Query) (n int) {
	for range q.All() {
		n++
	}
	return n
}

func TestQueryAllocatesNothing(t *testing.T) {
	p, queries := woodland(t, 200)
	mover, x := slices.Collect(p.Entities())[0], 0.0
	for name, query := range queries {
		allocations := testing.AllocsPerRun(20, func() {
			x = 1 - x
			_ = peer.Position.Set(p, mover, peer.Vec{X: x - 0.5})
			if n := countFound(query(0)); n != 20 {
				t.Fatalf("by %s, it found %d", name, n)
			}
		})
		if allocations > 0 {
			t.Errorf("by %s, it allocates %v times", name, allocations)
		}
	}
}

func BenchmarkQuery(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		_, queries := woodland(b, n)
		for _, name := range []string{"kind", "scope", "component", "near", "anywhere", "kind-afar"} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.ReportAllocs()
				query := queries[name]
				countFound(query(0))
				for i := 0; b.Loop(); i++ {
					if found := countFound(query(i)); found != 20 {
						b.Fatalf("it found %d", found)
					}
				}
			})
		}
	}
}
