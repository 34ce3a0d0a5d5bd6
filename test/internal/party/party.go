// Package party gathers real WebRTC peers on loopback, for tests of the ways in
// which peers are introduced.
package party

import (
	"context"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const patience = time.Minute

var guest = peer.NewComponent[int]("guest")

// Party is some peers that should end up in one room. Each brings an entity.
type Party struct {
	t     *testing.T
	peers []*peer.Peer
}

// New returns an empty party, whose peers leave when the test ends.
func New(t *testing.T) *Party { return &Party{t: t} }

// Join adds a peer, and waits until every peer sees every other and its entity.
func (p *Party) Join(url string, config peer.Config) *peer.Peer {
	p.t.Helper()
	config.Loopback, config.JoinTimeout = true, patience
	joined, err := peer.Join(context.WithoutCancel(p.t.Context()), url, config)
	if err != nil {
		p.t.Fatalf("peer %d: %v", len(p.peers), err)
	}
	p.t.Cleanup(func() { _ = joined.Close() })
	if _, err := joined.Spawn(guest.With(len(p.peers))); err != nil {
		p.t.Fatal(err)
	}
	p.peers = append(p.peers, joined)
	p.Until("they share one world", p.together)
	return joined
}

func (p *Party) together() bool {
	for _, member := range p.peers {
		entities := 0
		for range guest.All(member) {
			entities++
		}
		if entities != len(p.peers) || len(member.Members()) != len(p.peers) {
			return false
		}
	}
	return true
}

// Until runs the peers' frames until a condition holds.
func (p *Party) Until(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%d peers gave up waiting until %s", len(p.peers), what)
		}
		for _, member := range p.peers {
			member.Update()
		}
	}
}
