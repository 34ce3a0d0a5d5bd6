package peer

import "time"

// Update ends one frame and begins the next. It commits the frame's writes,
// hands on the leases that should be elsewhere, and brings in what others have
// done. It returns the events, which are valid until the next Update.
func (p *Peer) Update() []Event {
	if p.early == 0 {
		p.forgetEvents()
	}
	if p.stopped {
		return p.takeEvents()
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	p.endFrame(now)
	if p.node.Leases.Ready() && p.state != Closed {
		// A grant carries the tick of the frame that has just ended, the last in which this peer wrote.
		p.node.Leases.Frame(now, p.Tick())
		now = p.decideRequests(now)
		p.step(now)
		p.refreshRoom(now)
		p.refreshWorld()
		p.refreshScopes()
		p.collectPost(now)
	}
	if err := p.node.Err(); err != nil {
		p.closedBy(err)
		p.setState(Closed)
		p.failCalls()
	}
	return p.takeEvents()
}

// endFrame is the frame's last commit, which acknowledges the messages that the game has left alone.
func (p *Peer) endFrame(now time.Duration) {
	for _, m := range p.post.unanswered {
		m.handled = m.handled || p.early == 0 // The game has yet to see what came during Join.
	}
	_ = p.commit(now) // A failure is reported by Voided events.
}

func (p *Peer) forgetEvents() {
	clear(p.events)
	p.events, p.names = p.events[:0], p.names[:0]
}

// takeEvents returns the events. Those that a failed Commit adds before the next Update are kept for it.
func (p *Peer) takeEvents() []Event {
	p.events, p.frame.undone = append(p.events, p.frame.undone...), nil
	p.early = 0
	return p.events
}
