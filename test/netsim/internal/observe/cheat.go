package observe

import "github.com/dunlin/dunlin/internal/core/node"

// Node returns the state machine that the subject's driver runs.
func (s *Subject) Node() *node.Node { return s.node }

// Disown leaves a cheater out of every figure from now on. Its process goes on,
// so unlike a crash this is no fault: it excuses nothing, and needs no repair.
func (s *Subject) Disown() {
	o := s.o
	lastFault, broken := o.reach.lastFault, o.routes.broken
	s.log.disowned, o.rooms.hostMayMove = true, true
	s.End(false)
	o.reach.lastFault, o.routes.broken = lastFault, broken
	for _, other := range o.members {
		other.relations[s.index].cutOff = true
	}
}

// Cheated counts packets and decisions in which a cheater misbehaved.
func (o *Observer) Cheated(attempts int) { o.report.Cheats.Attempted += attempts }

// Duped counts a write that a game was shown, though the cheater had no right to make it.
func (o *Observer) Duped() { o.report.Cheats.Succeeded++ }
