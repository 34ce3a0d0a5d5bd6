package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/peer"
)

const (
	// grantsInATerm is how many epochs share a term. A seizure takes the first of a new term's.
	grantsInATerm = 1 << 26
	// seizureLag is how long after two peers were apart one may still learn of a seizure from that time.
	seizureLag = 10 * time.Second
)

// Touch notes that an event of the scenario has affected a peer, which excuses every later seizure from it.
func (o *Observer) Touch(number int) { o.touched[number] = true }

// Aim notes that an event was aimed at a peer, and did not just affect it along with all the rest.
func (o *Observer) Aim(number int) { o.touched[number], o.named[number] = true, true }

// checkVoids fails the run if a game's writes are voided though no fault has stopped it, or parted it from another.
func (s *Subject) checkVoids(events []peer.Event) {
	i := slices.IndexFunc(events, func(e peer.Event) bool { return e.Kind == peer.Voided })
	if i < 0 || s.o.touched[s.number] || s.o.reach.changedAt > 0 || s.merged {
		return
	}
	s.o.Fail("ownership.needless_seizures", s.number, "was playing, and was told: %v", events[i])
}

// noteGrants remembers what s has handed on. Another peer may still take s for the holder when that is seized from its receiver.
func (s *Subject) noteGrants(events []peer.Event) {
	for i := range events {
		switch e := &events[i]; {
		case e.Kind == peer.Lost && e.Epoch%grantsInATerm != 0:
			s.gave[e.Entity] = true
		case e.Kind == peer.Acquired || e.Kind == peer.Despawned:
			delete(s.gave, e.Entity)
		}
	}
}

// checkSeizures counts the leases that s was given though their holder was
// playing, untouched, and not cut off from s by a fault of a third peer.
func (s *Subject) checkSeizures(events []peer.Event) {
	o := s.o
	if s.readyAt != o.readyAt[s.number] && o.Now()-s.readyAt < seizureLag {
		return // A restarted peer is given what its last run held, and is told that the host gave it.
	}
	for i := range events {
		e := &events[i]
		revived := func(other peer.Event) bool { return other.Kind == peer.Spawned && other.Entity == e.Entity }
		if e.Kind != peer.Acquired || e.Epoch%grantsInATerm != 0 || !s.ready || slices.ContainsFunc(events, revived) {
			continue
		}
		for _, holder := range o.members {
			if holder == s || holder.peer.Domain() != e.Domain || o.touched[holder.number] || !holder.playing() || holder.gave[e.Entity] {
				continue
			}
			if s.connected(holder, max(o.Now()-seizureLag, s.readyAt, holder.readyAt)) {
				o.report.Ownership.NeedlessSeizures++
				o.Fail("ownership.needless_seizures", s.number, "was given entity %v, seized from peer %d, which was playing", e.Entity, holder.number)
			}
		}
	}
}
