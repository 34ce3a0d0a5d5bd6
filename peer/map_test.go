package peer_test

import (
	"bytes"
	"errors"
	"maps"
	"slices"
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
