package clock

import (
	"slices"
	"time"
)

const (
	// stepAbove is the largest lag that is slewed away rather than stepped over.
	stepAbove = 100 * time.Millisecond
	// A slewing clock gains or loses one part in slewShare. One that is far
	// ahead cannot step back, and loses one part in brakeShare.
	slewShare  = 20
	brakeShare = 2
	// concedeAbove is the largest lead that a peer which has lost its seat brakes away.
	concedeAbove = 3 * time.Second
	// maxDisorder is how far back a reading of the local clock may be and
	// still count as merely out of order.
	maxDisorder = time.Second
	// maxGap is the longest that the local clock is trusted to have run
	// unobserved. Too much time can never be given back, whereas too little is
	// made up by one step, so after a longer gap the neighbours decide.
	maxGap = 30 * time.Second
)

// Source names a link to a neighbour.
type Source uint32

type mode uint8

const (
	averaging mode = iota
	following
	leading
)

// Sync keeps one peer's room time. Every argument called now is the local
// monotonic clock. A Sync is not safe for concurrent use.
type Sync struct {
	// raw is the local clock plus skew, which absorbs its jumps.
	raw, skew time.Duration
	started   bool
	// Room time is raw+correction. The neighbours move goal, and correction
	// slews or steps after it.
	correction, goal time.Duration
	steps            int

	room           uint32
	ready          bool
	mode           mode
	leader, anchor Source

	neighbours []*neighbour
	poll       poll
}

// NewSync returns a clock that is in no room, and so not ready.
func NewSync() *Sync { return &Sync{} }

// Found starts a room's time at start. The clock is then ready.
func (s *Sync) Found(now time.Duration, room uint64, start time.Duration) {
	s.advance(now)
	s.Join(room)
	s.ready = true
	s.step(start - s.raw)
}

// Join makes the clock not ready until it has adopted the time of neighbours
// that are ready in room. Until then [Sync.Now] carries on as before.
func (s *Sync) Join(room uint64) {
	s.room, s.ready = roomTag(room), false
	s.poll = poll{}
}

// Concede steps back to the room's time, if braking would take long. A peer may do so only
// while it has no seat. It is that far ahead if the side that beat its own had slept.
func (s *Sync) Concede() {
	if s.correction-s.goal > concedeAbove {
		s.step(s.goal)
	}
}

// Ready reports whether the clock has its room's time.
func (s *Sync) Ready() bool { return s.ready }

// Now returns room time. It never goes down, except when the clock founds a
// room, adopts one's time after [Sync.Join], or concedes.
func (s *Sync) Now(now time.Duration) time.Duration {
	s.advance(now)
	return s.raw + s.correction
}

// Steps returns how many times room time has jumped. When it changes, call
// [Timestep.Reset].
func (s *Sync) Steps() int { return s.steps }

// Average makes the clock move towards its neighbours. It is the default.
func (s *Sync) Average() { s.mode = averaging }

// Anchor names the next hop towards some one peer that the whole room agrees on.
// It settles which time stands when groups of neighbours differ. Zero names none.
func (s *Sync) Anchor(src Source) { s.anchor = src }

// Follow makes the clock track src alone: the next hop towards the authority.
func (s *Sync) Follow(src Source) { s.mode, s.leader = following, src }

// Lead makes the clock, once ready, heed nobody.
func (s *Sync) Lead() { s.mode = leading }

// Due returns the local time at which the next probe should leave for src. That
// is at most 250 ms after the last, and need not be met exactly.
func (s *Sync) Due(src Source) time.Duration {
	n := s.find(src)
	if n == nil || n.probes == 0 {
		return s.raw - s.skew
	}
	return n.probed + n.interval(s.ready) - s.skew
}

// AppendProbe appends a probe of 19 bytes for src to dst. Send it at once, and
// never resend it.
func (s *Sync) AppendProbe(dst []byte, now time.Duration, src Source) []byte {
	s.advance(now)
	n := s.open(src)
	n.probes, n.probed = min(n.probes+1, window), s.raw
	return probe{
		ready:  s.ready,
		echoes: n.heard,
		room:   s.room,
		sent:   stampOf(s.raw),
		echo:   n.in,
		time:   s.raw + s.goal,
	}.append(dst)
}

// Observe takes in a probe that has just come from src.
func (s *Sync) Observe(now time.Duration, src Source, probe []byte) error {
	p, err := parseProbe(probe)
	if err != nil {
		return err
	}
	s.advance(now)
	n := s.open(src)
	n.observe(s.raw, p)

	switch {
	case s.mode == following:
		if src == s.leader && s.believes(n) {
			s.follow(n)
		}
	case !s.ready:
		s.adopt()
	case s.mode == averaging:
		s.average()
	}
	return nil
}

// Drop forgets a link.
func (s *Sync) Drop(src Source) {
	s.neighbours = slices.DeleteFunc(s.neighbours, func(n *neighbour) bool { return n.source == src })
}

// Offset returns the room time of the neighbour at src less ours, if that
// neighbour is ready in our room and has been measured.
func (s *Sync) Offset(src Source) (time.Duration, bool) {
	n := s.find(src)
	if n == nil || !s.believes(n) {
		return 0, false
	}
	return n.correction - s.correction, true
}

func (s *Sync) believes(n *neighbour) bool { return n.speaksFor(s.raw, s.room) && n.measured() }

func (s *Sync) find(src Source) *neighbour {
	for _, n := range s.neighbours {
		if n.source == src {
			return n
		}
	}
	return nil
}

func (s *Sync) open(src Source) *neighbour {
	n := s.find(src)
	if n == nil {
		n = &neighbour{source: src}
		s.neighbours = append(s.neighbours, n)
	}
	return n
}

// advance brings the raw clock up to now, and slews for the time that has passed.
func (s *Sync) advance(now time.Duration) {
	if !s.started {
		s.started, s.raw = true, now
	}
	elapsed := now + s.skew - s.raw
	if elapsed < -maxDisorder || elapsed > maxGap && len(s.neighbours) > 0 && s.mode != leading {
		s.skew -= elapsed
		s.poll.allowance.slept += max(elapsed, 0)
		return
	}
	if elapsed <= 0 {
		return
	}
	s.raw += elapsed
	lag := s.goal - s.correction
	if lag < -stepAbove {
		s.correction -= min(elapsed/brakeShare, -lag)
		return
	}
	s.correction += clamp(lag, elapsed/slewShare)
}

// aim sets the goal, and steps to it if that is a long way forwards.
func (s *Sync) aim(goal time.Duration) {
	s.goal = goal
	if lag := goal - s.correction; lag > stepAbove {
		s.poll.allowance.slept = max(s.poll.allowance.slept-lag, 0)
		s.step(goal)
	}
}

func (s *Sync) step(to time.Duration) {
	s.correction, s.goal = to, to
	s.steps++
}

func clamp(d, limit time.Duration) time.Duration { return min(max(d, -limit), limit) }
