// Package clock gives the peers of a room one time, and cuts it into ticks.
//
// A [Sync] derives room time from the local monotonic clock and from small
// probes exchanged with neighbours. A [Timestep] turns any clock, synchronised
// or not, into a fixed number of simulation steps a second.
//
// The package does no I/O and reads no clock: time is an argument. Sync uses
// integers only, so a run replays exactly on any machine.
package clock

import "time"

// Tick counts fixed simulation steps from room time zero.
type Tick int64

// TickAt returns the tick that is under way at time t, at rate ticks a second.
func TickAt(t time.Duration, rate int) Tick {
	seconds, rest := floorDiv(int64(t), int64(time.Second))
	return Tick(seconds*int64(rate) + rest*int64(rate)/int64(time.Second))
}

// Start returns the first instant of the tick, at rate ticks a second.
func (t Tick) Start(rate int) time.Duration {
	r := int64(rate)
	seconds, rest := floorDiv(int64(t), r)
	return time.Duration(seconds*int64(time.Second) + (rest*int64(time.Second)+r-1)/r)
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}
