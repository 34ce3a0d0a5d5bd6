package confirm

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

// preside has the host find a committee for a side that wants one: the room's first, or a fork.
func (r *Replica) preside(now time.Duration) {
	all := &r.reports
	maps.DeleteFunc(all.heard, func(id mesh.ID, rep *report) bool { return now-rep.at > reportWait || !r.room.Reachable(id) })
	wanted := r.hosts() && !r.Working(now) && all.some(func(rep *report) bool {
		return rep.Head == r.log.head() && (rep.Insists || rep.Waiting && !r.Begun())
	})
	if !wanted {
		all.wantedSince = 0
		return
	}
	if all.wantedSince == 0 {
		all.wantedSince = now | 1
	}
	switch {
	case r.download != nil || r.rivals.pressing(now):
	case r.Begun():
		r.orderFork(now)
	default:
		r.beginLog(now)
	}
}

// beginLog founds the room's first committee. It calls the roll first: a host that has only
// just taken over may not have heard of a log that its predecessor began.
func (r *Replica) beginLog(now time.Duration) {
	all, members := &r.reports, r.room.Members()
	waited := now - all.wantedSince
	everyone := count(members, func(id mesh.ID) bool { return id == r.self || all.heard[id] != nil }) == len(members)
	rumoured := r.Arriving(now) || all.some(func(rep *report) bool { return rep.Head != hash{} })
	insisted := all.some(func(rep *report) bool { return rep.Insists })
	if now >= r.quorum.rollAt || len(members) == 1 {
		r.quorum.callRoll(now, r.room)
	}
	switch {
	case !r.HasQuorum() && !insisted:
	case !everyone && waited < reportWait, rumoured && waited < hintLife:
		if now >= all.actAt {
			all.actAt = now + rollInterval
			r.publish(now, hash{}, nil)
		}
	case r.HasQuorum():
		r.found(now, nil, nil)
	default:
		r.found(now, &fork{Founder: r.self}, nil)
	}
}

// orderFork has the peer with the most of the log go on from it, so that the side loses nothing that any of it has.
func (r *Replica) orderFork(now time.Duration) {
	all, head := &r.reports, r.log.head()
	// A quorum that can be reached is most likely holding an election.
	if now < all.actAt || r.HasQuorum() && now-r.quorum.heldAt < minorityWait {
		return
	}
	awaited := func(id mesh.ID) bool {
		rep := all.heard[id]
		return id != r.self && r.room.Reachable(id) && (rep == nil || rep.Head != head)
	}
	if slices.ContainsFunc(r.voters(), awaited) && now-all.wantedSince < reportWait {
		return
	}
	best, reach := r.self, r.reach()
	for _, id := range slices.Sorted(maps.Keys(all.heard)) {
		if rep := all.heard[id]; rep.Head == head && rep.Reach.compare(reach) > 0 {
			best, reach = id, rep.Reach
		}
	}
	all.actAt = now + reportWait
	r.send(now, best, encode(wire.GoAlone, head))
}
