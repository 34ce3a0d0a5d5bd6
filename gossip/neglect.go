package gossip

import (
	"time"
)

// A neighbour is shunned once this many transactions running, which it should
// have relayed, have come some other way. They must span more than a crash upstream would.
const (
	neglectCount = 4
	neglectSpan  = 1500 * time.Millisecond
)

// neglect is a neighbour's run of failures to relay. Repair fills in for it, but
// only for transactions and late, so streams and mail need routes that avoid it.
type neglect struct {
	count int
	since time.Duration
}

// note records whether the neighbour relayed a transaction, and reports whether it should be shunned.
func (n *neglect) note(now time.Duration, relayed bool) bool {
	if relayed {
		*n = neglect{}
		return false
	}
	if n.count == 0 {
		n.since = now
	}
	n.count++
	return n.count >= neglectCount && now-n.since >= neglectSpan
}
