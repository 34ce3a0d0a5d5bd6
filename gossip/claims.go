package gossip

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// maxClaims bounds the gaps remembered for one peer.
	maxClaims = 2048
	// A claim that this many asks have not met calls for a snapshot.
	maxAsks = 6
)

// claim is a peer's word that it has more of a log than this one.
type claim struct {
	by  mesh.ID
	has lww.Stamp
	// since is when the gap was seen, or when it was last asked for.
	since time.Duration
	// first is what the last ask began with, and asks counts those that have.
	first uint64
	asks  int
}

// stuck reports whether the transactions themselves are not going to come from this peer.
func (c *claim) stuck() bool { return c.asks >= maxAsks }

// asked counts an ask. One that begins further on than the last starts the count again.
func (c *claim) asked(now time.Duration, first uint64) {
	if c.first != first {
		c.first, c.asks = first, 0
	}
	c.since = now
	c.asks = min(c.asks+1, maxAsks)
}

// claims has the gaps that others have shown in this peer's logs.
type claims struct {
	list []claim
}

// add notes a claim, or raises an earlier one. applied says what is here already.
func (cs *claims) add(now time.Duration, by mesh.ID, has lww.Stamp, applied func(lww.Stamp) bool) {
	theirs := 0
	for i := range cs.list {
		c := &cs.list[i]
		if c.by != by {
			continue
		}
		theirs++
		if c.has.Author == has.Author {
			if applied(c.has) {
				c.since, c.asks = now, 0
			}
			c.has.Seq = max(c.has.Seq, has.Seq)
			return
		}
	}
	if theirs < maxClaims && len(cs.list) < 8*maxClaims {
		cs.list = append(cs.list, claim{by: by, has: has, since: now})
	}
}

// refused records that a peer no longer keeps what it was asked for.
func (cs *claims) refused(by, author mesh.ID) {
	for i := range cs.list {
		if c := &cs.list[i]; c.by == by && c.has.Author == author && c.asks > 0 {
			c.asks = maxAsks
		}
	}
}

func (cs *claims) drop(unwanted func(claim) bool) { cs.list = slices.DeleteFunc(cs.list, unwanted) }
