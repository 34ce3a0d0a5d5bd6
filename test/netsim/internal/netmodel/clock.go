package netmodel

import "time"

// horizon is as far ahead as a deadline is taken at its word. It keeps "never"
// from overflowing.
const horizon = 24 * time.Hour

// Clock is a machine's monotonic clock, as a function of true time.
type Clock struct {
	// Origin is its reading at true time zero.
	Origin time.Duration
	// Drift is how much faster than true time it runs: 1e-6 is one ppm.
	Drift float64
}

// Read returns the clock's reading at a true time.
func (c Clock) Read(at time.Duration) time.Duration {
	return c.Origin + at + time.Duration(float64(at)*c.Drift)
}

// When returns the first true time, from now on, at which the clock reads at least reading.
func (c Clock) When(now, reading time.Duration) time.Duration {
	present := c.Read(now)
	if reading <= present {
		return now
	}
	reading = min(reading, present+horizon)
	at := now + time.Duration(float64(reading-present)/(1+c.Drift))
	for c.Read(at) < reading { // rounding leaves it a nanosecond or two short
		at++
	}
	return at
}
