package confirm

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// One of a pair goes on alone sooner than a minority does. The other has no quorum either, and has most likely crashed.
	pairWait     = 10 * time.Second
	minorityWait = 30 * time.Second
	// The game's word to go on alone holds for this long, which covers the election of a host.
	insistFor    = 10 * time.Second
	rollInterval = 500 * time.Millisecond
)

// quorum tracks whether this peer's side can confirm.
type quorum struct {
	// heldAt is when it last could.
	heldAt      time.Duration
	insistUntil time.Duration

	// roll stands in for the committee in a room that has no log. Like a committee,
	// it changes only while a majority of it can be reached.
	roll []mesh.ID
	// wholeAt is when all of it last could be.
	wholeAt, rollAt time.Duration
}

func (q *quorum) callRoll(now time.Duration, room Room) {
	q.rollAt = now + rollInterval
	q.roll = slices.DeleteFunc(q.roll, room.Gone)
	reached := count(q.roll, room.Reachable)
	switch {
	case reached == len(q.roll), 2*reached > len(q.roll) && now-q.wholeAt >= replaceAfter:
		q.roll, q.wholeAt = room.Members(), now
	case 2*reached <= len(q.roll):
		q.wholeAt = now
	}
}

// voters returns those of whom a majority is a quorum.
func (r *Replica) voters() []mesh.ID {
	if r.Begun() {
		return r.log.chain.head().ids
	}
	return r.quorum.roll
}

// HasQuorum reports whether this peer can reach a majority of the committee.
func (r *Replica) HasQuorum() bool {
	return len(r.voters()) == 0 || majority(r.voters(), r.room.Reachable)
}

// leader returns the leader, if there is one that can commit.
func (r *Replica) leader(now time.Duration) (leadership, bool) {
	l := r.follower.leadership
	return l, r.Begun() && l.head == r.log.head() && now-r.follower.ledAt < bulletinLife && r.room.Reachable(l.leader) && r.HasQuorum()
}

// Working reports whether the log has a leader that can commit.
func (r *Replica) Working(now time.Duration) bool {
	_, ok := r.leader(now)
	return ok
}

func (r *Replica) tendQuorum(now time.Duration) {
	q := &r.quorum
	if !r.Begun() && now >= q.rollAt {
		q.callRoll(now, r.room)
	}
	if r.Working(now) || !r.Begun() && r.HasQuorum() && !r.calls.waiting() {
		q.heldAt = now
	}
}

// GoAlone has this peer's side go on without its quorum, if it has none.
func (r *Replica) GoAlone(now time.Duration) {
	r.quorum.insistUntil = now + insistFor
	r.report(now)
	r.settle(now)
}

// aloneAt returns when this peer would have its side go on alone, if there is no leader by then.
func (r *Replica) aloneAt(now time.Duration) time.Duration {
	q, voters := &r.quorum, r.voters()
	accounted := func(id mesh.ID) bool { return r.room.Reachable(id) || r.room.Gone(id) }
	switch {
	case now < q.insistUntil:
		return now
	case !r.HasQuorum() && count(voters, accounted) == len(voters):
		return now // The others have gone for good, so there is no other side to wait for.
	case r.cfg.AloneAfter < 0:
		return never
	case r.cfg.AloneAfter > 0:
		return q.heldAt + r.cfg.AloneAfter
	case len(voters) == 2:
		return q.heldAt + pairWait
	}
	return q.heldAt + minorityWait
}

func (r *Replica) onGoAlone(now time.Duration, from mesh.ID, head hash) error {
	if from == r.room.Host() && r.Begun() && head == r.log.head() && !r.Working(now) {
		r.fork(now, r.log.at)
	}
	return nil
}

// fork has this peer's side go on alone, from this peer's log.
func (r *Replica) fork(now time.Duration, sure position) {
	f := &fork{Founder: r.self, Base: r.reach(), Sure: sure, Confirmed: r.log.ledger.Confirmed()}
	var tail []entry
	if r.voter != nil {
		tail = r.voter.tail(r.log.at)
	}
	r.found(now, f, tail)
}

// found hands the log to a committee of this peer's side, on nobody's leave.
func (r *Replica) found(now time.Duration, f *fork, tail []entry) {
	// This peer serves, because the host takes a log from its committee.
	chosen := choose(r.room, []mesh.ID{r.self}, func(id mesh.ID) bool { return id == r.self || !r.reports.leaving[id] })
	r.log.found(r.room.ID(), identities(r.cfg.Keys, chosen), f, tail)
	r.changeLog(now)
	if !r.hosts() {
		r.send(now, r.room.Host(), encode(wire.LogStatus, r.status(now)))
	}
}
