package clock

import (
	"fmt"
	"time"
)

// Timestep says how many fixed steps each frame should simulate. It keeps no
// sum of frame times, only the last time that it saw, so it gathers no rounding
// error and peers with one clock agree on the tick.
type Timestep struct {
	rate int
	now  time.Duration
}

// NewTimestep returns a timestep of rate ticks a second, at time zero. It
// panics if rate is not positive.
func NewTimestep(rate int) *Timestep {
	if rate <= 0 {
		panic(fmt.Sprintf("clock: tick rate is %d; it must be positive", rate))
	}
	return &Timestep{rate: rate}
}

// Advance moves to time now and returns the number of steps to simulate, of
// which the last is [Timestep.Tick]. It returns at most a quarter of a second's
// worth and skips the rest, so that a slow frame cannot cause a slower one. An
// earlier time than the last changes nothing.
func (t *Timestep) Advance(now time.Duration) (steps int) {
	before := t.Tick()
	t.now = max(t.now, now)
	return int(min(t.Tick()-before, Tick(t.rate+3)/4))
}

// Reset moves to time now, forwards or backwards, and owes no steps for the
// move. Call it when the clock has stepped.
func (t *Timestep) Reset(now time.Duration) { t.now = now }

// Tick returns the tick under way.
func (t *Timestep) Tick() Tick { return TickAt(t.now, t.rate) }

// Alpha returns how much of the tick has passed, in [0, 1), for drawing between
// two simulated states.
func (t *Timestep) Alpha() float64 {
	tick := t.Tick()
	start := tick.Start(t.rate)
	return float64(t.now-start) / float64((tick+1).Start(t.rate)-start)
}
