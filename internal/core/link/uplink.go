package link

import (
	"cmp"
	"slices"
	"time"
)

// ReviewInterval is how often [Uplink.Review] should be called.
const ReviewInterval = 250 * time.Millisecond

// On a thin uplink, the headers of packets that are not full get about one byte in headerShare, though none waits over maxSpacing.
const (
	headerShare = 12
	maxSpacing  = 100 * time.Millisecond
)

var (
	uplinkFloors = floors{sure: 12_000, unsure: 30_000}
	linkFloors   = floors{sure: 4_000, unsure: 16_000}
)

// Uplink is the budget that a peer's links share. It tells a queue at the
// peer's own connection, which slows them all, from one on a single path.
type Uplink struct {
	budget budget
	trial  trial
	// queuedAt is since when the uplink has had a queue, if queued.
	queued   bool
	queuedAt time.Duration
	// Until heldUntil a steady delay is no sign of a longer path: the queue has lately
	// grown, or has been fed by bytes that were charged, which no cut slows.
	heldUntil time.Duration
	charged   bool
	// spacing is the least time between one link's packets, unless they are well filled or urgent.
	spacing time.Duration
	queues  []time.Duration // scratch
}

// NewUplink returns an uplink of at most ceiling bytes a second. Zero means that none is known.
func NewUplink(now time.Duration, ceiling int) *Uplink {
	return &Uplink{budget: newBudget(now, ceiling, uplinkFloors)}
}

// Rate returns the bytes a second that may be sent now.
func (u *Uplink) Rate() int { return u.budget.rate }

// Capacity returns the bytes a second that the uplink was last seen to carry. Unlike
// [Uplink.Rate], it does not climb while the uplink is idle.
func (u *Uplink) Capacity() int {
	return min(max(cmp.Or(u.budget.found, u.Rate()), uplinkFloors.unsure), u.budget.ceiling)
}

// Charge counts bytes that leave by the uplink outside any link, as a handshake's do.
func (u *Uplink) Charge(now time.Duration, bytes int) {
	u.budget.spend(now, bytes)
	u.budget.acked += bytes
	u.charged = true
}

// Economise has these links send fewer and fuller packets, as a thin uplink needs. With none, they stop.
func (u *Uplink) Economise(links []*Conn) {
	headers := 0
	for _, c := range links {
		headers += headerSize + c.overhead
	}
	u.spacing = min(time.Duration(headerShare*headers)*time.Second/time.Duration(u.Capacity()), maxSpacing)
}

// Review moves the budgets of the uplink and of its links, by what their acknowledgements have shown.
func (u *Uplink) Review(now time.Duration, links []*Conn) {
	voters, congested, growing, rerouted := 0, 0, 0, false
	u.queues = u.queues[:0]
	for _, c := range links {
		c.path.review(now)
		rerouted = rerouted || c.path.rerouted
		switch {
		case c.path.congestion.found():
			voters++
			congested++
			if c.path.congestion.filling {
				growing++
			}
			u.queues = append(u.queues, c.path.congestion.queue)
		case c.path.fresh(now) && (!u.queued || c.openedAt < u.queuedAt-ReviewInterval):
			// A link that opened behind the queue takes it for the path's own length, so it has no vote.
			voters++
		}
	}
	filling := growing > 0 && 2*growing >= congested
	if filling || u.charged {
		u.heldUntil = now + steadyCuts*ReviewInterval
	}
	u.charged = false
	rerouted = rerouted && now >= u.heldUntil
	// Queues on most links at once are one queue, at the uplink. But that one
	// would have drained on a link that has proved to be only longer.
	shared := congested*2 > voters && !rerouted
	for _, c := range links {
		own := c.path.congestion
		if shared {
			c.budget.restore() // It was only the first to see the uplink's queue.
			own = congestion{}
		}
		// Idle links have too few samples to find a longer path for themselves.
		if rerouted && c.path.rebase(now) {
			c.budget.restore()
			own = congestion{}
		}
		c.budget.review(now, own)
	}

	var found congestion
	if shared {
		slices.Sort(u.queues)
		found.queue = u.queues[(len(u.queues)-1)/2]
		found.filling, found.lossy = filling, found.queue == 0
	}
	if shared && !u.queued {
		u.queuedAt = now
	}
	u.queued = shared
	if rerouted {
		u.budget.restore()
	}
	u.budget.review(now, found)
}
