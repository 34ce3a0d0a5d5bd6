package mesh

import (
	"slices"
	"testing"

	"github.com/dunlin/dunlin/internal/core/wire"
)

func TestARoutedMessageNeedsItsAuthorsTagAndEndsWithItsHops(t *testing.T) {
	body := []byte{0x80, 1}
	for _, c := range []struct {
		name     string
		taggedBy int
		hops     byte
		body     []byte
		arrives  bool
	}{
		{"as it should be", 0, 1, body, true},
		{"forged by the relay", 1, 1, body, false},
		{"changed on the way", 0, 1, []byte{0x80, 2}, false},
		{"out of hops", 0, 0, body, false},
		{"with too many hops", 0, MaxHops + 1, body, false},
	} {
		r := newRig(3, [2]int{0, 1}, [2]int{1, 2})
		from, relay, to := r.peers[0], r.peers[1], r.peers[2]
		tag := r.peers[c.taggedBy].keys.pair(&to.keys.identity).tag(from.ID(), to.ID(), body)
		routed := wire.Start(wire.Routed).Byte(c.hops).Byte(0).Uint64(uint64(from.ID())).Uint64(uint64(to.ID())).Uint64(tag)
		from.Send(r.now, relay.ID(), routed.Raw(c.body), control)
		r.run(100 * ms)
		if arrived := slices.Equal(to.heard, []ID{from.ID()}); arrived != c.arrives {
			t.Errorf("%s: it heard from %v", c.name, to.heard)
		}
	}
}
