package mesh

import (
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
)

// lineWithSpare returns five peers in a line, and a spare between the first and the fourth that only the fourth wants.
func lineWithSpare() (r *rig, first, fourth *rigged) {
	r = newRig(5, [2]int{0, 1}, [2]int{1, 2}, [2]int{2, 3}, [2]int{3, 4}, [2]int{0, 3})
	first, fourth = r.peers[0], r.peers[3]
	first.links.changeRole(r.now, first.roster.linkTo(fourth.ID()), false)
	fourth.WantSpares([]Spare{{ID: first.ID()}})
	return r, first, fourth
}

func TestAnUnreliableMessageGoesThroughANeighbourThatListsItsReceiver(t *testing.T) {
	for _, c := range []struct {
		name                       string
		seeking, reliable, shunned bool
		relays                     int
	}{
		{name: "a peer that seeks spares", seeking: true, relays: 1},
		{name: "one that seeks none", relays: 3},
		{name: "a reliable message", seeking: true, reliable: true, relays: 3},
		{name: "a shunned neighbour", seeking: true, shunned: true, relays: 3},
	} {
		r, first, fourth := lineWithSpare()
		last := r.peers[4]
		if c.seeking {
			first.WantSpares([]Spare{{ID: fourth.ID()}})
		}
		r.run(4 * time.Second)
		if c.shunned {
			first.Shun(r.now, fourth.ID())
		}
		first.Send(r.now, last.ID(), []byte{0x80}, Delivery{Lane: Fresh, Reliable: c.reliable})
		r.run(200 * ms)
		relays := 0
		for _, p := range r.peers[1:] {
			relays += min(p.sent[wire.Routed], 1)
		}
		if relays != c.relays || !slices.Equal(last.heard, []ID{first.ID()}) {
			t.Errorf("%s: %d relays, want %d; heard from %v", c.name, relays, c.relays, last.heard)
		}
	}
}

func TestAShortcutEndsWithItsLinkOrItsList(t *testing.T) {
	for name, end := range map[string]func(r *rig, fourth, last *rigged){
		"link": func(r *rig, fourth, last *rigged) {
			fourth.links.close(r.now, fourth.roster.linkTo(last.ID()))
			r.run(onwardGap + onwardDelivery.Patience + 2*tuneInterval)
		},
		"list": func(r *rig, fourth, _ *rigged) {
			fourth.WantSpares(nil)
			r.run(onwardLife + onwardDelivery.Patience + tuneInterval)
		},
	} {
		// The route from 0 to 4 is by 1, 2 and 5. Peer 3 has spares to both.
		r := newRig(6, [2]int{0, 1}, [2]int{1, 2}, [2]int{2, 5}, [2]int{5, 4}, [2]int{2, 3}, [2]int{0, 3}, [2]int{3, 4})
		first, fourth, last := r.peers[0], r.peers[3], r.peers[4]
		for _, p := range []*rigged{first, last} {
			p.links.changeRole(r.now, p.roster.linkTo(fourth.ID()), false)
			p.WantSpares([]Spare{{ID: fourth.ID()}})
		}
		fourth.WantSpares([]Spare{{ID: first.ID()}})
		r.run(4 * time.Second)
		through := func() ID {
			way, _ := first.shortcuts.best(r.now, first.roster.byID[last.ID()])
			return way.peerID()
		}
		before := through()
		end(r, fourth, last)
		if after := through(); before != fourth.ID() || after != r.peers[1].ID() {
			t.Errorf("%s: the way was through %v, and then %v", name, before, after)
		}
	}
}
