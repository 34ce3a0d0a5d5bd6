// Package predict hides latency: it makes local input show at once, and remote
// movement look smooth.
//
// A game that only wants smooth movement needs a [View] and nothing else. With a
// [Sighting], a shot that hits on the shooter's screen counts at the target's holder.
//
// A game that wants prediction writes its rules as a step: a plain function that
// advances a [World] by one tick under some commands. A [Loop] runs that step on
// every peer. It sends each command to the holder of its entity, runs far enough
// ahead for the command to arrive on time, and rolls back when the holder's
// result differs. The step need not be deterministic.
//
// The loop is built from blocks that need no peer, for games that want a loop of
// their own: [Buffer] holds commands until their tick, [Lead] says how far ahead
// to run, [World] has the history and the predicted spawns, and [Track]
// interpolates one value.
package predict
