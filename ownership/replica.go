package ownership

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// maxBatch is the size at which a list of the protocol's own operations is split into another transaction.
const maxBatch = 256 << 10

// replica is this peer's copy of the world, and the layers that keep it in step.
type replica struct {
	self    mesh.ID
	player  lww.Player
	mesh    *mesh.Mesh
	room    *charter.Machine
	store   *lww.Store
	gossip  *gossip.Gossip
	streams *stream.Streams

	hiddenIDs hiddenIDs
}

// Charter returns the charter on which the store stands, or nil. It trails the
// mesh's until all of a new term's seizures are here, so that they take effect together.
func (w *replica) Charter() *charter.Charter { return w.room.Settled() }

// hosting reports whether this peer is the host, and its store stands on its own charter.
func (w *replica) hosting() bool { return w.room.Hosting() && w.room.Settled() == w.room.Charter() }

// live returns an entity's lease, or nil if it is dead or unknown.
func (w *replica) live(id lww.ID) *lww.Lease {
	if r := w.store.Record(id); r != nil {
		return r.Live()
	}
	return nil
}

// state copies an entity's whole state, streamed values included, less some marks.
func (w *replica) state(r *lww.Record, without ...string) []lww.Component {
	state := slices.DeleteFunc(w.streams.State(nil, r), func(c lww.Component) bool { return slices.Contains(without, c.Name) })
	for i := range state {
		if state[i].Streamed {
			state[i].Value = bytes.Clone(state[i].Value)
		}
	}
	return state
}

// portable reports whether one operation can carry a state. A member can make one that
// none can, and the peer that tried to pass it on would ruin its own log.
func portable(state []lww.Component) bool {
	const maxState = 3 << 20
	return len(state) <= lww.MaxComponents && (&lww.Op{Components: state}).Size() <= maxState
}

// storedState returns the components of a lease, which need not be the winning one.
func storedState(lease *lww.Lease) (state []lww.Component) {
	for _, c := range lease.Cells {
		if c.Component.Value != nil {
			state = append(state, c.Component)
		}
	}
	return state
}

// Commit commits operations that need not be atomic together.
func (w *replica) Commit(now time.Duration, tick clock.Tick, ops []lww.Op) {
	for _, batch := range batches(ops) {
		w.gossip.Commit(now, tick, batch, nil)
	}
}

func batches(ops []lww.Op) (split [][]lww.Op) {
	for len(ops) > 0 {
		n, size := 0, 0
		for ; n < len(ops) && size < maxBatch; n++ {
			size += ops[n].Size()
		}
		split, ops = append(split, ops[:n:n]), ops[n:]
	}
	return split
}
