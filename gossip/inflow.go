package gossip

import (
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
)

// A message counts as large once this much of it has come.
const largeInflow = 2 * link.MTU

// inflow follows a large message as it comes in from a neighbour.
type inflow struct {
	bytes int
	// movedAt is when more of one last came, if any has.
	moved   bool
	movedAt time.Duration
}

// note takes in the bytes of the neighbour's unfinished messages.
func (i *inflow) note(now time.Duration, bytes int) {
	if bytes >= largeInflow && bytes != i.bytes {
		i.moved, i.movedAt = true, now
	}
	i.bytes = bytes
}

func (i *inflow) movedSince(at time.Duration) bool { return i.moved && i.movedAt >= at }
