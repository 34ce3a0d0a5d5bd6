package node

import (
	"iter"
	"time"

	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Stats has the counters of each layer.
type Stats struct {
	Mesh     mesh.Stats
	Gossip   gossip.Stats
	Streams  stream.Stats
	Download gossip.Progress
	// Confirming counts this peer's confirmed transactions that have no outcome yet.
	Confirming int
}

// Counters returns the counters.
func (n *Node) Counters() Stats {
	return Stats{
		Mesh: n.Mesh.Stats(), Gossip: n.Gossip.Stats(), Streams: n.Streams.Stats(),
		Download: n.Gossip.Progress(), Confirming: n.confirmed.Pending(),
	}
}

// RoundTrip returns the round trip to a member over the route in use, or zero if there is none.
func (n *Node) RoundTrip(to mesh.ID) time.Duration { return n.Mesh.RoundTrip(to) }

// Edges yields the whole room's backbone links.
func (n *Node) Edges() iter.Seq[mesh.Edge] { return n.Mesh.Edges() }

// Domain returns the domain of the other end of a link, by the newest charter.
func (n *Node) Domain(id mesh.ID) lww.Domain { return Shown(n.Mesh.Charter(), id) }
