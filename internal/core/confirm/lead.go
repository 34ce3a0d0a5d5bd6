package confirm

import (
	"bytes"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// The host and the leader each publish at least this often, so that a peer learns what it has missed.
	bulletinInterval = time.Second
	// A member that cannot be reached for this long is replaced.
	replaceAfter = 3 * time.Second
	// The leader tries this often to hand the lead to the host.
	yieldInterval = 5 * time.Second
	// The host looks this often for a committee that is nearer to it.
	reviewInterval = time.Second
	sweepInterval  = 5 * time.Second
	// maxSweep keeps a sweep within the room that a letter has beside the largest call.
	maxSweep    = 768
	maxUnseated = 2 * maxMembers
)

func (r *Replica) onRaft(now time.Duration, from mesh.ID, msg []byte) error {
	_, body := wire.Open(msg)
	head, m, err := decodeRaft(from, r.self, body)
	switch {
	case err != nil:
		return err
	case r.voter != nil && head == r.voter.committee.hash:
		host := r.room.Host()
		// One member must not be able to depose a host that is leading well, by naming a later term.
		if from != host && m.GetTerm() > r.voter.term && r.room.Reachable(host) && r.voter.ledBy(now, host) {
			return nil
		}
		r.voter.step(now, m, r.log.at.Index)
		r.vote(now)
	case len(m.GetEntries()) == 0 && r.log.chain.find(head) < 0:
		r.unseated = append(r.unseated[max(0, len(r.unseated)+1-maxUnseated):], letter{from, bytes.Clone(msg)})
	}
	return nil
}

// vote carries out what raft has decided.
func (r *Replica) vote(now time.Duration) {
	v := r.voter
	if v == nil {
		return
	}
	out, committed := v.drain(now)
	for _, l := range out {
		r.send(now, l.peer, l.msg)
	}
	// What the ledger has already came in a bulletin.
	applied := slices.DeleteFunc(committed, func(e entry) bool { return !r.log.apply(e, r.cfg.Keys) })
	if !v.leads() {
		r.desk = nil
		return
	}
	if r.desk == nil || r.desk.term != v.term {
		r.desk = newDesk(now, v.term)
		r.publish(now, r.log.head(), nil)
	}
	for len(applied) > 0 {
		run := firstRun(applied)
		r.publish(now, r.log.head(), run)
		applied = applied[len(run):]
	}
}

// publish tells the room how far the log has got, with some entries that follow on from a committee.
func (r *Replica) publish(now time.Duration, head hash, entries []entry) {
	b := bulletin{Head: head, Index: r.log.at.Index, Entries: entries}
	if r.voter != nil && r.voter.followed(now) && head == r.log.head() {
		b.Term = r.voter.term
		r.follower.ledBy(now, leadership{head, r.self, b.Term})
	}
	r.toldAt = now
	r.cfg.Network.Publish(now, marshal(b))
}

// lead proposes the next batch, if this peer leads and there is one.
func (r *Replica) lead(now time.Duration) {
	d := r.desk
	if d == nil {
		return
	}
	d.deadline = never
	// Until it has applied an entry of its own term, a leader may not know all that is committed.
	if d.closed || r.log.next != nil || r.log.at.Term != d.term || !r.voter.followed(now) {
		return
	}
	if successors := r.successors(now); successors != nil {
		d.closed = r.voter.propose(batch{Successors: successors})
		r.dirty = r.dirty || d.closed
		return
	}
	if host := r.room.Host(); host != r.self && r.voter.active(now, host) && now >= d.yieldAt {
		d.yieldAt = now + yieldInterval
		r.voter.yield(host)
		r.dirty = true
		return
	}
	idle := r.voter.last().Index == r.log.at.Index
	b := batch{Orders: d.next(now, idle, r), Forget: r.sweep(now)}
	if len(b.Orders)+len(b.Forget) == 0 {
		return
	}
	if r.voter.propose(b) {
		r.dirty = true
	} else {
		d.release(b.Orders)
	}
}

// successors returns the committee to hand the log on to, or nil if this one will do.
func (r *Replica) successors(now time.Duration) []mesh.Identity {
	d, sitting := r.desk, r.log.chain.head().ids
	fit := func(id mesh.ID) bool {
		return !r.reports.leaving[id] && !r.room.Gone(id) && d.missingFor(now, id, r.room.Reachable(id)) < replaceAfter
	}
	chosen := choose(r.room, sitting, fit)
	if r.hosts() && now >= d.reviewAt {
		d.reviewAt = now + reviewInterval
		chosen = d.prefer(r.room, chosen, choose(r.room, nil, fit))
	}
	same := len(chosen) == len(sitting) && count(chosen, r.log.trusts) == len(sitting)
	if same && !d.challenged || !majority(chosen, r.room.Reachable) {
		return nil
	}
	members := identities(r.cfg.Keys, chosen)
	if len(members) < len(chosen) {
		return nil
	}
	return members
}

// sweep returns the accounts of ordinary entities that are no more. They are left alone until their
// space is wanted, because a player who has been away for long may yet bring its entities back.
func (r *Replica) sweep(now time.Duration) []lww.ID {
	if now < r.desk.sweepAt {
		return nil
	}
	r.desk.sweepAt = now + sweepInterval
	r.desk.tidy(now, r)
	if !r.log.ledger.Crowded() {
		return nil
	}
	ended := r.log.ledger.Where(func(id lww.ID, a *ledger.Account) bool { return !a.Scarce() && !r.cfg.World.Body(id).Live })
	return ended[:min(len(ended), maxSweep)]
}
