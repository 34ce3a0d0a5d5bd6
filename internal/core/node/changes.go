package node

import (
	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/ownership"
)

// maxChanged bounds the list that builds up while a game is stalled. Past it,
// the game is simply told to look at everything.
const maxChanged = 1 << 18

// Changes is what has happened since a game last asked. It is valid until the next input.
type Changes struct {
	// Room is a new pointer whenever anything in it may have changed.
	Room     *Room
	Offences []Offence
	Voided   []ownership.Voided
	Undone   []ownership.Undone
	// Entities has those to look at again, with [Node.Entity]. All means that any other may have changed too.
	Entities []lww.ID
	All      bool
	// Written has others' reliable writes, in the order that they were applied.
	// Skipped means that some are missing from it, so only their latest values are known.
	Written []Written
	Skipped bool
}

// TakeChanges returns what has happened since the last call. [Node.TakeStreamed] has the rest.
func (n *Node) TakeChanges() Changes {
	c := Changes{Room: n.Room(), Offences: n.TakeOffences(), Voided: n.Leases.TakeVoided(), Undone: n.Leases.TakeUndone()}
	c.Entities, c.All = n.changed.take()
	c.Written, c.Skipped = n.written.take(n.Gossip.Stats().Snapshots)
	return c
}

// Touch has the game look at an entity again.
func (n *Node) Touch(r *lww.Record) { n.changed.add(r) }

// TakeStreamed passes on the streamed values that have changed since the last call. They are valid during each call of take.
func (n *Node) TakeStreamed(take func(id lww.ID, values []stream.Value)) {
	n.Streams.Take(take)
}

// Entity is how an entity stands. It is valid until the next input or call of [Node.Entity].
type Entity struct {
	// Lease is nil if it is dead or unknown.
	Lease *lww.Lease
	// State has its components in order of name, with streamed values in place of stored ones.
	State []lww.Component
	// Held means that this peer may write it.
	Held bool
}

// Entity returns how an entity stands at a tick.
func (n *Node) Entity(id lww.ID, tick clock.Tick) Entity {
	r := n.Store.Record(id)
	if r == nil || r.Live() == nil {
		return Entity{}
	}
	n.scratch.state = n.Streams.State(n.scratch.state[:0], r)
	return Entity{Lease: r.Live(), State: n.scratch.state, Held: n.Leases.Holds(r, tick)}
}

// Entities returns every entity that the node knows of, some dead ones too.
func (n *Node) Entities() (ids []lww.ID) {
	for r := range n.Store.Records() {
		ids = append(ids, r.ID)
	}
	return ids
}

// changedSet has the entities that the game has not looked at since they changed, in the order that they did.
type changedSet struct {
	list, spare []lww.ID
	listed      map[*lww.Record]struct{}
	overflowed  bool
}

func (c *changedSet) add(r *lww.Record) {
	if c.listed == nil {
		c.listed = map[*lww.Record]struct{}{}
	}
	if len(c.list) >= maxChanged {
		c.overflowed = true
		return
	}
	before := len(c.listed)
	c.listed[r] = struct{}{}
	if len(c.listed) > before {
		c.list = append(c.list, r.ID)
	}
}

// take empties the set. If overflowed is set, others may have changed too.
func (c *changedSet) take() (ids []lww.ID, overflowed bool) {
	ids, overflowed = c.list, c.overflowed
	c.list, c.spare, c.overflowed = c.spare[:0], c.list, false
	// Clearing a map costs its capacity, which a snapshot can have made large.
	if len(ids) > 4096 {
		c.listed = nil
	} else if len(ids) > 0 {
		clear(c.listed)
	}
	return ids, overflowed
}
