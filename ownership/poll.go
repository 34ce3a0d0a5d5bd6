package ownership

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/link"
	"github.com/dunlin/dunlin/internal/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A member that has not answered, or has not handed over what it claimed, by now is passed over.
	pollTimeout = 3 * time.Second
	fenceLife   = pollTimeout + 3*time.Second
	maxLost     = 4 * mesh.MaxMembers
)

// poll is the host's question to the room before a new term: how much of the
// lost members' logs does each of you have? A grant from a lost holder may have
// reached anyone. Once the host has caught up with every answer it knows all the
// grants that can be acted on, because a member acts on none that it did not report.
type poll struct {
	number uint64
	lost   []mesh.ID
	began  time.Duration
	// answered has everyone who was asked.
	answered map[mesh.ID]bool
	furthest map[mesh.ID]uint64
}

// fence is a member's promise to the host that polled it.
type fence struct {
	// reported has what it said of each lost member's log.
	reported map[mesh.ID]uint64
	// It lasts until the term that the poll was for, or a timeout if that never comes.
	term  uint32
	until time.Duration
}

func (f *fence) blocks(grant lww.Stamp) bool {
	seq, fenced := f.reported[grant.Author]
	return fenced && grant.Seq > seq
}

// ask polls the reachable members that have not been polled yet.
func (l *Leases) ask(now time.Duration, lost []mesh.ID) {
	if l.poll == nil || slices.ContainsFunc(lost, func(id mesh.ID) bool { return !slices.Contains(l.poll.lost, id) }) {
		l.poll = &poll{number: uint64(now) >> 1, lost: lost, began: now, answered: map[mesh.ID]bool{l.self: true}, furthest: map[mesh.ID]uint64{}}
	}
	w := wire.Start(wire.Poll).Uvarint(l.poll.number).Uint32(l.mesh.NextTerm().Number)
	for _, id := range l.poll.lost {
		w = w.Uint64(uint64(id))
	}
	for id := range l.mesh.Reached() {
		if _, asked := l.poll.answered[id]; !asked {
			l.poll.answered[id] = false
			l.mesh.Post(now, id, w, link.Urgent)
		}
	}
}

func (l *Leases) onPoll(now time.Duration, from mesh.ID, r wire.Reader) error {
	number, term := r.Uvarint(), r.Uint32()
	reply, reported := wire.Start(wire.PollReply).Uvarint(number), map[mesh.ID]uint64{}
	for r.More() && len(reported) < maxLost {
		id := mesh.ID(r.Uint64())
		reported[id] = l.gossip.Position(id)
		reply = reply.Uvarint(reported[id])
	}
	if r.End() != nil {
		return r.Err()
	}
	// Anyone may ask, but only the host can hold this peer to its answer.
	if c := l.mesh.Charter(); c != nil && (from == l.mesh.Acting() || from == c.Host) {
		// A host that steps down is in the poll for the sake of its log, and is not lost.
		if l.mesh.Reachable(c.Host) {
			delete(reported, c.Host)
		}
		maps.Copy(reported, l.fence.reported)
		l.fence = fence{reported: reported, term: term, until: now + fenceLife}
	}
	l.mesh.Post(now, from, reply, link.Urgent)
	return nil
}

func (l *Leases) onPollReply(now time.Duration, from mesh.ID, r wire.Reader) error {
	p := l.poll
	if r.Uvarint() != cmp.Or(p, &poll{}).number || p == nil {
		return r.Err()
	}
	for _, id := range p.lost {
		has := lww.Stamp{Author: id, Seq: r.Uvarint()}
		p.furthest[id] = max(p.furthest[id], has.Seq)
		l.gossip.Want(now, from, has)
	}
	p.answered[from], l.overseeAt = true, now
	return r.End()
}

// polled reports whether all have answered, and this peer has caught up with them.
func (l *Leases) polled(now time.Duration) bool {
	p := l.poll
	if now-p.began >= pollTimeout {
		return true
	}
	for id, answered := range p.answered {
		if !answered && l.mesh.Reachable(id) {
			return false
		}
	}
	for id, seq := range p.furthest {
		if l.gossip.Position(id) < seq {
			return false
		}
	}
	return l.gossip.Synced()
}
