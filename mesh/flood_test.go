package mesh

import (
	"testing"

	"github.com/dunlin/dunlin/internal/core/wire"
)

// braidedRing links each of twelve peers to the two on either side.
func braidedRing() *rig {
	var links [][2]int
	for i := range 12 {
		links = append(links, [2]int{i, (i + 1) % 12}, [2]int{i, (i + 2) % 12})
	}
	return newRig(12, links...)
}

// readvertise has the first peer send a new advert, and returns how many copies were sent and how many peers have it.
func (r *rig) readvertise() (copies, have int) {
	for _, p := range r.peers {
		clear(p.sent)
	}
	author := r.peers[0]
	author.server.id = "moved"
	author.publish(r.now)
	r.run(500 * ms)
	for _, p := range r.peers[1:] {
		copies += p.sent[wire.Advert]
		if p.roster.byID[author.ID()].advert.socket == "moved" {
			have++
		}
	}
	return copies + author.sent[wire.Advert], have
}

func TestAnAdvertReachesEachPeerOnce(t *testing.T) {
	if copies, have := braidedRing().readvertise(); copies != 11 || have != 11 {
		t.Errorf("%d copies reached %d peers, want 11 of each", copies, have)
	}
}

func TestAnAdvertGetsPastABreakInItsTreeBeforeAnyoneKnowsOfIt(t *testing.T) {
	r := braidedRing()
	r.peers[2].mute, r.peers[10].mute = true, true
	if _, have := r.readvertise(); have != 11 {
		t.Errorf("%d peers have it, want 11", have)
	}
}
