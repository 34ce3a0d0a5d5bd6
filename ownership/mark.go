package ownership

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// seizureMark is left on an entity by the host that seizes it. If its holder was only
// cut off, the mark shows afterwards who that was, and whether anyone has changed it since.
type seizureMark struct {
	_      struct{} `cbor:",toarray"`
	Holder mesh.ID
	// From is how much of the old lease's history the seizure took over, and State is the fingerprint of that.
	From   cutoff
	State  uint64
	Locked bool
}

// ofTenure has the components that change with an entity's holder.
var ofTenure = []string{Locked, Asleep, Focus}

// fingerprint sums up an entity's components, less those that say only who has it or how they came by it.
func fingerprint(state []lww.Component) (sum uint64) {
	for _, c := range state {
		if c.Name != markName && !slices.Contains(ofTenure, c.Name) {
			sum += xxhash.Sum64String(c.Name) ^ xxhash.Sum64(c.Value)*0x9e3779b97f4a7c15
		}
	}
	return sum
}

// marked returns the state with which to seize a lease, given the state that it has.
func (w *replica) marked(lease *lww.Lease, state []lww.Component, tick clock.Tick) []lww.Component {
	m := seizureMark{
		Holder: lease.Holder, From: cutoff{Epoch: lease.Epoch, Seq: w.gossip.Position(lease.Holder)},
		State: fingerprint(state), Locked: lease.Cell(Locked) != nil,
	}
	// Being seized again is no change, so a holder that is still away keeps its claim.
	if old, ok := decodeCell[seizureMark](lease, markName); ok && old.State == m.State {
		if seat := w.room.Charter().Seat(old.Holder); seat != nil && seat.Standing.Away() && seat.Lost >= lease.Epoch.Term.Number {
			m = old
		}
	}
	state = without(state, markName, Locked, Asleep)
	if with := append(slices.Clip(state), encode(markName, m, tick)); portable(with) {
		return with
	}
	return state
}

func without(state []lww.Component, names ...string) []lww.Component {
	return slices.DeleteFunc(slices.Clone(state), func(c lww.Component) bool { return slices.Contains(names, c.Name) })
}
