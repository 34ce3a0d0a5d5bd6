package gossip

import (
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Hooks tell the layer above what happened. Any of them may be nil.
type Hooks struct {
	// Valid judges a component's value, by nothing but its name and bytes, so that all peers agree.
	// A transaction with an invalid value is void as a whole.
	Valid func(name string, value []byte) bool
	// Applied is called after each transaction, this peer's own too.
	Applied func(now time.Duration, tx *lww.Tx)
	// Advanced is called when a log's position moves, by a transaction or a snapshot.
	Advanced func(author mesh.ID, seq uint64)
	// Forgot is called when a newcomer drops logs of a room that it only began to join.
	Forgot func()
	// Misbehaved is called when an author has signed something that no honest peer would.
	Misbehaved func(now time.Duration, author mesh.ID, how Offence)
}

func (h Hooks) filled() Hooks {
	if h.Valid == nil {
		h.Valid = func(string, []byte) bool { return true }
	}
	if h.Applied == nil {
		h.Applied = func(time.Duration, *lww.Tx) {}
	}
	if h.Advanced == nil {
		h.Advanced = func(mesh.ID, uint64) {}
	}
	if h.Forgot == nil {
		h.Forgot = func() {}
	}
	if h.Misbehaved == nil {
		h.Misbehaved = func(time.Duration, mesh.ID, Offence) {}
	}
	return h
}

// Offence is a way in which an author provably broke the rules.
type Offence string

// The offences.
const (
	Equivocated Offence = "signed two transactions under one sequence number"
	Flooded     Offence = "exceeded its quota of transactions or bytes"
	Hoarded     Offence = "exceeded its quota of entities or of stored bytes"
	Garbled     Offence = "signed a malformed transaction"
	Cheated     Offence = "wrote a value that the game does not allow"
)
