package gossip

import "time"

const (
	minPatience = 200 * time.Millisecond
	maxPatience = 4 * time.Second
)

// patience is how long a gap is left before it is asked for, since the tree's own copy is usually on its
// way. A queue several hops upstream shows in no round trip, but it does show as a copy that comes twice.
type patience struct {
	extra    time.Duration
	raisedAt time.Duration
}

// at returns the patience at a time. What duplicates have added wears off by a twentieth of a second each second.
func (p *patience) at(now time.Duration) time.Duration {
	return minPatience + max(p.extra-(now-p.raisedAt)/20, 0)
}

// tooEager records that something which was asked for came twice. One ask can bring many such, so they count once.
func (p *patience) tooEager(now time.Duration) {
	if current := p.at(now); p.extra == 0 || now-p.raisedAt >= current {
		p.extra = min(current*3/2, maxPatience) - minPatience
		p.raisedAt = now
	}
}

// backoff spaces out attempts that keep being needed.
type backoff struct {
	wait, retryAt time.Duration
}

func (b *backoff) ready(now time.Duration) bool { return b.wait == 0 || now >= b.retryAt }

// tried doubles the wait, from least up to most. After a long quiet it starts again.
func (b *backoff) tried(now, least, most time.Duration) {
	if now-b.retryAt > most {
		b.wait = 0
	}
	b.wait = min(max(2*b.wait, least), most)
	b.retryAt = now + b.wait
}
