package peer_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

var (
	tiles = peer.NewMap[int, string]("tiles")
	signs = peer.NewMap[string, int]("signs")
)

func TestEachKeyOfAMapMergesByItself(t *testing.T) {
	r, all := party(t, 3, peer.Config{})
	a, c := all[0], all[2]
	level := r.spawn(a, peer.Shared)
	must(t, tiles.Set(a.Peer, level, -1, "rock"), tiles.Set(a.Peer, level, 0, "rock"), signs.Set(a.Peer, level, "", 1))
	r.Run(time.Second)
	equal(t, "the event", c.saw(peer.Changed)[0].Components, []string{"signs", "tiles"})

	r.Isolate(c.machine)
	r.Run(8 * time.Second)
	must(t, tiles.Set(a.Peer, level, 1, "sand"), tiles.Set(a.Peer, level, 2, "sand"))
	r.Run(time.Second)
	must(t, tiles.Set(c.Peer, level, 2, "water"), tiles.Set(c.Peer, level, 30, "water"), tiles.Delete(c.Peer, level, 0))
	var changed []int
	a.frame = func() { changed = slices.AppendSeq(changed, tiles.Changes(a.Peer, level)) }
	r.Heal()
	r.Run(10 * time.Second)
	for _, p := range all {
		equal(t, "tiles", maps.Collect(tiles.All(p.Peer, level)), map[int]string{-1: "rock", 1: "sand", 2: "water", 30: "water"})
	}
	equal(t, "the keys that changed", changed, []int{0, 2, 30})
}

func TestDiggingOneTileOfALargeMapSendsThatTile(t *testing.T) {
	const side = 128
	r, all := party(t, 2, peer.Config{})
	a, b := all[0], all[1]
	level, err := a.Spawn(peer.Shared, health.With(1))
	must(t, err)
	for i := range side * side {
		must(t, tiles.Set(a.Peer, level, i, "rock"))
	}
	r.Run(10 * time.Second)
	must(t, label.Set(a.Peer, level, "a full map leaves room for components"))
	sent := func(write func()) uint64 {
		before := b.machine.BytesSent()
		write()
		r.Run(5 * time.Second)
		return b.machine.BytesSent() - before
	}
	idle, digging := sent(func() {}), sent(func() { must(t, tiles.Set(b.Peer, level, 777, "hole")) })
	if digging > idle+1000 {
		t.Errorf("a peer sent %d bytes as it dug, and %d when idle", digging, idle)
	}
	late := r.join(peer.Config{})
	for _, p := range []*player{a, late} {
		got := maps.Collect(tiles.All(p.Peer, level))
		equal(t, "tiles, and the one dug", []any{len(got), got[777]}, []any{side * side, "hole"})
	}
}

func TestAMapThatIsWrittenInAnyOrderReadsInKeyOrder(t *testing.T) {
	r, all := party(t, 2, peer.Config{})
	a, b := all[0], all[1]
	level, err := a.Spawn(peer.Shared)
	must(t, err)
	random, want := rand.New(rand.NewPCG(1, 2)), map[int]string{}
	for round := range 5 {
		for i := range 900 {
			key, tile := random.IntN(3000), strconv.Itoa(i)
			switch i % 9 {
			case 0:
				must(t, tiles.Delete(a.Peer, level, key), health.Set(a.Peer, level, round))
				delete(want, key)
			case 1:
				fails(t, "an attempt", a.Atomically(func() error { return errors.Join(tiles.Set(a.Peer, level, key, tile), peer.ErrDenied) }), peer.ErrDenied)
			default:
				must(t, tiles.Set(a.Peer, level, key, tile))
				want[key] = tile
			}
			got, _ := tiles.Get(a.Peer, level, key)
			equal(t, "the tile just written", got, want[key])
		}
		r.Run(time.Second)
	}
	must(t, tiles.Set(b.Peer, level, 3001, "last"), tiles.Set(b.Peer, level, 3000, "but one"))
	want[3001], want[3000] = "last", "but one"
	unsent := load(t, saved(t, b.Peer), peer.Config{})
	r.Settle()
	for _, p := range []*peer.Peer{a.Peer, b.Peer, unsent} {
		var keys []int
		for key := range tiles.All(p, level) {
			keys = append(keys, key)
		}
		equal(t, "keys", keys, slices.Sorted(maps.Keys(want)))
		equal(t, "tiles", maps.Collect(tiles.All(p, level)), want)
	}
}

// BenchmarkFillAMap fills one to its limit over 16 frames.
func BenchmarkFillAMap(b *testing.B) {
	shuffled := rand.New(rand.NewPCG(1, 2)).Perm(1 << 16)
	for name, keys := range map[string][]int{"in order": slices.Sorted(slices.Values(shuffled)), "shuffled": shuffled} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p, err := peer.Offline(peer.Config{})
				must(b, err)
				level, err := p.Spawn(peer.Shared)
				must(b, err)
				for frame := range slices.Chunk(keys, len(keys)/16) {
					p.Update()
					for _, key := range frame {
						must(b, tiles.Set(p, level, key, "rock"))
					}
				}
				must(b, p.Close())
			}
		})
	}
}

func TestWhatAMapRefuses(t *testing.T) {
	p := offline(t, peer.Config{Validate: func(name string, value peer.Raw) error {
		if name == "tiles" && bytes.Contains(value, []byte("lava")) {
			return errors.New("no lava")
		}
		return nil
	}})
	level, err := p.Spawn(peer.Shared)
	pinned, err2 := p.Spawn()
	must(t, err, err2, signs.Set(p, level, strings.Repeat("é", 28), 1))
	fails(t, "an entity that is not shared", tiles.Set(p, pinned, 1, "rock"), peer.ErrDenied)
	fails(t, "a long key", signs.Set(p, level, strings.Repeat("é", 29), 1), peer.ErrInvalid)
	fails(t, "a control character", signs.Set(p, level, "a\x00b", 1), peer.ErrInvalid)
	fails(t, "a value against the rules", tiles.Set(p, level, 1, "lava"), peer.ErrDenied)
	equal(t, "keys", len(maps.Collect(signs.All(p, level)))+len(maps.Collect(tiles.All(p, level))), 1)
}
