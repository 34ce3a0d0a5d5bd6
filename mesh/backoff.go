package mesh

import (
	"math/rand/v2"
	"time"
)

// backoff spaces out attempts that keep failing.
type backoff struct {
	failures int
	retryAt  time.Duration
}

func (b *backoff) ready(now time.Duration) bool { return b.failures == 0 || now >= b.retryAt }

// fail doubles the wait from first up to most, with jitter so that peers do not retry in step.
func (b *backoff) fail(now time.Duration, random *rand.Rand, first, most time.Duration) {
	wait := min(first<<min(b.failures, 16), most)
	b.failures++
	b.retryAt = now + wait/2 + time.Duration(random.Int64N(int64(wait/2)+1))
}
