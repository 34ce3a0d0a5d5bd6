package observe

import (
	"slices"

	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/peer"
)

// cheater is a run that has been disowned.
type cheater struct {
	domain peer.Domain
	run    mesh.ID
}

// Node returns the state machine that the subject's driver runs.
func (s *Subject) Node() *node.Node { return s.node }

// Disown leaves a cheater out of every figure from now on. Its process goes on,
// so unlike a crash this is no fault: it excuses nothing, and needs no repair.
func (s *Subject) Disown() {
	o := s.o
	lastFault, broken := o.reach.lastFault, o.routes.broken
	s.log.disowned, o.rooms.hostMayMove = true, true
	o.Drain()
	o.cheaters = append(o.cheaters, cheater{s.peer.Domain(), s.id()})
	o.cheatsExpected.Store(true)
	// A lease that it took up while it was honest is no excuse for what it writes there later.
	o.grants = slices.DeleteFunc(o.grants, func(g grant) bool { return g.to == s.id() && s.position(g.by) >= g.seq })
	s.End(false)
	o.reach.lastFault, o.routes.broken = lastFault, broken
	for _, other := range o.members {
		other.relations[s.index].cutOff = true
	}
}

// Cheats reports whether the process has stopped playing the game, to misbehave.
func (s *Subject) Cheats() bool { return s.log.disowned }

// IsCheater reports whether a domain is, or was, a cheater's.
func (o *Observer) IsCheater(d peer.Domain) bool {
	return slices.ContainsFunc(o.cheaters, func(c cheater) bool { return c.domain == d })
}

// Forfeit reports whether a cheater was the last that the host knew to hold an entity. It may do as it likes with those.
func (o *Observer) Forfeit(e peer.Entity) bool { return o.forfeit[e] }

// Tainted reports whether a cheater has ever held an entity, and so may have written anything there.
func (o *Observer) Tainted(e peer.Entity) bool {
	_, ever := o.forfeit[e]
	return ever
}

func (o *Observer) sampleForfeits() {
	i := slices.IndexFunc(o.members, func(s *Subject) bool { return s.hosts })
	if len(o.cheaters) == 0 || i < 0 {
		return
	}
	host := o.members[i]
	host.process.Lock()
	defer host.process.Unlock()
	for r := range host.node.Store.Records() {
		if lease := r.Live(); lease != nil {
			e, cheats := peer.Entity(r.ID.Entity), o.IsCheater(node.Shown(host.node.Mesh.Charter(), lease.Holder))
			if cheats || o.Tainted(e) {
				o.forfeit[e] = cheats
			}
		}
	}
}

// Cheated counts packets and decisions in which a cheater misbehaved.
func (o *Observer) Cheated(attempts int) { o.report.Cheats.Attempted += attempts }

// checkAccusations fails the run if an honest member is reported for breaking the rules.
func (s *Subject) checkAccusations(events []peer.Event) {
	for i := 0; i < len(events) && s.o.BuiltIn; i++ {
		if e := &events[i]; e.Kind == peer.Misbehaved {
			for _, honest := range s.o.members {
				if honest.peer.Domain() == e.Domain && honest.clock.room == s.clock.room {
					s.o.Fail("room", s.number, "accuses peer %d, which is honest: %s", honest.number, e.Reason)
				}
			}
		}
	}
}

// CheckWritten counts an avatar's position as forged if it bears a tick that its player has yet to reach.
// A relay may alter a stream, so only a peer that has it straight from the player is judged.
func (s *Subject) CheckWritten(tag Tag, tick peer.Tick) {
	o := s.o
	if len(o.cheaters) == 0 || int(tag) < o.Scenario.World.NPCs {
		return
	}
	player := o.body(tag).writer
	if player != nil && player.playing() && player.clock.room == s.clock.room && s.hearsDirectly(player) && tick > player.peer.Tick() {
		o.report.Cheats.Succeeded++
	}
}

// hearsDirectly reports whether another's streams have come with no relay for a while, as far as s has looked.
func (s *Subject) hearsDirectly(other *Subject) bool {
	id, now := other.id(), s.o.Now()
	s.process.Lock()
	defer s.process.Unlock()
	if _, looked := s.relayedAt[other.index]; !looked || s.node.Mesh.Upstream(id) != id {
		s.relayedAt[other.index] = now
	}
	return now-s.relayedAt[other.index] > newsTime
}

// grant is a lease that its holder, or a host, has passed to another.
type grant struct {
	entity peer.Entity
	to     mesh.ID
	by     *Subject
	seq    uint64
}

// postGrants notes the leases that one of the subject's transactions has opened. Like post, it runs inside the driver's lock.
func (s *Subject) postGrants(store *lww.Store, tx lww.Stamp) {
	if !s.o.cheatsExpected.Load() {
		return
	}
	for r := range store.Records() {
		if l := r.Live(); l != nil && l.Grant == tx && l.Holder != tx.Author {
			s.post(note{kind: granted, entity: peer.Entity(r.ID.Entity), part: node.Part{Author: l.Holder, Seq: tx.Seq}})
		}
	}
}

// Defaced counts a cheater's write that a game was shown, unless an honest member has granted it the entity.
func (o *Observer) Defaced(e peer.Entity) {
	excuses := func(g grant) bool {
		return g.entity == e && slices.ContainsFunc(o.cheaters, func(c cheater) bool { return c.run == g.to })
	}
	if !slices.ContainsFunc(o.grants, excuses) {
		o.report.Cheats.Succeeded++
	}
}
