package clock

import (
	"slices"
	"time"
)

const (
	// agreement is how close two clocks must be to count as telling one time.
	agreement = 25 * time.Millisecond

	// A newcomer waits this long for a link that is still being measured, and
	// this long for a third opinion when two disagree.
	waitForLink     = 150 * time.Millisecond
	waitForTiebreak = time.Second
	// probation is how long after adopting a newcomer may adopt again, should
	// its first neighbours turn out to have been wrong.
	probation = 5 * time.Second
	// stepBackAbove is how wrong they must have been; less is slewed away.
	stepBackAbove = 500 * time.Millisecond

	// How long the majority must stay far off before the clock joins it. Those
	// who are behind move first, because they can do so by a step.
	waitToAdvance = 300 * time.Millisecond
	waitToRetreat = 3 * time.Second

	// anchorReach bounds what two neighbours can do against the rest.
	anchorReach = 250 * time.Millisecond

	// reach is how far from the median a vote can pull.
	reach = 4 * time.Millisecond
	// Whatever bias all samples share is an error that never goes away, and
	// turns into a rate: 1 ms at a time constant of 8 s is 125 ppm. So only
	// the part of an error above knee is corrected quickly.
	knee         = 1500 * time.Microsecond
	slowResponse = 8 * time.Second
	fastResponse = 500 * time.Millisecond
)

// poll is the state of the vote among neighbours.
type poll struct {
	votes []time.Duration // scratch

	heldAt    time.Duration // when the last vote was taken
	waiting   since         // a newcomer has had a time on offer
	adopted   since
	outvoted  since
	allowance allowance
	ruling    ruling
}

// since remembers when a condition began to hold.
type since struct {
	at time.Duration
	on bool
}

// hold notes that the condition holds at now, and returns for how long it has.
func (s *since) hold(now time.Duration) time.Duration {
	if !s.on {
		*s = since{at: now, on: true}
	}
	return now - s.at
}

func (s *since) within(now, span time.Duration) bool { return s.on && now-s.at < span }

// gather returns the corrections that the believed neighbours stand for, and
// the number of links that may yet have a say.
func (s *Sync) gather() (votes []time.Duration, pending int) {
	votes = s.poll.votes[:0]
	for _, n := range s.neighbours {
		switch {
		case s.believes(n) && s.poll.ruling.forbids(s.raw, n.correction):
		case s.believes(n) && (!s.ready || !n.queued(s.raw, s.goal)):
			votes = append(votes, n.correction)
		case !n.heard || n.speaksFor(s.raw, s.room):
			pending++
		}
	}
	s.poll.votes = votes
	return votes, pending
}

// adopt gives a newcomer the median of its neighbours' times. Of two medians it takes the
// anchor's, and failing that the earlier, since a clock that proves to be behind can step.
func (s *Sync) adopt() {
	votes, pending := s.gather()
	if len(votes) == 0 {
		return
	}
	slices.Sort(votes)
	median := votes[(len(votes)-1)/2]
	if anchor := s.find(s.anchor); anchor != nil && s.believes(anchor) && anchor.correction == votes[len(votes)/2] {
		median = anchor.correction
	}
	var sum, backers time.Duration
	for _, v := range votes {
		if (v - median).Abs() <= agreement {
			sum += v - median
			backers++
		}
	}
	waited := s.poll.waiting.hold(s.raw)
	if 2*int(backers) <= len(votes) && waited < waitForTiebreak ||
		2*int(backers) <= len(votes)+pending && waited < waitForLink {
		return
	}
	s.enter(median + sum/backers)
}

func (s *Sync) enter(correction time.Duration) {
	s.ready = true
	s.poll.adopted.hold(s.raw)
	s.poll.heldAt = s.raw
	s.step(correction)
}

func (s *Sync) follow(leader *neighbour) {
	if !s.ready {
		s.enter(leader.correction)
		return
	}
	if (leader.correction - s.goal).Abs() <= agreement {
		s.poll.adopted = since{} // It was not misled, so if the leader falls behind later, it waits as the rest do.
	}
	s.yield(leader.correction)
}

// yield takes a time that outranks ours.
func (s *Sync) yield(correction time.Duration) {
	if s.correction-correction > stepBackAbove && s.poll.adopted.within(s.raw, probation) {
		s.step(correction)
		return
	}
	s.aim(correction)
}

// average takes one vote among this clock and its neighbours.
func (s *Sync) average() {
	elapsed := min(s.raw-s.poll.heldAt, calmInterval)
	s.poll.heldAt = s.raw
	if s.leap(elapsed) {
		return
	}

	votes, pending := s.gather()
	// A link that is still being measured sides with us, so that whichever
	// neighbour is measured first does not decide alone.
	ours := 1 + pending
	if len(votes) >= 3 && s.poll.adopted.within(s.raw, probation) {
		ours-- // a newcomer's time is only an echo of its first neighbour's
	}
	for range ours {
		votes = append(votes, s.goal)
	}
	s.poll.votes = votes
	slices.Sort(votes)
	median := s.anchored(votes[len(votes)/2])

	if off := median - s.goal; off.Abs() > agreement {
		wait := waitToAdvance
		if off < 0 && !s.poll.adopted.within(s.raw, probation) {
			wait = waitToRetreat
		}
		if s.poll.outvoted.hold(s.raw) >= wait {
			s.poll.outvoted = since{}
			s.yield(median)
		}
		return
	}
	s.poll.outvoted = since{}

	off := median + trimmedMean(votes, median) - s.goal
	s.aim(s.goal + share(off, elapsed, slowResponse) + share(off-clamp(off, knee), elapsed, fastResponse))
}

// anchored returns the anchor's time in place of a median that is somewhat off,
// if a second neighbour tells the same. Peers that joined through one long queue
// all have the same error, and would otherwise outvote the room for ever.
func (s *Sync) anchored(median time.Duration) time.Duration {
	anchor := s.find(s.anchor)
	if anchor == nil || !s.believes(anchor) || anchor.queued(s.raw, s.goal) {
		return median
	}
	off := (anchor.correction - median).Abs()
	if off > agreement && off <= anchorReach && slices.ContainsFunc(s.neighbours, func(n *neighbour) bool {
		return n != anchor && s.believes(n) && (n.correction-anchor.correction).Abs() <= agreement
	}) {
		return anchor.correction
	}
	return median
}

// share returns d times part over whole.
func share(d, part, whole time.Duration) time.Duration {
	return time.Duration(int64(d) * int64(part) / int64(whole))
}

// trimmedMean returns the mean distance from median of the sorted votes. It
// leaves out the highest and the lowest where there are three neighbours or
// more, and any that tell another time altogether.
func trimmedMean(votes []time.Duration, median time.Duration) time.Duration {
	if len(votes) > 3 {
		votes = votes[1 : len(votes)-1]
	}
	var sum, count time.Duration
	for _, v := range votes {
		if (v - median).Abs() <= agreement {
			sum += clamp(v-median, reach)
			count++
		}
	}
	return sum / count
}
