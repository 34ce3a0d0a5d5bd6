package gossip

import (
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// replica is the store with the logs that it reflects. Gossip's parts share it, and keep the rest of their state to themselves.
type replica struct {
	mesh  *mesh.Mesh
	store *lww.Store
	hooks Hooks
	logs  *logs
	own   *log

	// doubted means that the store cannot be relied on until the host's snapshot
	// has been merged, and founded that it once could be.
	doubted, founded bool
	stats            Stats
}

// apply applies the next transaction of a log.
func (r *replica) apply(now time.Duration, l *log, e *entry) {
	notes := len(e.tx.Notes)
	if l != r.own && !r.valid(&e.tx) {
		e.tx.Ops, e.tx.Notes = nil, nil
		r.hooks.Misbehaved(now, l.author, Cheated)
	}
	r.store.Apply(&e.tx)
	r.noteBegun(l)
	r.logs.append(now, l, e, notes)
	r.hooks.Advanced(l.author, l.position)
	r.hooks.Applied(now, &e.tx)
	if l != r.own && r.store.Usage(l.author).Exceeds(tolerated) {
		r.hooks.Misbehaved(now, l.author, Hoarded)
	}
}

func (r *replica) valid(tx *lww.Tx) bool {
	for _, op := range tx.Ops {
		for _, c := range op.Components {
			if op.Kind != lww.Remove && !r.hooks.Valid(c.Name, c.Value) {
				return false
			}
		}
	}
	return true
}

// drain applies the waiting transactions whose turn has come.
func (r *replica) drain(now time.Duration) {
	r.logs.drain(func(e *entry) bool { return r.ready(now, &e.tx) }, func(l *log, e *entry) { r.apply(now, l, e) })
}

// ready reports whether a transaction that is next in its log can be applied.
func (r *replica) ready(now time.Duration, tx *lww.Tx) bool {
	if !r.founded || slices.ContainsFunc(tx.After, func(s lww.Stamp) bool { return !r.logs.applied(s) }) {
		return false
	}
	// On a shared entity the latest tick wins, so a write from the future waits for its time.
	horizon := r.mesh.Tick(now) + r.ticks(time.Second)
	for _, op := range tx.Ops {
		for _, c := range op.Components {
			if c.Tick > horizon && (op.Kind == lww.Set || op.Kind == lww.Remove) && !r.excused(op.ID, c) {
				return false
			}
		}
	}
	return true
}

// excused reports whether a write may be ahead of the clock: its entity has one
// writer, or it only just outbids a write that a room with a later clock made.
func (r *replica) excused(id lww.ID, c lww.Component) bool {
	record := r.store.Record(id)
	if record == nil || record.Winning() == nil {
		return false
	}
	lease := record.Winning()
	old := lease.Version(c.Name)
	return lease.Traits.Policy != lww.Shared || lease.Dead || old != nil && old.By != lease.Grant && c.Tick <= old.Component.Tick+1
}

// outbiddable reports whether a snapshot's writes to shared entities leave enough ticks to outbid
// them with. The bound moves, so that what honest peers write over such a one stays within it.
func (r *replica) outbiddable(now time.Duration, snap *lww.Snapshot) bool {
	const outbidsInATick = 256
	return snap.Latest <= lww.MaxTick/2+outbidsInATick*r.mesh.Tick(now)
}

// skip takes a log to a snapshot's line, if that is further on.
func (r *replica) skip(now time.Duration, to *line) {
	if r.logs.applied(to.stamp()) {
		return
	}
	if l := r.logs.open(now, to.identity); l != nil && l != r.own {
		r.noteBegun(l)
		r.logs.skip(now-to.idle, l, to.head)
		r.hooks.Advanced(l.author, l.position)
	}
}

func (r *replica) noteBegun(l *log) {
	if c := r.mesh.Charter(); c != nil && l.position == 0 {
		l.begunIn = c.Term()
	}
}

func (r *replica) ticks(d time.Duration) clock.Tick { return clock.TickAt(d, r.mesh.TickRate()) }

// seat returns a peer's seat in the charter that this one follows, or nil.
func (r *replica) seat(id mesh.ID) *charter.Seat {
	if c := r.mesh.Charter(); c != nil {
		return c.Seat(id)
	}
	return nil
}

// member reports whether a peer has a seat, and has not given it up or been put out.
func (r *replica) member(id mesh.ID) bool {
	s := r.seat(id)
	return s != nil && s.Standing <= charter.Expired
}

// host returns the signer of the charter that this peer follows, or zero.
func (r *replica) host() mesh.ID {
	if c := r.mesh.Charter(); c != nil {
		return c.Host
	}
	return 0
}

// presiding reports whether this peer is the host, or is about to be. It then has nobody to take a snapshot from on trust.
func (r *replica) presiding() bool {
	return r.mesh.Charter() != nil && r.mesh.Acting() == r.own.author
}

// settled reports whether this store should agree with others that are on a term.
func (r *replica) settled(term lww.Term) bool {
	c := r.mesh.Charter()
	return !r.doubted && c != nil && c.Term() == term && r.store.Lineage().Head() == term && c.Present(r.own.author)
}
