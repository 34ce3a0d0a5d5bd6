package ownership

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// The limits on calls: this peer's that await an answer, and others' that await this peer's game.
const (
	maxCalls     = 4096
	maxCallBytes = 32 << 20
	// A call that was told that the lease has moved waits this long to hear where.
	movedPause = 100 * time.Millisecond
)

// CallKind says what a call is for.
type CallKind uint8

// The kinds of call.
const (
	// ToHolder is a message for whoever holds an entity.
	ToHolder CallKind = iota
	// ForLease asks an entity's holder for its lease.
	ForLease
	// ToPeer is a message for one member.
	ToPeer
)

// Call is a message that gets one answer. It is with one peer at a time, which
// either handles it or sends it back, so it is handled once however the lease moves.
type Call struct {
	Kind CallKind
	// Peer is the other party. A caller sets it only for ToPeer.
	Peer   mesh.ID
	Entity lww.ID
	Name   string
	// Tick is when it was made; or, if Timed, the tick before which it is not to be handled.
	Tick  clock.Tick
	Timed bool
	Lane  mesh.Lane
	Data  []byte

	number uint64
	// epoch is the lease to which it was addressed.
	epoch lww.Epoch
	state callState
	// at is when it was made or received, and triedAt when it last came back.
	at, triedAt time.Duration
}

type callState uint8

const (
	unsent callState = iota
	sent
	// granted means that the holder has said yes, and the grant is on its way.
	granted
)

// Outcome is how a call ended.
type Outcome uint8

// The outcomes.
const (
	Handled Outcome = iota
	Refused
	NoEntity
	NoMember
	Busy
	// Unknown means that the other party was lost with the call in hand.
	Unknown
	// Undelivered means that no holder could be reached in time, and so none has handled it.
	Undelivered
	moved
)

// Result is the end of one of this peer's calls. Data is the reply, or the reason for a refusal.
type Result struct {
	Call    *Call
	Outcome Outcome
	Data    []byte
}

type calls struct {
	last     uint64
	outbox   []*Call
	outBytes int
	results  []Result

	inbox   []*Call
	inBytes int
	// contested has the leases that were lately granted on request.
	contested []contest
}

// Call starts a call. Its end comes from [Leases.TakeResults].
func (l *Leases) Call(now time.Duration, c *Call) {
	if len(l.calls.outbox) >= maxCalls || l.calls.outBytes > maxCallBytes {
		l.calls.results = append(l.calls.results, Result{Call: c, Outcome: Busy})
		return
	}
	l.calls.last++
	c.number, c.at, c.triedAt = l.calls.last, now, now-movedPause
	if !l.pump(now, c) {
		l.calls.outbox, l.calls.outBytes = append(l.calls.outbox, c), l.calls.outBytes+len(c.Data)
	}
}

// TakeResults returns the calls that have ended since the last time. A request
// ends only once its lease may be written at tick.
func (l *Leases) TakeResults(tick clock.Tick) (results []Result) {
	l.dropCalls(func(c *Call) bool {
		if c.state != granted {
			return false
		}
		r := l.store.Record(c.Entity)
		if r != nil && r.Live() != nil && !l.Holds(r, tick) && (r.Live().Epoch == c.epoch || r.Live().Holder == l.self) {
			return false
		}
		return l.end(c, Handled, nil)
	})
	results, l.calls.results = l.calls.results, nil
	return results
}

func (l *Leases) end(c *Call, outcome Outcome, data []byte) bool {
	l.calls.results = append(l.calls.results, Result{c, outcome, data})
	return true
}

func (l *Leases) dropCalls(ended func(*Call) bool) {
	l.calls.outbox = slices.DeleteFunc(l.calls.outbox, func(c *Call) bool {
		if !ended(c) {
			return false
		}
		l.calls.outBytes -= len(c.Data)
		return true
	})
}

func (l *Leases) pumpCalls(now time.Duration) {
	l.dropCalls(func(c *Call) bool { return l.pump(now, c) })
}

