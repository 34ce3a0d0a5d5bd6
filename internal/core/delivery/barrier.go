package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

// pastPatience is how long a message waits for a transaction. A large one can take most of that on a slow link.
const pastPatience = 2 * time.Minute

// verdict is whether a message may be shown.
type verdict uint8

const (
	ready verdict = iota
	waiting
	// lost means that something that must come first never will.
	lost
)

// barrier holds back the messages on one path. A past names only what is new,
// so what one message waits for, all the later ones wait for too.
type barrier struct {
	// needs is in order of place.
	needs []need
	// last is the highest place so far.
	last uint64
	// The messages from lostFrom to lostTo waited for something that was given up at lostAt.
	lostFrom, lostTo uint64
	lostAt           time.Duration
}

// need is a transaction that the messages from a place on wait for.
type need struct {
	place uint64
	stamp lww.Stamp
	since time.Duration
}

func (b *barrier) add(now time.Duration, place uint64, stamp lww.Stamp) {
	b.reach(place)
	n := need{place, stamp, now}
	if len(b.needs) >= maxStamps {
		b.giveUp(now, n)
		return
	}
	i, _ := slices.BinarySearchFunc(b.needs, place+1, func(n need, place uint64) int { return cmp.Compare(n.place, place) })
	b.needs = slices.Insert(b.needs, i, n)
}

// reach notes that a message has come.
func (b *barrier) reach(place uint64) { b.last = max(b.last, place) }

// giveUp loses the messages that wait for n now. Later ones go on, or one transaction could silence a sender for good.
func (b *barrier) giveUp(now time.Duration, n need) {
	if b.lostTo == 0 || n.place < b.lostFrom {
		b.lostFrom = n.place
	}
	b.lostTo, b.lostAt = b.last, now
}

// review drops the needs that are met or too old, and reports whether the barrier has no more use.
func (b *barrier) review(now time.Duration, has func(lww.Stamp) bool) (spent bool) {
	b.needs = slices.DeleteFunc(b.needs, func(n need) bool {
		if has(n.stamp) {
			return true
		}
		old := now-n.since > pastPatience
		if old {
			b.giveUp(now, n)
		}
		return old
	})
	return len(b.needs) == 0 && (b.lostTo == 0 || now-b.lostAt > pastPatience)
}

// check judges the message at a place. A nil barrier holds nothing back.
func (b *barrier) check(place uint64) verdict {
	switch {
	case b == nil:
		return ready
	case b.lostTo != 0 && b.lostFrom <= place && place <= b.lostTo:
		return lost
	case len(b.needs) > 0 && b.needs[0].place <= place:
		return waiting
	}
	return ready
}
