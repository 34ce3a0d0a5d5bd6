package link

import "time"

const (
	// ReviewInterval is how often a budget should be reviewed.
	ReviewInterval = 250 * time.Millisecond

	minLinkRate = 16_000
	maxRate     = 64 << 20
	// burst is how far ahead of its rate a budget may spend.
	burst = 40 * time.Millisecond
)

// Budget paces bytes. It starts at its ceiling, falls below what was actually
// sent when the path is congested, and climbs back while it is not.
type Budget struct {
	rate, floor, ceiling int
	readyAt              time.Duration

	spent      int
	reviewedAt time.Duration
	// uncut is the rate from before the present run of cuts, or zero.
	uncut int
}

// NewBudget returns a budget between floor and ceiling bytes a second. A
// ceiling of zero means that none is known.
func NewBudget(now time.Duration, ceiling, floor int) Budget {
	if ceiling <= 0 {
		ceiling = maxRate
	}
	return Budget{rate: ceiling, floor: min(floor, ceiling), ceiling: ceiling, readyAt: now - burst, reviewedAt: now}
}

// Rate returns the bytes a second that may be sent now.
func (b *Budget) Rate() int { return b.rate }

func (b *Budget) spend(now time.Duration, bytes int) {
	b.spent += bytes
	// Urgent packets are sent regardless, so bound the debt that they run up.
	b.readyAt = min(max(b.readyAt, now-burst)+time.Duration(bytes)*time.Second/time.Duration(b.rate), now+ReviewInterval)
}

// Review moves the rate.
func (b *Budget) Review(now time.Duration, congested bool) {
	elapsed := now - b.reviewedAt
	if elapsed <= 0 {
		return
	}
	used := int(time.Duration(b.spent) * time.Second / elapsed)
	b.spent, b.reviewedAt = 0, now
	if congested {
		b.uncut, b.rate = max(b.uncut, b.rate), max(min(b.rate, used)*4/5, b.floor)
	} else {
		b.uncut, b.rate = 0, min(b.rate+b.rate/8, b.ceiling)
	}
}

// Restore takes back the present run of cuts, which have proved needless.
func (b *Budget) Restore() { b.rate = max(b.rate, b.uncut) }
