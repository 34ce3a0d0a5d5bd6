package peer

import (
	"time"

	"github.com/dunlin/dunlin/clock"
)

// Tick counts the room's fixed steps. Every member has the same tick at the same moment.
type Tick = clock.Tick

// Tick returns the room's tick as of the last Update. This frame's writes carry it.
func (p *Peer) Tick() Tick { return p.timestep.Tick() }

// Steps returns how many ticks the last Update moved on, which is how many
// steps a fixed-step game should simulate. A stall or a jump of the clock causes no burst.
func (p *Peer) Steps() int { return p.steps }

// TickRate returns the room's ticks a second.
func (p *Peer) TickRate() int { return p.cfg.TickRate }

// Time reads the room's clock.
func (p *Peer) Time() time.Duration {
	now := p.driver.Lock()
	defer p.driver.Unlock()
	t, _ := p.node.Time(now)
	return t
}

// step moves the tick on to the room's time.
func (p *Peer) step(now time.Duration) {
	t, jumps := p.node.Time(now)
	if jumps == p.clockJumps && p.state != Connecting {
		p.steps = p.timestep.Advance(t)
		return
	}
	before := p.Tick()
	p.clockJumps, p.steps = jumps, 0
	p.timestep.Reset(t)
	if p.Tick() < before {
		// The tick goes down only in a rejoin, and the game hears of it in the same Update.
		p.state = Rejoined
		p.room.beginMerge()
		p.emit(Event{Kind: StateChanged})
	}
}
