package node

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

// Frame is what a game has done since its last commit.
type Frame struct {
	Tick  clock.Tick
	Edits []Edit
	// Groups says which of the writes stand or fall together, in the order that they were made.
	Groups []ownership.Group
	// Said has the reliable messages, in order. Broadcasts travel in the transaction, and calls wait for [Node.SendCalls].
	Said []*delivery.Message
}

// Edit is what a frame did to one entity.
type Edit struct {
	ID lww.ID
	// Epoch is the lease under which the game wrote, unless the entity is Shared.
	Epoch  lww.Epoch
	Shared bool
	// Spawn has the traits of a new entity, and State its components.
	Spawn *lww.Traits
	// Provisional marks a spawn in a loaded world that nobody else has joined. That world may be live elsewhere,
	// with another entity under this id, so the spawn is made to stand or fall with what was loaded.
	Provisional bool
	Despawn     bool
	// To is the member that gets the entity, with State. Zero means that it stays.
	To mesh.ID
	// State is all of the entity. The node keeps it.
	State []lww.Component
	// Writes has the changes to an entity that stays. The node copies what it keeps.
	Writes []Write
}

// Write sets a component, or removes it if it has no value.
type Write struct {
	lww.Component
	// Loose means that it may be streamed, outside the transaction.
	Loose bool
	Style stream.Style
}

// Receipt says what became of a frame.
type Receipt struct {
	// Seq is the frame's place in this peer's log, or zero if it made no transaction.
	Seq uint64
	// Lapsed has the indexes of the edits whose leases had ended, in ascending order.
	Lapsed []int
	// Failed means that one of them was part of the transaction, so nothing of the frame stands.
	Failed bool
	// Provisional is the epoch of the provisional spawns.
	Provisional lww.Epoch
}

// Commit sends a frame on its way, as one transaction and some streamed values.
func (n *Node) Commit(now time.Duration, f Frame) (receipt Receipt) {
	n.now = now
	if n.provisional() {
		receipt.Provisional.Term = n.loaded.Term()
	}
	terms := n.scratch.terms[:0]
	for i := range f.Edits {
		edit := &f.Edits[i]
		t := n.Streams.Terms(edit.ID)
		if n.lapsed(edit, &t) {
			receipt.Lapsed = append(receipt.Lapsed, i)
			receipt.Failed = receipt.Failed || edit.reliable()
			t = stream.Terms{}
		}
		terms = append(terms, t)
	}
	if !receipt.Failed {
		var ops []lww.Op
		for i := range terms {
			ops = n.appendOps(now, ops, &f.Edits[i], &terms[i])
		}
		notes := n.Exchange.Stage(now, f.Said)
		if len(ops) > 0 || len(notes) > 0 {
			n.Leases.CommitFrame(now, f.Tick, ops, f.Groups, notes)
			receipt.Seq = n.Gossip.Position(n.ID())
		}
	}
	clear(terms)
	n.scratch.terms = terms
	n.Streams.Flush(now, f.Tick)
	return receipt
}

// lapsed reports whether the lease under which an entity was written has ended.
func (n *Node) lapsed(edit *Edit, t *stream.Terms) bool {
	if edit.Spawn != nil || edit.Shared {
		return false
	}
	// Restating a pinned entity changes its epoch, and not its holder.
	return t.Record == nil || t.Holder != n.ID() || t.Epoch != edit.Epoch && t.Policy != lww.Pinned
}

func (e *Edit) reliable() bool {
	return e.Despawn || e.To != 0 || slices.ContainsFunc(e.Writes, func(w Write) bool { return !w.Loose })
}

// appendOps turns an edit into operations, less the writes that it can stream.
func (n *Node) appendOps(now time.Duration, ops []lww.Op, edit *Edit, t *stream.Terms) []lww.Op {
	var epoch lww.Epoch
	switch {
	case edit.Spawn != nil && edit.Provisional && n.provisional():
		epoch.Term = n.loaded.Term()
		ops = n.appendSeizure(ops, edit.ID, *edit.Spawn, edit.State)
	case edit.Spawn != nil:
		edit.Spawn.Born = n.Leases.Charter().Term()
		ops = appendSplit(ops, lww.Op{Kind: lww.Spawn, ID: edit.ID, Components: edit.State, Traits: edit.Spawn})
	case t.Record == nil:
		return ops // Its lease has lapsed, or it is shared and another has despawned it.
	default:
		epoch = t.Epoch
	}
	switch {
	case edit.Despawn:
		return append(ops, lww.Op{Kind: lww.Despawn, ID: edit.ID, Epoch: epoch})
	case edit.To != 0:
		state := slices.DeleteFunc(slices.Clone(edit.State), func(c lww.Component) bool { return c.Name == ownership.Locked })
		return append(ops, lww.Op{Kind: lww.Grant, ID: edit.ID, Epoch: epoch, Components: state, To: edit.To})
	}
	set, removed := n.streamSome(now, edit, t)
	// Removals go first, so that the entity is never over its limits in between.
	if removed != nil {
		ops = appendSplit(ops, lww.Op{Kind: lww.Remove, ID: edit.ID, Epoch: epoch, Components: removed})
	}
	if set != nil {
		ops = appendSplit(ops, lww.Op{Kind: lww.Set, ID: edit.ID, Epoch: epoch, Components: set})
	}
	return ops
}

// streamSome streams what it can of an entity's writes, and returns the rest.
func (n *Node) streamSome(now time.Duration, edit *Edit, t *stream.Terms) (set, removed []lww.Component) {
	for i := range edit.Writes {
		w := &edit.Writes[i]
		if t.Policy == lww.Shared {
			w.Tick = n.outbid(t.Record, w.Component)
		}
		switch {
		case w.Value == nil:
			removed = append(removed, w.Component)
		case !w.Loose || !n.Streams.Put(now, edit.ID, w.Component, w.Style):
			w.Value = bytes.Clone(w.Value)
			set = append(set, w.Component)
		}
	}
	return set, removed
}

// outbid stamps a write to a shared entity later than the one that it replaces.
// Otherwise a peer whose clock is a little behind would lose to a value that it had seen.
func (n *Node) outbid(r *lww.Record, write lww.Component) clock.Tick {
	tick, lease := write.Tick, r.Live()
	if old := lease.Version(write.Name); old != nil && old.By != lease.Grant {
		tick = max(tick, old.Component.Tick)
		if old.By.Author != n.ID() {
			tick = max(tick, old.Component.Tick+1)
		}
	}
	if _, streamed := n.Streams.Value(r, write.Name); streamed <= write.Tick+clock.Tick(n.Mesh.TickRate()/2) {
		tick = max(tick, streamed)
	}
	return tick
}

// HandOn hands on the leases that should be elsewhere. Call it between two frames,
// when the game has no writes outstanding. The grants carry tick, the last in which it wrote.
func (n *Node) HandOn(now time.Duration, tick clock.Tick) { n.Leases.Frame(now, tick) }

// Allowance is what the room's quotas leave for a game to add.
type Allowance struct {
	// Busy means that it has committed too fast, and must wait.
	Busy  bool
	Spare lww.Usage
}

// Allowance returns what the next frame may add.
func (n *Node) Allowance(now time.Duration) Allowance {
	return Allowance{Busy: n.Gossip.Busy(now), Spare: n.Gossip.Spare()}
}

// Mint returns the id for a new entity.
func (n *Node) Mint(now time.Duration) (lww.ID, error) { return n.Leases.Mint(now) }

// Supervisor returns the member that supervises a scope.
func (n *Node) Supervisor(scope string) mesh.ID { return n.Leases.Supervisor(scope) }
