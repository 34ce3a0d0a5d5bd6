package ownership

import (
	"bytes"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Urgency is the component that weighs an entity's streams against its holder's others.
const Urgency = "\x01u"

// MaxUrgency is the highest Urgency. The lowest, and the default, is 1.
const MaxUrgency = 100

// A Focus is true while it says where its holder's player is, and false while the
// holder only looks after the entity. Otherwise a body that a leaver left behind
// would draw the creatures around it to an heir who is far away.
var (
	focusCounts  = []byte{0xf5}
	focusDormant = []byte{0xf4}
)

// focused reports whether an entity says where its holder's player is.
func focused(lease *lww.Lease) bool {
	c := lease.Cell(Focus)
	return c != nil && bytes.Equal(c.Component.Value, focusCounts)
}

// passedState returns the state that goes with a lease. Its Focus counts for a
// member that asked for it, for the player to whom it is pinned, and for its holder's next run.
func (l *Leases) passedState(r *lww.Record, to mesh.ID, asked bool) []lww.Component {
	state := l.state(r, Locked, Asleep)
	for i := range state {
		if state[i].Name != Focus {
			continue
		}
		switch heir := l.Here(to); {
		case asked, heir != nil && heir.key() == r.ID.Maker && r.Live().Traits.Policy == lww.Pinned:
			state[i].Value = focusCounts
		case heir == nil || heir != l.restarted(r.Live().Holder):
			state[i].Value = focusDormant
		}
	}
	return state
}
