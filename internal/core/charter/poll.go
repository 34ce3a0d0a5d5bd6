package charter

import (
	"maps"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
)

const (
	// A member that has not answered, or has not handed over what it reported, by now is passed over.
	pollTimeout = 3 * time.Second
	// A poll that a member has disputed is taken again after this long.
	repollAfter = 100 * time.Millisecond
	maxLost     = 4 * MaxMembers
)

// poll is the host's question to the room before a new term: how much of the
// lost members' logs does each of you have? A grant from a lost holder may have
// reached anyone. Once the host has caught up with every answer it knows all the
// grants that can be acted on, because a member acts on none that it did not report.
type poll struct {
	number uint64
	lost   []ID
	began  time.Duration
	// answered has everyone who was asked.
	answered map[ID]bool
	// furthest has the longest that any answer gave for each of the lost.
	furthest []uint64
	// disputed means that a member can still reach one of the lost, as it said at disputedAt.
	disputed   bool
	disputedAt time.Duration
}

func (p *poll) overdue(now time.Duration) bool { return now-p.began >= pollTimeout }

// complete reports whether all who can have answered, and the host has caught up with them.
func (p *poll) complete(peers *peers, replica Replica) bool {
	for id, answered := range p.answered {
		if !answered && peers.reachable(id) {
			return false
		}
	}
	for i, id := range p.lost {
		if replica.Position(id) < p.furthest[i] {
			return false
		}
	}
	return replica.Synced() && !p.disputed
}

// ask polls the reachable peers that have not been polled yet. It starts again if more have been lost, or after a dispute.
func (m *Machine) ask(now time.Duration, lost []ID) {
	old := m.poll
	again := old != nil && old.disputed && now-old.disputedAt >= repollAfter
	if old == nil || again || slices.ContainsFunc(lost, func(id ID) bool { return !slices.Contains(old.lost, id) }) {
		m.poll = &poll{number: uint64(now)>>1 | 1, lost: lost, began: now, answered: map[ID]bool{m.cfg.Self: true}, furthest: make([]uint64, len(lost))}
		if again {
			m.poll.began = old.began
		}
	}
	w := wire.Start(wire.Poll).Uvarint(m.poll.number).Uint32(m.NextTerm().Number)
	for _, id := range m.poll.lost {
		w = w.Uint64(uint64(id))
	}
	for p := range m.peers.reached {
		if _, asked := m.poll.answered[p.ID]; !asked && m.credible(p) {
			m.poll.answered[p.ID] = false
			m.send(p.ID, w)
		}
	}
}

// abandonPoll releases the members from their promises, with a poll that has no number.
func (m *Machine) abandonPoll() {
	if m.poll != nil && len(m.poll.lost) > 0 {
		for _, id := range slices.Sorted(maps.Keys(m.poll.answered)) {
			if id != m.cfg.Self {
				m.send(id, wire.Start(wire.Poll).Uvarint(0).Uint32(0))
			}
		}
	}
	m.poll = nil
}

func (m *Machine) onPoll(now time.Duration, from ID, r wire.Reader) error {
	number, term, c := r.Uvarint(), r.Uint32(), m.charter
	var positions wire.Writer
	reported, disputed := map[ID]uint64{}, false
	for n := 0; n < maxLost && r.More(); n++ {
		id := ID(r.Uint64())
		position := m.replica.Position(id)
		positions = positions.Uvarint(position)
		// A host that hands over is in the poll for the sake of its log, and is not lost.
		if c != nil && (id != c.Host || !m.peers.reachable(id) || from != m.acting) {
			reported[id] = position
			disputed = disputed || m.peers.reachable(id) && c.Present(id)
		}
	}
	if err := r.End(); err != nil {
		return err
	}
	m.version++
	if number == 0 {
		m.fence.release(from)
		return nil
	}
	// Anyone may ask, but only the host is promised anything.
	if c != nil && !disputed && (from == m.acting || from == c.Host) {
		m.fence.raise(now, from, term, reported)
	}
	m.send(from, wire.Start(wire.PollReply).Uvarint(number).Flags(disputed).Raw(positions))
	return nil
}

func (m *Machine) onPollReply(now time.Duration, from ID, r wire.Reader) error {
	p := m.poll
	if p == nil || r.Uvarint() != p.number {
		return r.Err()
	}
	if answered, asked := p.answered[from]; answered || !asked {
		return nil
	}
	var disputed bool
	r.Flags(&disputed)
	if disputed && !p.disputed {
		p.disputed, p.disputedAt = true, now
	}
	for i, id := range p.lost {
		has := lww.Stamp{Author: id, Seq: r.Uvarint()}
		p.furthest[i] = max(p.furthest[i], has.Seq)
		if has.Seq > m.replica.Position(id) {
			m.catchUp.pending = append(m.catchUp.pending, Fetch{from, has})
		}
	}
	p.answered[from] = true
	return r.End()
}