// pump sends a call if it can, and reports whether it has ended.
func (l *Leases) pump(now time.Duration, c *Call) (ended bool) {
	late := now-c.at > l.cfg.CallTimeout && (!c.Timed || l.mesh.Tick(now-l.cfg.CallTimeout) > c.Tick)
	switch {
	case c.state != unsent:
		lost := c.state == sent && !l.mesh.Reachable(c.Peer) && !l.charter.Present(c.Peer)
		return (late || lost) && l.end(c, Unknown, nil)
	case late:
		return l.end(c, Undelivered, nil)
	case c.Kind == ToPeer:
		if l.Here(c.Peer) == nil {
			return l.end(c, NoMember, nil)
		}
	default:
		r := l.store.Record(c.Entity)
		if r == nil || r.Live() == nil {
			return l.end(c, NoEntity, nil)
		}
		if r.Live().Epoch == c.epoch && now-c.triedAt < movedPause {
			return false
		}
		if c.Peer, c.epoch = l.addressee(r.Live()), r.Live().Epoch; l.Here(c.Peer) == nil {
			return false
		}
	}
	if c.Peer == l.self {
		own := *c
		if !l.admit(now, &own) {
			return l.end(c, Busy, nil)
		}
	} else if !l.mesh.Post(now, c.Peer, c.encode(), c.Lane) {
		return false
	}
	c.state = sent
	return false
}

// addressee returns who answers for an entity. A shared one has no holder, so its supervisor does.
func (l *Leases) addressee(lease *lww.Lease) mesh.ID {
	if lease.Holder == 0 {
		return l.Supervisor(scopeOf(lease))
	}
	return lease.Holder
}

func (c *Call) encode() wire.Writer {
	w := wire.Start(wire.Call).Uvarint(c.number).Byte(byte(c.Kind)).Flags(c.Timed).Uvarint(uint64(max(c.Tick, 0))).Text(c.Name)
	if c.Kind != ToPeer {
		w = w.Uint64(uint64(c.Entity.Maker)).Uint32(uint32(c.Entity.Entity)).
			Uint32(c.epoch.Term.Number).Uint64(uint64(c.epoch.Term.Host)).Uint32(c.epoch.Counter)
	}
	return w.Raw(c.Data)
}

func (l *Leases) onCall(now time.Duration, from mesh.ID, r wire.Reader) error {
	c := &Call{Peer: from, number: r.Uvarint(), Kind: CallKind(r.Count(int(ToPeer)))}
	r.Flags(&c.Timed)
	c.Tick, c.Name = clock.Tick(r.Uvarint()), string(r.Bytes(lww.MaxName))
	if c.Kind != ToPeer {
		c.Entity = lww.ID{Maker: lww.Player(r.Uint64()), Entity: lww.Entity(r.Uint32())}
		c.epoch = lww.Epoch{Term: lww.Term{Number: r.Uint32(), Host: mesh.ID(r.Uint64())}, Counter: r.Uint32()}
	}
	if c.Data = bytes.Clone(r.Rest()); r.Err() == nil && !l.admit(now, c) {
		l.Answer(now, c, Busy, nil)
	}
	return r.Err()
}

func (l *Leases) onReply(now time.Duration, from mesh.ID, r wire.Reader) error {
	number, outcome, data := r.Uvarint(), Outcome(r.Count(int(moved))), r.Rest()
	if r.Err() == nil {
		l.answered(now, from, number, outcome, bytes.Clone(data))
	}
	return r.Err()
}

func (l *Leases) answered(now time.Duration, from mesh.ID, number uint64, outcome Outcome, data []byte) {
	i, found := slices.BinarySearchFunc(l.calls.outbox, number, func(c *Call, n uint64) int { return cmp.Compare(c.number, n) })
	if !found || l.calls.outbox[i].Peer != from || l.calls.outbox[i].state != sent {
		return
	}
	switch c := l.calls.outbox[i]; {
	case outcome == moved:
		c.state, c.triedAt = unsent, now
	case outcome == Handled && c.Kind == ForLease:
		c.state = granted
	default:
		l.end(c, outcome, data)
		l.calls.outbox, l.calls.outBytes = slices.Delete(l.calls.outbox, i, i+1), l.calls.outBytes-len(c.Data)
	}
}
