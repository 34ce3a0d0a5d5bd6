package gossip

import "time"

// How fast one author may commit. Others allow twice as much before they call it
// an offence, since they see it late and unevenly.
const (
	// MaxTransaction bounds one transaction, encoded.
	MaxTransaction = 4 << 20

	transactionRate = 500
	byteRate        = 2 << 20
	// quotaSpan is how many seconds' worth may be spent at once.
	quotaSpan = 10 * time.Second
	// An author this far into its quota is not heard. That is well past the
	// offence, so its neighbours relay enough for the host to see one too.
	deafSpan = 3 * quotaSpan
	// An author this far into its quota is relayed behind everyone else.
	greedySpan = 500 * time.Millisecond
)

// quota is two leaky buckets, each kept as the time at which it will be empty.
type quota struct{ transactions, bytes time.Duration }

// debt returns how long the buckets would take to empty.
func (q quota) debt(now time.Duration) time.Duration { return max(q.transactions, q.bytes, now) - now }

func (q *quota) spend(now time.Duration, bytes int) {
	q.transactions = max(q.transactions, now) + time.Second/transactionRate
	q.bytes = max(q.bytes, now) + time.Duration(bytes)*time.Second/byteRate
}
