package delivery

import "time"

// resendAllowance is how many times over a leaving peer may send its backlog, as repairs and new links repeat it.
const resendAllowance = 4

// Drain tells a leaving peer whether what it has sent is still getting through.
type Drain struct {
	acknowledged uint64
	backlog      int
	// credit is how many more bytes count as progress. Without a bound, traffic that the peer relays would keep it for ever.
	credit     int
	progressAt time.Duration
}

// NewDrain starts from how much of this peer's log a neighbour has, and how many bytes its links have yet to deliver.
func NewDrain(now time.Duration, acknowledged uint64, backlog int) *Drain {
	return &Drain{acknowledged, backlog, resendAllowance * backlog, now}
}

// Stuck takes the same two figures again, and returns how long it is since either improved.
func (d *Drain) Stuck(now time.Duration, acknowledged uint64, backlog int) time.Duration {
	if acknowledged > d.acknowledged {
		d.progressAt = now
		d.credit = max(d.credit, backlog)
	}
	if backlog < d.backlog && d.credit > 0 {
		d.progressAt = now
		d.credit -= d.backlog - backlog
	}
	d.acknowledged, d.backlog = acknowledged, backlog
	return now - d.progressAt
}
