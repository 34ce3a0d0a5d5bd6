package clock

import (
	"slices"
	"time"
)

// Votes are local, so two groups that tell different times can each keep a majority among
// their own neighbours for ever. A peer on the border then asks the host, from end to end.
const (
	// disputeAfter outlasts all that a vote takes.
	disputeAfter = waitToRetreat + time.Second
	// askEvery is how often the host is asked while a dispute lasts, and rulingLife how long its answer binds.
	askEvery   = time.Second
	rulingLife = 2 * disputeAfter
)

// ruling is the range of corrections that the host's last answer allows.
type ruling struct {
	disputed, asked, given since
	least, most            time.Duration
}

func (r *ruling) forbids(now, correction time.Duration) bool {
	return r.given.within(now, rulingLife) && (correction < r.least || correction > r.most)
}

// Appeal reports whether to ask the host for its time now, because a neighbour has long told another.
func (s *Sync) Appeal(now time.Duration) bool {
	s.advance(now)
	r := &s.poll.ruling
	differs := func(n *neighbour) bool { return s.believes(n) && (n.correction-s.goal).Abs() > anchorReach }
	if !s.ready || s.mode != averaging || !slices.ContainsFunc(s.neighbours, differs) {
		r.disputed = since{}
		return false
	}
	if r.disputed.hold(s.raw) < disputeAfter || r.asked.within(s.raw, askEvery) {
		return false
	}
	r.asked = since{at: s.raw, on: true}
	return true
}

// Aim returns the room time that the clock is heading for, which is the host's answer to an appeal.
func (s *Sync) Aim(now time.Duration) time.Duration {
	s.advance(now)
	return s.raw + s.goal
}

// Rule takes the host's answer to an appeal that was made at askedAt. Neighbours that contradict it lose their votes.
func (s *Sync) Rule(now, askedAt, hostTime time.Duration) {
	s.advance(now)
	r, roundTrip := &s.poll.ruling, now-askedAt
	if !r.disputed.on || roundTrip < 0 || roundTrip > maxRoundTrip {
		return
	}
	least := hostTime - s.raw
	r.least, r.most, r.given = least-agreement, least+roundTrip+agreement, since{at: s.raw, on: true}
	if r.forbids(s.raw, s.goal) {
		s.aim(least + roundTrip/2)
	}
}
