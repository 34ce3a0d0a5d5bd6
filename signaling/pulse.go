package signaling

// ticksPerKeepAlive is how finely a socket's pulse is timed.
const ticksPerKeepAlive = 4

// pulse decides when to ask the server for a sign of life, and when to give up
// on it. It counts ticks and not time, so a process that was suspended does not
// blame the server for the silence.
type pulse struct {
	// patience is how many ticks an answer may take.
	patience int

	sinceAsked int
	unanswered int  // ticks since the first question that has had no answer
	waiting    bool // there is such a question
}

// tick takes what happened since the last one. A socket that has sent a signal
// asks at once: a peer signals when its links fail, which is when its address
// may have changed.
func (p *pulse) tick(heard, signalled bool) (ask, dead bool) {
	p.sinceAsked++
	p.unanswered++
	if heard {
		p.waiting = false
	}
	if p.waiting && p.unanswered >= p.patience {
		return false, true
	}
	if p.sinceAsked < ticksPerKeepAlive && (p.waiting || !signalled) {
		return false, false
	}
	if !p.waiting {
		p.waiting, p.unanswered = true, 0
	}
	p.sinceAsked = 0
	return true, false
}
