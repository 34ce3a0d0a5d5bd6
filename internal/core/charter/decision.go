package charter

import (
	"time"

	"github.com/dunlin/dunlin/lww"
)

// Decision is something that this peer's copy of the world must do. It is one of the types below.
type Decision interface{ decision() }

type (
	// Trust takes the copy as it is: this peer hosts, so nobody knows better.
	Trust struct{}
	// Resync fetches the world afresh, and believes that over the copy. This peer has
	// acted on terms that turned out void, or has missed some.
	Resync struct{}
	// Fetch asks a member for a log, up to a stamp that it has reported.
	Fetch struct {
		From ID
		UpTo lww.Stamp
	}
	// Settle moves the copy on to a charter. All of its term's seizures are here, so they take effect together.
	Settle struct{ Charter *Charter }
	// Seize commits new leases under Term for the orphans of Lost. [Machine.OpenTerm] must follow
	// at once. Until then they count for nothing, so a host that dies halfway does no harm.
	Seize struct {
		Term lww.Term
		Lost []ID
	}
)

func (Trust) decision()  {}
func (Resync) decision() {}
func (Fetch) decision()  {}
func (Settle) decision() {}
func (Seize) decision()  {}

// catchUp is how far the copy of the world has followed the charter.
type catchUp struct {
	// settled is the last charter that it has been moved on to.
	settled *Charter
	// pending has the decisions that it has yet to be given.
	pending []Decision
	// stranded is set if this peer is about to host a room whose world it never received. See [Machine.inherit].
	stranded bool
}

// notice works out what following a new charter asks of the copy.
func (u *catchUp) notice(self ID, old, c *Charter) {
	seated := func(c *Charter) bool { return c.Seat(self) != nil && !c.Seat(self).Standing.Gone() }
	switch {
	case c.Host == self:
		if old == nil || old.Host != self {
			u.pending = append(u.pending, Trust{})
		}
	case old == nil:
	case !c.Lineage.Stands(old.Term()), seated(old) && !seated(c), old.Term() != c.Term() && u.skips(c):
		u.pending = append(u.pending, Resync{})
	}
}

// skips reports whether another host came between the settled charter and c. A barrier covers only its own host's seizures.
func (u *catchUp) skips(c *Charter) bool {
	return u.settled != nil && len(c.Lineage) > 1 && c.Lineage[len(c.Lineage)-2].Last > u.settled.Term().Number
}

// Settled returns the charter on which the copy of the world stands, or nil. It trails the one that this peer follows.
func (m *Machine) Settled() *Charter { return m.catchUp.settled }

// Decide returns what the copy of the world must do next, or nil. Call it until it does, after any input.
func (m *Machine) Decide(now time.Duration) Decision {
	u, c := &m.catchUp, m.charter
	if len(u.pending) > 0 {
		next := u.pending[0]
		u.pending = u.pending[1:]
		return next
	}
	// A poll that has run out of time goes ahead on what there is, even if the last host's log has gaps.
	overdue := m.poll != nil && m.poll.overdue(now)
	switch {
	case overdue && !m.replica.Synced():
		u.stranded = u.settled == nil || u.settled.Room != c.Room
		return Trust{}
	case overdue && u.stranded && u.settled != nil:
	case c != u.settled && (overdue || m.replica.Synced() && m.replica.Position(c.Host) >= c.Barrier):
		m.settle(c)
		return Settle{c}
	case m.poll == nil || !overdue && !m.poll.complete(&m.peers, m.replica):
		return nil
	case c != u.settled:
		m.settle(c)
		return Settle{c}
	}
	return Seize{Term: m.NextTerm(), Lost: m.poll.lost}
}

func (m *Machine) settle(c *Charter) {
	old := m.catchUp.settled
	m.catchUp.settled = c
	m.version++
	if old == nil || old.Term() != c.Term() {
		m.fence.lift(c.Term())
	}
	m.restate()
}
