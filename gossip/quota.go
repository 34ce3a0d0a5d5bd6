package gossip

import (
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// What one author may commit. Others allow twice as much before they call it
// an offence, since they see it late and unevenly.
const (
	// MaxTransaction bounds one transaction, encoded.
	MaxTransaction = 4 << 20
	// MaxEntities bounds one author's entities, those despawned lately included.
	MaxEntities = 100_000
	// MaxStored bounds the bytes that one author has added to the world, and that are still there.
	MaxStored = 24 << 20

	transactionRate = 500
	byteRate        = 2 << 20
	// quotaSpan is how many seconds' worth may be spent at once.
	quotaSpan = 10 * time.Second
	// An author this far into its quota is not heard. That is well past the
	// offence, so its neighbours relay enough for the host to see one too.
	deafSpan = 3 * quotaSpan
	// An author this far into its quota is relayed behind everyone else.
	greedySpan = 500 * time.Millisecond

	// A store of this size takes nothing more that no member can be charged for.
	// It is well past what a snapshot can carry.
	maxWorld = 4 * MaxSnapshot
)

// quota is two leaky buckets, each kept as the time at which it will be empty.
type quota struct{ transactions, bytes time.Duration }

// debt returns how long the buckets would take to empty.
func (q quota) debt(now time.Duration) time.Duration { return max(q.transactions, q.bytes, now) - now }

func (q *quota) spend(now time.Duration, bytes int) {
	q.transactions = max(q.transactions, now) + time.Second/transactionRate
	q.bytes = max(q.bytes, now) + time.Duration(bytes)*time.Second/byteRate
}

func (g *Gossip) crowded() bool { return g.store.Size() > maxWorld }

// stranger reports whether an author has no seat. It may be from a room that has just
// met this one. But keys are free, and it cannot be banned, so all strangers share one quota.
func (g *Gossip) stranger(author mesh.ID) bool {
	c := g.mesh.Charter()
	return c != nil && c.Seat(author) == nil
}

// Busy reports whether this peer has used up its quota for now. What the
// protocol itself must commit is still allowed, so only a game need hold back.
func (g *Gossip) Busy(now time.Duration) bool { return g.own.quota.debt(now) > quotaSpan }
