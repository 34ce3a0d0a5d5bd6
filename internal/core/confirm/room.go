package confirm

import (
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Room is what a replica is told of its room.
type Room interface {
	// ID names the room. Two that were founded apart have different ids.
	ID() uint64
	// Host returns the host, or zero before this peer has a charter.
	Host() mesh.ID
	// Time returns the room's time.
	Time(now time.Duration) time.Duration
	// Members returns the members that are seated and reachable, this peer among them, in no order.
	Members() []mesh.ID
	// Seated reports whether the host counts a member as present.
	Seated(id mesh.ID) bool
	// Reachable reports whether there is a route to a peer that has not gone.
	Reachable(id mesh.ID) bool
	// Gone reports whether a peer will never take part again: it has left, been restarted or been put out.
	Gone(id mesh.ID) bool
	// Distance returns the round trip to a member, or more if it is ill suited to the committee.
	Distance(id mesh.ID) time.Duration
}

// World is what the leader asks of the leases before it puts a transaction in the log.
type World interface {
	// Body describes an entity as the leases have it.
	Body(entity lww.ID) Body
	// MaySpawn reports whether the room lets a member spawn.
	MaySpawn(id mesh.ID) bool
}

// Body is an entity as the leases have it.
type Body struct {
	Live bool
	// Scarce means that it was spawned for a confirmed transaction.
	Scarce bool
	// Holder is zero for a shared entity.
	Holder mesh.ID
}

// Keys signs for this peer, and checks what others have signed. [mesh.Mesh] is one.
type Keys interface {
	Identity(id mesh.ID) (mesh.Identity, bool)
	// Sign appends this peer's signature to a message.
	Sign(msg []byte) []byte
	// Verify reports whether signed ends in who's signature of the rest of it.
	Verify(who *mesh.Identity, signed []byte) bool
}

// Network carries a replica's messages. It may lose, repeat or reorder any, but must prove who sent them.
type Network interface {
	// Send sends a message to [Replica.Message] on another peer.
	Send(now time.Duration, to mesh.ID, msg []byte)
	// Publish sends a message to [Replica.Bulletin] on all the others.
	Publish(now time.Duration, msg []byte)
}

// signature returns this peer's signature of a statement.
func signature(keys Keys, statement []byte) []byte { return keys.Sign(statement)[len(statement):] }
