package delivery

import "time"

// Drain tells a leaving peer whether what it has sent is still getting through.
type Drain struct {
	acknowledged uint64
	// backlog is the lowest since acknowledged last grew. Relayed traffic makes the
	// backlog rise and fall for ever, so only a new low counts.
	backlog    int
	progressAt time.Duration
}

// NewDrain starts from how much of this peer's log a neighbour has, and how many bytes its links have yet to deliver.
func NewDrain(now time.Duration, acknowledged uint64, backlog int) *Drain {
	return &Drain{acknowledged, backlog, now}
}

// Stuck takes the same two figures again, and returns how long it is since either improved.
func (d *Drain) Stuck(now time.Duration, acknowledged uint64, backlog int) time.Duration {
	if acknowledged > d.acknowledged || backlog < d.backlog {
		*d = Drain{max(acknowledged, d.acknowledged), backlog, now}
	}
	return now - d.progressAt
}
