package gossip

import (
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// A neighbour is shunned once this many transactions running, which it should
// have relayed, have come some other way. They must span more than a crash upstream would.
const (
	neglectCount = 4
	neglectSpan  = 1500 * time.Millisecond
)

// neglect is a neighbour's run of failures to relay. Repair fills in for it, but
// only for transactions and late, so streams and mail need routes that avoid it.
type neglect struct {
	count int
	since time.Duration
}

// noteRelay judges the neighbour that should have brought a new transaction, which came via another or itself.
func (g *Gossip) noteRelay(now time.Duration, author, via mesh.ID) {
	n := g.neighbour(g.mesh.Upstream(author))
	switch {
	case n == nil || n.id == author:
	case n.id == via:
		n.neglect = neglect{}
	case n.neglect.count == 0:
		n.neglect = neglect{count: 1, since: now}
	default:
		if n.neglect.count++; n.neglect.count >= neglectCount && now-n.neglect.since >= neglectSpan {
			g.mesh.Shun(now, n.id)
		}
	}
}
