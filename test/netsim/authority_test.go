package netsim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

func TestClientsLinkStraightToTheAuthority(t *testing.T) {
	sim := netsim.New(t, "")
	sim.Join(peer.Config{Authority: true}, nil)
	for range 12 {
		sim.Join(peer.Config{}, nil)
	}
	sim.Run(5 * time.Second)
	for _, client := range sim.Peers()[1:] {
		if !slices.ContainsFunc(client.Stats().Links, func(l peer.LinkStats) bool { return l.Domain == peer.AuthorityDomain }) {
			t.Errorf("domain %v has no link to the authority", client.Domain())
		}
	}
}
