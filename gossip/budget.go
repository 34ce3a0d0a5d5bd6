package gossip

import (
	"time"

	"github.com/dunlin/dunlin/lww"
)

// What may be stored. Entities that were despawned lately still count.
const (
	// MaxEntities and MaxStored bound what one author has added to the world, and is still there.
	MaxEntities = 100_000
	MaxStored   = 24 << 20
	// MaxWorldEntities and MaxWorld bound the same for a whole room.
	MaxWorldEntities = 400_000
	MaxWorld         = 128 << 20

	// budgetPeriod is how often the room's free space is shared out afresh. It is
	// long enough for the others to have heard what a member did with its last share.
	budgetPeriod = 2 * time.Second
	// Few members fill their shares at once, so each gets this many even ones. If all
	// do, the world is still within what can be joined, saved and loaded.
	overbooking = 3
)

var (
	authorLimit = lww.Usage{Entities: MaxEntities, Bytes: MaxStored}
	roomLimit   = lww.Usage{Entities: MaxWorldEntities, Bytes: MaxWorld}
	// tolerated is where others call it an offence.
	tolerated = authorLimit.Times(2)
)

// budget is this peer's share of the room's free space. Members write without asking
// each other, so none may count on more than its share until it has heard from the rest.
type budget struct {
	// ceiling is what this peer's usage may reach until renewAt.
	ceiling lww.Usage
	renewAt time.Duration
}

// renew takes a new share if one is due.
func (b *budget) renew(now time.Duration, own, total lww.Usage, members int) {
	if now >= b.renewAt {
		free := roomLimit.Minus(total).Times(overbooking)
		b.ceiling = own.Plus(lww.Usage{Entities: free.Entities / members, Bytes: free.Bytes / members})
		b.renewAt = now + budgetPeriod
	}
}

// spare returns what may be added now.
func (b *budget) spare(own, total lww.Usage) lww.Usage {
	return b.ceiling.Least(authorLimit).Minus(own).Least(roomLimit.Minus(total)).Most(lww.Usage{})
}
