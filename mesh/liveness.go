package mesh

import "time"

const (
	// A slow or jittery path is given as many of its own resend timeouts, but at most maxLeeway beyond the link timeout.
	timeoutsOfSilence = 5
	maxLeeway         = 2 * time.Second

	// The intervals between pulses that ask for an answer: once a pulse is
	// overdue, around the time that the link is given up, and from then on.
	askGently    = 100 * time.Millisecond
	askUrgently  = 25 * time.Millisecond
	askPatiently = 400 * time.Millisecond
	// urgentFor is for how long after the timeout the asking stays urgent.
	urgentFor = 400 * time.Millisecond
)

// liveness decides whether a link still carries packets both ways.
//
// Packets are lost in runs. So a link that has fallen silent is asked to answer
// ever more often, and by its timeout too many have gone unanswered for chance.
type liveness struct {
	// timeout is the configured one, which holds on a good path.
	timeout time.Duration
	// heardAt is when a packet last came, and ackedAt when one last acknowledged something new.
	heardAt, ackedAt time.Duration
	// sparse means that the other end pulses at a spare's slower pace.
	sparse bool
}

// pulseInterval is the time between keep-alives. A spare's loss breaks no route, so it can be found later.
func (l *liveness) pulseInterval(spare bool) time.Duration {
	if spare {
		return l.timeout * 3 / 4
	}
	return l.timeout / 4
}

// silence is for how long either direction has been dead, beyond what the pace of pulses explains.
func (l *liveness) silence(now time.Duration) time.Duration {
	interval := l.pulseInterval(l.sparse)
	return max(now-l.heardAt-(interval-l.pulseInterval(false)), now-l.ackedAt-2*interval)
}

// limit is the silence at which a link counts as quiet, on a path whose resend timeout is rto.
func (l *liveness) limit(rto time.Duration) time.Duration {
	return min(max(l.timeout, timeoutsOfSilence*rto+150*time.Millisecond), l.timeout+maxLeeway)
}

func (l *liveness) quiet(now, rto time.Duration) bool { return l.silence(now) >= l.limit(rto) }

// askEvery returns the interval at which to ask for an answer, or zero if there is no need.
func (l *liveness) askEvery(now, rto time.Duration) time.Duration {
	switch silence, limit := l.silence(now), l.limit(rto); {
	case silence < l.timeout/3:
		return 0
	case silence < limit/2:
		return askGently
	case silence < limit+urgentFor:
		return askUrgently
	default:
		return askPatiently
	}
}

// discount forgives time in which this process did not run, since that silence was its own.
func (l *liveness) discount(now, asleep time.Duration) {
	l.heardAt, l.ackedAt = min(l.heardAt+asleep, now), min(l.ackedAt+asleep, now)
}
