package link

import "time"

const (
	maxRate = 64 << 20
	// burst is how far ahead of its rate a budget may spend.
	burst = 40 * time.Millisecond
	// maxDebt bounds how long urgent packets, which wait for no budget, can hold up the others.
	maxDebt = 400 * time.Millisecond
)

// floors are the least that congestion can cut a rate to, in bytes a second.
// The higher one holds while the evidence may mislead: a radio loses packets however
// few are sent, and a delay that has risen once may be a longer path.
type floors struct{ sure, unsure int }

// congestion is what a review found on a path.
type congestion struct {
	// queue is how long packets wait at the bottleneck, or zero if that is within the path's jitter.
	queue time.Duration
	// filling means that the queue has gone on growing, or overflows.
	filling bool
	lossy   bool
}

func (c congestion) found() bool { return c.queue > 0 || c.lossy }

// budget paces bytes, and finds the rate that a bottleneck can carry.
//
// It starts at its ceiling. While a queue stands, the bottleneck is busy, so the
// rate at which bytes are acknowledged is its capacity. The budget drops below
// that until the queue has drained, returns to just under it, and then probes
// upwards, faster the longer it meets no queue.
type budget struct {
	rate, ceiling int
	floors        floors
	readyAt       time.Duration

	// spent and acked count the bytes since reviewedAt.
	spent, acked int
	reviewedAt   time.Duration
	// delivered has the acknowledged rate of the last reviews, newest first.
	delivered [4]int
	// resume is the rate to return to once the queue has drained, and uncut the
	// rate from before the present run of cuts. Both are zero soon after such a run.
	resume, uncut int
	// found is the capacity when there last was a queue, or zero.
	found int
	// filled is set once a queue has been seen to fill. From then on a delay is more likely that queue than a longer path.
	filled bool
	// calm counts the reviews since the last cut.
	calm int
}

// newBudget returns a budget of at most ceiling bytes a second. Zero means that no ceiling is known.
func newBudget(now time.Duration, ceiling int, f floors) budget {
	if ceiling <= 0 {
		ceiling = maxRate
	}
	return budget{rate: ceiling, ceiling: ceiling, floors: f, readyAt: now - burst, reviewedAt: now}
}

func (b *budget) spend(now time.Duration, bytes int) {
	b.spent += bytes
	cost := time.Duration(bytes) * time.Second / time.Duration(b.rate)
	b.readyAt = min(max(b.readyAt, now-burst)+cost, now+maxDebt)
}

// review moves the rate.
func (b *budget) review(now time.Duration, c congestion) {
	elapsed := now - b.reviewedAt
	if elapsed <= 0 {
		return
	}
	perSecond := func(bytes int) int { return int(time.Duration(bytes) * time.Second / elapsed) }
	used := perSecond(b.spent)
	copy(b.delivered[1:], b.delivered[:])
	b.delivered[0] = perSecond(b.acked)
	b.spent, b.acked, b.reviewedAt = 0, 0, now

	switch {
	case c.queue > 0 && !c.filling && !b.filled && b.resume > 0:
		// The last cut is enough to drain a queue, and more would only hurt if this is a longer path.
	case c.queue > 0:
		capacity := b.capacity()
		floor := min(b.floors.unsure, b.rate)
		if c.filling {
			b.filled = true
		}
		if b.filled {
			floor = b.floors.sure
		}
		b.cut(capacity*(900-int(min(c.queue, time.Second).Milliseconds())*2/5)/1000, floor)
		b.resume, b.found = capacity*9/10, capacity
	case c.lossy:
		b.cut(min(b.rate, used)*4/5, min(b.floors.unsure, b.rate))
	default:
		b.grow(used)
	}
}

// capacity estimates the bottleneck's rate. Acknowledgements come in clumps, so
// one review is too short a time; and the longer mean may include an idle spell.
func (b *budget) capacity() int {
	d := b.delivered
	return max((d[0]+d[1])/2, (d[0]+d[1]+d[2]+d[3])/4)
}

func (b *budget) cut(rate, floor int) {
	b.uncut = max(b.uncut, b.rate)
	b.rate = min(max(rate, floor), b.ceiling)
	b.calm = 0
}

func (b *budget) grow(used int) {
	b.calm++
	gain := min(b.calm, 32)
	if used < b.rate/3 {
		// A rate that is not being used is not being tested either.
		gain = min(gain, 2)
	}
	b.rate = min(max(b.rate+b.rate/128*gain, b.resume), b.ceiling)
	b.resume = 0
	if b.calm > steadyCuts {
		b.uncut = 0
	}
}

// restore takes back the present run of cuts, which have proved needless.
func (b *budget) restore() { b.rate = max(b.rate, b.uncut) }
