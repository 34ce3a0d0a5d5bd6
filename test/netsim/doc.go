// Package netsim runs rooms of real Dunlin peers on a simulated network, in
// virtual time. A minute of a dozen peers takes a second or so, and the same seed
// gives the same run, so a failure can be replayed.
//
// A game tests its own code with a [Sim]: it joins peers that run the game's
// frame function, steps time, brings on faults, and asserts on their worlds.
//
// A [Scenario] runs a built-in workload instead, and returns a [Report] of what
// an outside observer measured. That is what the netsim command does.
//
// docs/netsim.md describes scenarios and reports, and what is not modelled.
package netsim
