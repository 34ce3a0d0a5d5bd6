package ownership

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

const (
	// A member that has not answered, or has not handed over what it claimed, by now is passed over.
	pollTimeout = 3 * time.Second
	fenceLife   = pollTimeout + 3*time.Second
	// A poll that a member has disputed is taken again after this long.
	repollAfter = 100 * time.Millisecond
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
	// disputedAt is when a member said that it can reach one of the lost, or zero.
	disputedAt time.Duration
}

// fence is a member's promise to the host that polled it: to take up no grant
// that it did not report, and to treat the lost as absent even if they return.
type fence struct {
	by mesh.ID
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

func (l *Leases) setFence(f fence) {
	if f.reported != nil || l.fence.reported != nil {
		l.rosterVersion++
	}
	l.fence = f
}

// abandonPoll releases the members from their promises, with a poll that names nobody.
func (l *Leases) abandonPoll(now time.Duration) {
	if l.poll != nil && len(l.poll.lost) > 0 {
		for _, id := range slices.Sorted(maps.Keys(l.poll.answered)) {
			l.mesh.Post(now, id, wire.Start(wire.Poll).Uvarint(0).Uint32(0), mesh.Urgent)
		}
	}
	l.poll = nil
}

// ask polls the reachable members that have not been polled yet.
func (l *Leases) ask(now time.Duration, lost []mesh.ID) {
	old := cmp.Or(l.poll, &poll{})
	disputed := old.disputedAt != 0 && now-old.disputedAt >= repollAfter
	if l.poll == nil || disputed || slices.ContainsFunc(lost, func(id mesh.ID) bool { return !slices.Contains(old.lost, id) }) {
		l.poll = &poll{number: uint64(now)>>1 | 1, lost: lost, began: now, answered: map[mesh.ID]bool{l.self: true}, furthest: map[mesh.ID]uint64{}}
		if disputed {
			l.poll.began = old.began
		}
	}
	w := wire.Start(wire.Poll).Uvarint(l.poll.number).Uint32(l.mesh.NextTerm().Number)
	for _, id := range l.poll.lost {
		w = w.Uint64(uint64(id))
	}
	for id := range l.mesh.Reached() {
		if _, asked := l.poll.answered[id]; !asked {
			l.poll.answered[id] = false
			l.mesh.Post(now, id, w, mesh.Urgent)
		}
	}
}

func (l *Leases) onPoll(now time.Duration, from mesh.ID, r wire.Reader) error {
	number, term, c := r.Uvarint(), r.Uint32(), l.mesh.Charter()
	var positions wire.Writer
	reported, disputed := map[mesh.ID]uint64{}, false
	for len(positions) < 8*maxLost && r.More() {
		id := mesh.ID(r.Uint64())
		positions = positions.Uvarint(l.gossip.Position(id))
		// A host that hands over is in the poll for the sake of its log, and is not lost.
		if c != nil && (id != c.Host || !l.mesh.Reachable(id) || from != l.mesh.Acting()) {
			reported[id], disputed = l.gossip.Position(id), disputed || l.mesh.Reachable(id) && c.Present(id)
		}
	}
	switch {
	case r.End() != nil:
		return r.Err()
	case number == 0:
		if from == l.fence.by {
			l.setFence(fence{})
		}
		return nil
	case c != nil && !disputed && (from == l.mesh.Acting() || from == c.Host): // Anyone may ask, but only the host is promised anything.
		if from != l.fence.by {
			maps.Copy(reported, l.fence.reported)
		}
		l.setFence(fence{by: from, reported: reported, term: term, until: now + fenceLife})
	}
	l.mesh.Post(now, from, wire.Start(wire.PollReply).Uvarint(number).Flags(disputed).Raw(positions), mesh.Urgent)
	return nil
}

func (l *Leases) onPollReply(now time.Duration, from mesh.ID, r wire.Reader) error {
	p := l.poll
	if p == nil || r.Uvarint() != p.number {
		return r.Err()
	}
	var disputed bool
	if r.Flags(&disputed); disputed && p.disputedAt == 0 {
		p.disputedAt = now | 1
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
	return l.gossip.Synced() && p.disputedAt == 0
}
