package gossip

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
)

const (
	// A bucket is listed once it has differed this many times running, and at most maxListed at once.
	suspectAfter = 2
	maxListed    = 2
	maxSuspects  = 4096
	// A suspect is forgotten if it is not seen again within this time.
	suspectFor = 10 * time.Second
)

// suspicion tells a lasting difference from a passing one. Stores are never still, so one difference
// between two digests means nothing. A bucket that differs time after time is listed entity by entity.
type suspicion struct {
	// streak counts how many digests running each bucket has differed from.
	streak   [buckets]int
	suspects map[lww.ID]suspect
}

// difference is two copies of one entity.
type difference struct{ mine, theirs summary }

type suspect struct {
	difference
	since time.Duration
}

// compare returns the buckets that are worth listing.
func (s *suspicion) compare(mine, theirs digest) (mask uint32) {
	for i := range mine {
		s.streak[i]++
		if mine[i] == theirs[i] {
			s.streak[i] = 0
		}
	}
	for range maxListed {
		if worst := slices.Index(s.streak[:], slices.Max(s.streak[:])); s.streak[worst] > suspectAfter {
			mask |= 1 << worst
			s.streak[worst] = suspectAfter - 1 // If it differs still, its turn comes again soon.
		}
	}
	return mask
}

// wrong reports whether one of two copies is wrong: they have the same writes
// and different values, or the same difference was there on an earlier list.
func (s *suspicion) wrong(now time.Duration, id lww.ID, d difference) bool {
	old, seen := s.suspects[id]
	same := seen && (d == old.difference || d.mine.missing() && old.mine.missing() || d.theirs.missing() && old.theirs.missing())
	switch {
	case d.mine == d.theirs:
		delete(s.suspects, id)
	case d.mine.writes == d.theirs.writes, same && now-old.since >= auditInterval:
		delete(s.suspects, id)
		return true
	case !same && len(s.suspects) < maxSuspects:
		if s.suspects == nil {
			s.suspects = map[lww.ID]suspect{}
		}
		s.suspects[id] = suspect{d, now}
	}
	return false
}

func (s *suspicion) expire(now time.Duration) {
	maps.DeleteFunc(s.suspects, func(_ lww.ID, old suspect) bool { return now-old.since > suspectFor })
}
