package gossip

import (
	"bytes"
	"time"

	"github.com/dunlin/dunlin/internal/core/link"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// intake admits others' transactions: it checks the seat, the signature and the quota, relays them, and applies them when it can.
type intake struct {
	*replica
	gaps     *gapFiller
	unseated waitingRoom
	inflater inflater
}

// arrival is a transaction message, and how it came.
type arrival struct {
	msg       []byte
	from, via mesh.ID
	// withSnapshot means that it followed a snapshot, and that the room has had it already.
	withSnapshot bool
}

// Peek returns the stamp of a transaction message, or of its first fragment.
func Peek(msg []byte) (lww.Stamp, bool) {
	t, r := wire.Open(msg)
	s := lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()}
	return s, t == wire.Transaction && r.Err() == nil
}

// mayWrite reports whether an author is heard. Keys are free, and one with no seat cannot be banned.
// One that has left or been put out is heard only through a member, who had its last words in time.
func (in *intake) mayWrite(author, via mesh.ID) bool {
	return in.member(author) || in.seat(author) != nil && in.member(via)
}

// admitSeated takes in what was waiting for its author's seat.
func (in *intake) admitSeated(now time.Duration) {
	for _, a := range in.unseated.take(now, in.mayWrite) {
		_ = in.take(now, a) // It is too late to count it against the link.
	}
}

func (in *intake) take(now time.Duration, a arrival) error {
	t, r := wire.Open(mesh.Unsigned(a.msg))
	stamp := lww.Stamp{Author: mesh.ID(r.Uint64()), Seq: r.Uvarint()}
	l := in.logs.of(stamp.Author)
	identity, known := in.mesh.Identity(stamp.Author)
	if l != nil {
		identity, known = l.identity, true
	}
	if stamp.Seq == 1 {
		identity = readIdentity(&r)
		known = identity.ID() == stamp.Author
	}
	body := r.Rest()
	switch {
	case t != wire.Transaction || r.Err() != nil || stamp.Seq == 0 || len(a.msg) > MaxTransaction+link.MTU:
		return wire.ErrMalformed
	case !known || l == in.own:
		return nil // If it matters, a neighbour's positions will show the gap.
	case l != nil && l.find(stamp.Seq) != nil:
		return in.compare(now, l, l.find(stamp.Seq), a)
	case l != nil && (stamp.Seq <= l.position || l.quota.debt(now) > deafSpan):
		return nil
	case !in.mayWrite(stamp.Author, a.via):
		in.unseated.add(now, stamp.Author, a)
		return nil
	}

	e := &entry{tx: lww.Tx{Stamp: stamp, Player: identity.Player()}, signed: bytes.Clone(a.msg), proof: proofOf(a.msg), at: now}
	if !e.proof.proves(in.mesh, stamp, &identity) {
		if a.from == a.via && !a.withSnapshot {
			in.mesh.Shun(now, a.via) // An honest neighbour checks what it passes on.
		}
		return wire.ErrMalformed
	}
	if in.inflater.unpack(e, body) != nil {
		// It goes on as an empty transaction, so that the host sees the proof too.
		in.hooks.Misbehaved(now, stamp.Author, Garbled)
	}
	// A forgotten author's first transaction, replayed, must not start its log again.
	if l == nil && !in.mesh.Reachable(stamp.Author) && e.tx.Tick < in.mesh.Tick(now)-in.ticks(hushAfter) {
		return nil
	}
	l = in.logs.open(now, identity)
	if l != nil {
		in.receive(now, l, e, a)
	}
	return nil
}

// receive relays a new transaction at once, and applies it when it can.
func (in *intake) receive(now time.Duration, l *log, e *entry, a arrival) {
	seq := e.tx.Stamp.Seq
	// A gap that is filled arrives all at once, so a transaction is charged to when it was made.
	age := min(max(in.mesh.Tick(now)-e.tx.Tick, 0), in.ticks(Retention))
	l.quota.spend(now-age.Start(in.mesh.TickRate()), e.size)
	if l.quota.debt(now) > 2*quotaSpan {
		in.hooks.Misbehaved(now, l.author, Flooded)
	}
	if !in.logs.hasRoom(l, seq) {
		return
	}
	e.fetched = seq <= l.askedTo
	if !a.withSnapshot {
		in.gaps.noteRelay(now, l.author, a.via)
		in.mesh.Spread(now, l.author, a.via, e.signed, delivery(now, l, e))
	}
	if seq == l.position+1 && in.ready(now, &e.tx) {
		in.apply(now, l, e)
		in.drain(now)
		return
	}
	in.logs.hold(l, e)
	in.gaps.want(now, a.from, lww.Stamp{Author: l.author, Seq: seq - 1})
}

// compare checks a second copy of a transaction against the first. Two versions
// are proof against their author, so both go to every neighbour.
func (in *intake) compare(now time.Duration, l *log, first *entry, second arrival) error {
	if l.exposed {
		return nil
	}
	if bytes.Equal(first.signed, second.msg) {
		in.gaps.noteDuplicate(now, first)
		return nil
	}
	if !proofOf(second.msg).proves(in.mesh, first.tx.Stamp, &l.identity) {
		return wire.ErrMalformed
	}
	l.exposed = true
	other := bytes.Clone(second.msg)
	for id := range in.mesh.Neighbours() {
		in.mesh.Send(now, id, first.signed, reliably)
		in.mesh.Send(now, id, other, reliably)
	}
	in.hooks.Misbehaved(now, l.author, Equivocated)
	return nil
}
