package gossip

import (
	"time"

	"github.com/dunlin/dunlin/lww"
)

// Progress is how far the download of the world has come. It is zero if none is under way.
type Progress struct {
	// Done and Total are in bytes as they travel. Total is zero until the sender has said.
	Done, Total int
	// At is when the download last moved.
	At time.Duration
}

// Progress reports on the download of the world.
func (g *Gossip) Progress() Progress { return Progress{Done: g.sync.received, At: g.sync.progressAt} }

// What a whole room may store.
const (
	MaxWorld         = 128 << 20
	MaxWorldEntities = 400_000
)

// Spare returns how much more this peer may add to the world for now.
func (g *Gossip) Spare() lww.Usage {
	used := g.store.Usage(g.own.author)
	return lww.Usage{Entities: MaxEntities - used.Entities, Bytes: MaxStored - used.Bytes}
}
