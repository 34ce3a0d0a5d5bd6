package confirm

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	reportInterval = time.Second
	// The host waits this long for the reports that it wants, before it decides with those that it has.
	reportWait = 2500 * time.Millisecond
	// A leaver waits this long for another to take its place on the committee.
	reliefWait = 3 * time.Second
)

// reports has the statuses that others have sent this peer, and the state of its own.
type reports struct {
	heard map[mesh.ID]*report
	// leaving has the members that have asked not to serve.
	leaving map[mesh.ID]bool
	// wantedSince is since when the host has been asked for a committee, and actAt is when it may next act on that.
	wantedSince, actAt time.Duration

	sent   status
	sentAt time.Duration
	// asked is set when a host that has no log calls the roll.
	asked bool
	// leftAt is when this peer began to leave, if it was on the committee then.
	leftAt time.Duration
}

type report struct {
	status
	at, fetchedAt time.Duration
	// fetching is set while the host awaits the member's chain.
	fetching bool
}

// answered reports whether a peer's chain is worth checking: it is heeded, or was asked for.
func (all *reports) answered(from mesh.ID, heeded bool) bool {
	rep := all.heard[from]
	if rep == nil || !rep.fetching {
		return heeded
	}
	rep.fetching = false
	return true
}

// some reports whether some member's status is such that is holds.
func (all *reports) some(is func(*report) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(all.heard)), is)
}

func (all *reports) leaves(id mesh.ID) {
	if all.leaving == nil {
		all.leaving = map[mesh.ID]bool{}
	}
	all.leaving[id] = true
}

func (r *Replica) status(now time.Duration) status {
	s := status{Head: r.log.head(), Index: r.log.at.Index, Reach: r.reach(), Leaving: r.reports.leaving[r.self]}
	if !r.Working(now) {
		s.Waiting = r.calls.waiting()
		s.Insists = (s.Waiting || now < r.quorum.insistUntil) && now >= r.aloneAt(now)
	}
	return s
}

// report tells the host what it needs to know: that this peer has a call and no leader, that its
// log may be the one to go on from, or that the host's log is not the same. A sound room sends none.
func (r *Replica) report(now time.Duration) {
	own, host := &r.reports, r.follower.host
	agreed := host.fresh(now) && host.peer == r.room.Host() && host.head == r.log.head()
	differs := r.Begun() && !r.hosts() && !agreed
	ahead := r.log.trusts(r.self) || host.index < r.log.at.Index
	s := r.status(now)
	relief := s.Leaving && r.log.trusts(r.self)
	due := now-own.sentAt >= reportInterval && (s.Waiting || s.Insists || relief || differs || r.Begun() && !r.Working(now) && ahead)
	news := s.Waiting && !own.sent.Waiting || s.Insists && !own.sent.Insists || relief && !own.sent.Leaving
	own.sent = s
	if !due && !news && !own.asked {
		return
	}
	own.sentAt, own.asked = now, false
	msg := encode(wire.LogStatus, s)
	r.send(now, r.room.Host(), msg)
	if relief {
		for _, id := range r.voters() {
			r.send(now, id, msg)
		}
	}
}

// challenge asks the leader to prove the committee's quorum.
func (r *Replica) challenge(now time.Duration) {
	if l, ok := r.leader(now); ok && (r.hosts() || l.leader == r.self) {
		r.send(now, l.leader, encode(wire.LogStatus, status{Head: l.head, Reach: r.reach(), Challenged: true}))
	}
}

func (r *Replica) onStatus(now time.Duration, from mesh.ID, s status) error {
	all := &r.reports
	if s.Leaving {
		maps.DeleteFunc(all.leaving, func(id mesh.ID, _ bool) bool { return r.room.Gone(id) })
		all.leaves(from)
	}
	if s.Challenged && r.desk != nil && s.Head == r.log.head() && (from == r.room.Host() || from == r.self) {
		r.desk.challenged = true
	}
	if !r.hosts() {
		return nil
	}
	if all.heard == nil {
		all.heard = map[mesh.ID]*report{}
	}
	rep := all.heard[from]
	if rep == nil {
		rep = &report{fetchedAt: now - fetchInterval}
		all.heard[from] = rep
	}
	rep.status, rep.at = s, now
	unknown := s.Head != hash{} && r.log.chain.find(s.Head) < 0
	ahead := s.Head == r.log.head() && s.Index > r.log.at.Index && r.log.trusts(from)
	if (unknown || ahead) && r.download == nil && now-rep.fetchedAt >= fetchInterval {
		rep.fetching, rep.fetchedAt = true, now
		r.fetch(now, from)
	}
	r.preside(now)
	return nil
}

// Leave asks for this peer to be taken off the committee, so that the others keep their quorum.
// It reports whether that is done, or cannot be, and this peer's calls have their outcomes.
func (r *Replica) Leave(now time.Duration) bool {
	own := &r.reports
	if r.calls.waiting() && r.HasQuorum() {
		return false
	}
	if !own.leaving[r.self] {
		own.leaves(r.self)
		own.leftAt = now - reliefWait
		if r.log.trusts(r.self) {
			own.leftAt = now
		}
	}
	relieved := !r.log.trusts(r.self) && r.Working(now)
	// A successor that is still fetching the ledger from this peer needs it to stay.
	waited := now-own.leftAt >= reliefWait && (r.upload.data == nil || now-r.upload.servedAt >= partTimeout)
	anyStays := slices.ContainsFunc(r.room.Members(), func(id mesh.ID) bool { return !own.leaving[id] })
	return !r.Begun() || relieved || waited || !r.HasQuorum() || !anyStays
}
