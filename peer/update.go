package peer

import "time"

// Update ends one frame and begins the next. It commits the frame's writes,
// hands on the leases that should be elsewhere, and brings in what others have
// done. It returns the events, which are valid until the next Update.
func (p *Peer) Update() []Event {
	if p.frame.attempts > 0 {
		panic("peer: Update was called inside Atomically or a handler")
	}
	if p.early == 0 {
		p.forgetEvents()
		p.history.reset()
		p.world.forgetBuried(p.later)
	}
	if p.stopped {
		return p.takeEvents()
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	p.endFrame(now)
	if p.node.Ready() && p.state != Closed {
		p.node.HandOn(now, p.Tick())
		now = p.decideRequests(now)
		p.step(now)
		p.frame.allowance = p.node.Allowance(now)
		p.emitPostponed() // A lease that a commit gave away may be back among the changes.
		changes := p.node.TakeChanges()
		p.refreshRoom(now, &changes)
		p.refreshConfirmed(now)
		p.beforeRefresh(now)
		p.refreshWorld(&changes)
		p.respawnAdrift(now, changes.Room)
		p.refreshRoomState()
		p.afterRefresh(now)
		p.collectPost(now)
		p.screenApplicants()
	}
	if err := p.node.Err(); err != nil {
		p.closedBy(err)
		p.setState(Closed)
		p.failCalls()
		p.failConfirms()
	}
	return p.takeEvents()
}

// endFrame is the frame's last commit, which answers the messages that the game has left alone.
func (p *Peer) endFrame(now time.Duration) {
	p.frame.abandon(&p.world, ErrClosed) // The game is leaving from inside an attempt, of which others must not see half.
	p.settleAnswers()
	_ = p.commit(now) // A failure is reported by Voided events.
}
