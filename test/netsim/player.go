package netsim

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/engine"
)

// joinWithin is how long a test waits for a peer to join.
const joinWithin = time.Minute

// Player is one machine in a [Sim], and the game that it runs.
type Player struct {
	// Frame runs once in each tick while the peer is in the room. A test may replace it at any time.
	Frame Frame

	sim    *Sim
	number int
}

func (p *Player) inner() *engine.Player { return p.sim.room.Players[p.number] }

// Number is what scenarios and [Sim.Do] call the player. They count from 0.
func (p *Player) Number() int { return p.number }

// Peer is the player's latest peer. A restart, or a join that is tried again, makes a new one.
func (p *Player) Peer() *peer.Peer { return p.inner().Peer }

// Ready reports whether the peer is running and has joined.
func (p *Player) Ready() bool { return p.inner().Ready() }

// Err is why the peer was refused or thrown out, or why its last try to join failed.
func (p *Player) Err() error { return p.inner().Err() }

// Wall is the machine's wall clock, which is as wrong as the scenario says.
func (p *Player) Wall() time.Time { return p.inner().Wall() }

// BytesSent is all that the latest peer has sent, headers included.
func (p *Player) BytesSent() uint64 { return p.inner().Subject.BytesSent() }

// Crash kills the process. Its links just go silent.
func (p *Player) Crash() { p.inner().Crash() }

// Leave starts a polite leave in the next frame.
func (p *Player) Leave() { p.inner().Leave() }

// Restart crashes the process, if it is running, starts another with the same
// key and the same frame function, and waits for it as [Sim.Join] does.
func (p *Player) Restart() {
	p.sim.t.Helper()
	p.inner().Restart(0)
	p.await()
}

// RestartFrom is Restart for a game that comes back by loading a save, as in [Sim.Load].
func (p *Player) RestartFrom(save []byte) {
	p.sim.t.Helper()
	p.inner().RestartFrom(save)
	p.await()
}

// Stall stops the game loop for the next d. The network goes on.
func (p *Player) Stall(d time.Duration) { p.inner().Stall(d, false) }

// Suspend stops the whole process for the next d.
func (p *Player) Suspend(d time.Duration) { p.inner().Suspend(d, false) }

func (p *Player) await() {
	p.sim.t.Helper()
	inner := p.inner()
	p.sim.until(joinWithin, func() bool { return !inner.Wanted() || inner.Ready() && p.seen() })
	if !inner.Ready() {
		p.sim.t.Fatalf("netsim: peer %d has not joined at %v: %v", p.number, p.sim.Now(), inner.Err())
	}
}

// seen reports whether each playing member that the peer sees has seen it too.
func (p *Player) seen() bool {
	sees := func(a, b *peer.Peer) bool {
		return slices.ContainsFunc(a.Members(), func(m peer.Member) bool { return m.Domain == b.Domain() })
	}
	return !slices.ContainsFunc(p.sim.room.Players, func(other *engine.Player) bool {
		return other.Playing() && sees(p.Peer(), other.Peer) && !sees(other.Peer, p.Peer())
	})
}
