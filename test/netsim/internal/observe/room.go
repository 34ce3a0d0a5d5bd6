package observe

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim/internal/report"
)

const (
	// A room is established after 15 s by its own clock. These leave a margin on either side.
	surelyYoung, surelyEstablished = 12 * time.Second, 18 * time.Second
	// clocksAgree is how far apart the clocks of a settled room may be.
	clocksAgree = 250 * time.Millisecond
)

// room is one that some peer has founded.
type room struct {
	foundedAt time.Duration
	world     uint64
	// loaded means that it began from a save, or has taken one of another world in.
	loaded bool
	// visitors counts the processes that have ever been in it.
	visitors int
	// bans has those that all of its members have shown at once.
	bans []peer.PlayerID
}

// rooms follows what must outlast a fault or a merge: the room itself, its host and its bans.
type rooms struct {
	byID map[uint64]*room
	// hostMayMove is set once something has given the room a reason to choose another host.
	hostMayMove bool
	// anyFrozen is set once a machine has slept, after which it may misjudge its room's age.
	anyFrozen bool
	// outnumbered has the peers that have been without a majority.
	outnumbered map[int]bool
}

// HostMayMove notes a reason for the host to change: it is told to, or some connection is worse than another.
func (o *Observer) HostMayMove() { o.rooms.hostMayMove = true }

// Freezing notes that a machine is going to sleep.
func (o *Observer) Freezing() { o.rooms.anyFrozen = true }

// World is the copy of the world that one room has.
type World struct {
	id     uint64
	loaded bool
}

// LostTo reports whether w has given way to another copy of itself, as a save does to its live world.
func (w World) LostTo(now World) bool { return w.id != now.id && (w.loaded || now.loaded) }

// World returns the one that the subject had at its last Update.
func (s *Subject) World() World { return s.shownWorld }

// noteWorld trails the room that the subject has entered, until its store has caught up. It also notes a lost verdict
// as a reunion, since the winners may all be peers that have yet to finish joining, and so were never seen to be apart.
func (s *Subject) noteWorld() {
	s.process.Lock()
	defer s.process.Unlock()
	c := s.node.Leases.Charter()
	if c.Room == s.clock.room {
		s.shownWorld = World{c.Room, s.o.rooms.byID[c.Room].loaded}
	}
	if s.shownTerm != (lww.Term{}) && !c.Lineage.Stands(s.shownTerm) {
		s.reunion = s.o.Now()
	}
	s.shownTerm = c.Term()
}

// EverSplit reports whether a fault has ever left two members with no path between them.
func (o *Observer) EverSplit() bool { return o.reach.troubled || o.reach.changedAt > 0 }

// enter notes that a subject is in another room, and checks that its own was right to yield.
func (s *Subject) enter(id uint64) {
	o, now := s.o, s.o.Now()
	from, to := o.rooms.byID[s.clock.room], o.rooms.byID[id]
	if to == nil {
		to = &room{foundedAt: now, world: s.charter().World, loaded: s.loaded}
		o.rooms.byID[id] = to
	}
	to.visitors++
	if !s.ready || from == nil {
		return
	}
	s.merged, o.rooms.hostMayMove = true, true
	to.loaded = to.loaded || from.loaded && from.world != to.world
	o.Enter(report.RoomsMerged)
	if s.loaded {
		o.Enter(report.SaveMetWorld)
	}
	side := 0
	for _, other := range o.members {
		if other.clock.room == s.clock.room && other.running() && s.connected(other, now-2*newsTime) {
			side++
		}
	}
	switch age := now - from.foundedAt; {
	case age < surelyEstablished+newsTime || o.rooms.anyFrozen:
	case s.shownWorld.id != s.clock.room: // It never received that room's world.
	case now-to.foundedAt < surelyYoung:
		o.Fail("room", s.number, "left a room that was %v old for one that had just been founded", age.Round(time.Second))
	case side > to.visitors:
		o.Fail("room", s.number, "left an established room of %d for one of %d", side, to.visitors)
	}
}

// sampleMajority notes the members whose side could lose a heal.
func (o *Observer) sampleMajority() {
	if o.reach.islands <= 1 {
		return
	}
	sizes := map[int]int{}
	for _, s := range o.members {
		if o.Now()-s.readyAt > newsTime {
			sizes[s.island]++
		}
	}
	for _, s := range o.members {
		if 2*sizes[s.island] <= len(o.members)+len(o.gone) {
			o.rooms.outnumbered[s.number] = true
		}
	}
}

// checkHost fails the run if a host that kept its majority, and that no event named, is deposed by a later member.
func (s *Subject) checkHost() {
	o, was := s.o, s.hosts
	s.hosts = s.peer.Host() == s.peer.Domain()
	if !was || s.hosts || !o.BuiltIn || o.rooms.hostMayMove || o.named[s.number] || o.rooms.outnumbered[s.number] {
		return
	}
	// An earlier member that comes back is host again.
	if slices.ContainsFunc(o.members, func(next *Subject) bool {
		return next.peer.Domain() == s.peer.Host() && o.readyAt[next.number] > s.readyAt+seniorBy
	}) {
		o.Fail("room", s.number, "was host of the larger side all along, and domain %d has taken over", s.peer.Host())
	}
}

// Banned watches for a ban to reach every member of a whole room. From then on it must stand.
func (o *Observer) Banned(s *Subject) {
	s.banned, o.outcasts[s.number] = true, true
	o.bans = append(o.bans, s.peer.Player())
}

func (s *Subject) bans(player peer.PlayerID) bool {
	return slices.ContainsFunc(s.peer.Banned(), func(m peer.Member) bool { return m.Player == player })
}

// trails reports whether the subject follows a charter that its game has yet to be shown.
func (s *Subject) trails() bool {
	s.process.Lock()
	defer s.process.Unlock()
	return s.node.Mesh.Charter() != s.node.Leases.Charter()
}

func (o *Observer) sampleBans() {
	o.bans = slices.DeleteFunc(o.bans, func(player peer.PlayerID) bool {
		if len(o.members) == 0 || o.reach.troubled {
			return false
		}
		id := o.members[0].clock.room
		if slices.ContainsFunc(o.members, func(s *Subject) bool { return s.clock.room != id || !s.bans(player) || s.trails() }) {
			return false
		}
		o.rooms.byID[id].bans = append(o.rooms.byID[id].bans, player)
		o.Enter(report.BanSpread)
		return true
	})
}

// concludeBans checks the room that the peers have agreed on.
func (o *Observer) concludeBans() {
	for _, s := range o.members {
		for _, player := range o.rooms.byID[s.clock.room].bans {
			if !s.bans(player) || s.peer.Player() == player {
				o.Fail("room", s.number, "no longer bans player %v, as the whole room once did", player)
			}
		}
	}
}

// disputeClocks returns nil if the members' clocks agree.
func (o *Observer) disputeClocks() *Dispute {
	var leads []time.Duration
	for _, s := range o.members {
		lead, _ := o.readClock(s)
		leads = append(leads, lead)
	}
	if spread := slices.Max(leads) - slices.Min(leads); spread > clocksAgree {
		return Disputef(report.NoPeer, "the clocks are %v apart", spread.Round(time.Millisecond))
	}
	return nil
}
