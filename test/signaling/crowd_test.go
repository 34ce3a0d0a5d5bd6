package signaling

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dunlin/dunlin/peer"
)

// crowd is some peers that run their frames together.
type crowd struct {
	t     *testing.T
	peers []*peer.Peer
	// frame, if set, follows each peer's Update.
	frame func(*peer.Peer)
}

func (c *crowd) connect(url string, config peer.Config) *peer.Peer {
	config.Name, config.Loopback, config.JoinTimeout = fmt.Sprint("player", len(c.peers)), true, patience
	p, err := peer.Connect(url, config)
	if err != nil {
		c.t.Fatal(err)
	}
	if len(c.peers) == 0 {
		c.t.Cleanup(c.leave)
	}
	c.peers = append(c.peers, p)
	return p
}

// leave closes the peers all at once, since each waits for its goodbye to arrive.
func (c *crowd) leave() {
	var all sync.WaitGroup
	for _, p := range c.peers {
		all.Go(func() { _ = p.Close() })
	}
	all.Wait()
}

// patience is only ever spent by a failing test.
const patience = 2 * time.Minute

func (c *crowd) until(what string, holds func(*peer.Peer) bool) {
	c.t.Helper()
	c.t.Log("waiting until", what)
	fails := func(p *peer.Peer) bool { return !holds(p) }
	for deadline := time.Now().Add(patience); slices.ContainsFunc(c.peers, fails); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p := c.peers[slices.IndexFunc(c.peers, fails)]
			c.t.Fatalf("gave up waiting until %s: one is %v (%v) with %s", what, p.State(), p.Err(), names(p))
		}
		for _, p := range c.peers {
			p.Update()
			if c.frame != nil {
				c.frame(p)
			}
		}
	}
}

func names(p *peer.Peer) string {
	var names []string
	for _, m := range p.Members() {
		names = append(names, m.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}
