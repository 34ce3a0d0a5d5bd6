package peer

import (
	"time"

	"github.com/dunlin/dunlin/ownership"
)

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
	_ = p.commit(now) // A failure is reported by Voided events.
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

func (p *Peer) step(now time.Duration) {
	room := p.node.Clock()
	if t := room.Now(now); room.Steps() != p.clockSteps || p.state == Connecting {
		before := p.Tick()
		p.clockSteps, p.steps = room.Steps(), 0
		if p.timestep.Reset(t); p.Tick() < before {
			// The tick goes down only in a rejoin, and the game hears of it in the same Update.
			p.state, p.room.cutOff, p.room.merging, p.room.version = Rejoined, true, true, 0
			p.emit(Event{Kind: StateChanged})
		}
	} else {
		p.steps = p.timestep.Advance(t)
	}
}

// decideRequests answers those who ask for this peer's leases. It lets go of the
// lock while the game decides, and returns the time at which it has it again.
func (p *Peer) decideRequests(now time.Duration) time.Duration {
	for _, call := range p.node.Leases.TakeCalls(now, p.Tick(), true) {
		approved := true
		asker, known := p.room.domains[call.Peer]
		if e := p.world.byKey[call.Entity]; e != nil && known && call.Peer != p.self && p.cfg.Approve != nil && e.cell(ownership.Locked) == nil {
			approved, now = p.approve(e.id, asker)
			_ = p.commit(now) // Whatever Approve wrote goes with the lease.
		}
		p.node.Leases.Decide(now, p.Tick(), call, approved)
	}
	return now
}

func (p *Peer) approve(e Entity, asker Domain) (approved bool, now time.Duration) {
	p.driver.Unlock()
	defer func() { now = p.driver.Lock() }()
	return p.cfg.Approve(e, asker), 0
}
