// Package driver is the seam between a peer's state machine and the world.
// A driver owns the goroutines, the clock and the sockets. There are two: real
// WebRTC, and the simulator's.
package driver

import (
	"context"
	"crypto/ed25519"
	"time"

	"github.com/dunlin/dunlin/mesh"
)

// Machine is what a driver runs. Calls never overlap, and now is a monotonic
// clock with any origin. Byte slices are the machine's only during the call.
type Machine interface {
	// SocketOpened reports that a dial succeeded, under this socket id.
	SocketOpened(now time.Duration, id string)
	// SocketGreeted follows SocketOpened, with what Dunlin's own server says.
	SocketGreeted(now time.Duration, g mesh.Greeting)
	// SocketClosed reports that a dial failed or the socket ended. If final,
	// the server refused this peer and dialling again will not help. An answer
	// that means "later" is a [mesh.ErrServerBusy].
	SocketClosed(now time.Duration, err error, final bool)
	// SocketJoined and SocketLeft report other sockets in the room.
	SocketJoined(now time.Duration, id string)
	SocketLeft(now time.Duration, id string)
	// SocketNamed comes before data on which the server has stamped its sender's subject.
	SocketNamed(now time.Duration, id, subject string)
	// SocketData delivers the JSON value that another socket told this one.
	SocketData(now time.Duration, from string, data []byte)

	// LinkSignal hands over a local description or candidate for the other
	// end. The description comes before its candidates.
	LinkSignal(now time.Duration, link mesh.LinkID, signal mesh.Signal)
	// LinkOpened reports that a link can carry packets, before the first one.
	// Both ends get the same binding, made from their two DTLS fingerprints.
	// overhead is the bytes that the link's carrier adds to each packet.
	LinkOpened(now time.Duration, link mesh.LinkID, binding []byte, overhead int)
	// LinkClosed reports that a link failed, or that the other end closed it.
	LinkClosed(now time.Duration, link mesh.LinkID)
	// Packet delivers one datagram.
	Packet(now time.Duration, link mesh.LinkID, packet []byte)

	// Deadline is when Advance must next be called. It is cheap, and any input
	// may move it, into the past too.
	Deadline() time.Duration
	// Advance does what is due, and moves the deadline past now.
	Advance(now time.Duration)
}

// Driver runs one machine.
type Driver interface {
	mesh.Network

	// Start begins to run the machine. It is called once, and only Seed, Lock and Unlock come before it.
	Start(m Machine)
	// Target sets the URL that Dial opens. It is called inside Lock.
	Target(url string)
	// Lock excludes the driver's own calls into the machine, and returns the time.
	Lock() (now time.Duration)
	// Unlock ends the exclusion, and takes note of the machine's new deadline.
	Unlock()
	// Wait blocks until done, which is called inside the lock after inputs,
	// returns true. A driver in virtual time cannot block, and returns an error.
	Wait(ctx context.Context, done func() bool) error
	// Stop closes every socket and link, and returns once its goroutines have ended.
	Stop()

	// Seed returns the randomness from which a peer draws its key and its choices.
	Seed() [32]byte
	// Verify checks an Ed25519 signature. It is called inside the lock.
	Verify(key ed25519.PublicKey, message, signature []byte) bool
}
