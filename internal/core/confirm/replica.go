// Package confirm keeps confirmed state in one log, apart from the history of the leases.
//
// A committee of up to five members orders transactions with raft. Its leader publishes what is
// committed, and every peer applies that to its own ledger. A committee never changes: it commits
// the name of its successor, and a majority signs for it. A side that has lost its quorum may
// fork the log with no such leave. The chain of committees then shows which log stands when
// the sides meet, and where it shows nothing the host's does.
//
// A [Replica] does no I/O. docs/economy.md states the promises that it keeps.
package confirm

import (
	"math"
	"slices"
	"time"

	"github.com/dunlin/dunlin/internal/core/confirm/ledger"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/mesh"
)

const (
	tendInterval = 40 * time.Millisecond
	// A longer gap between calls of Advance means that the process was suspended.
	suspension = time.Second
	never      = time.Duration(math.MaxInt64)
)

// Config sets up a Replica.
type Config struct {
	Self    mesh.ID
	Room    Room
	World   World
	Keys    Keys
	Network Network
	Valid   ledger.Validator
	// AloneAfter is how long a side waits for its quorum before it goes on alone. Zero
	// means 10 s for a pair and 30 s for any other, and a negative time means for ever.
	AloneAfter time.Duration
}

// Replica is one peer's part in confirmed state.
type Replica struct {
	cfg  Config
	self mesh.ID
	room Room
	log  *log

	// voter is set while this peer is on the committee, and desk while it leads.
	voter *voter
	desk  *desk
	// served has the committees that it has sat on. It has forgotten its votes there, so it never sits again.
	served   []hash
	handover handover

	follower follower
	download *download
	upload   upload
	rivals   rivals
	quorum   quorum
	reports  reports

	calls     calls
	proposals proposals

	// loopback has what this peer has sent to itself.
	loopback [][]byte
	// unseated has raft's messages for a committee that this peer has yet to hear of.
	unseated          []letter
	tendedAt, toldAt  time.Duration
	rolledBack, dirty bool
}

// New returns a replica with no log. The room begins one when somebody first makes a call.
func New(now time.Duration, cfg Config) *Replica {
	return &Replica{
		cfg: cfg, self: cfg.Self, room: cfg.Room, log: &log{ledger: ledger.New(cfg.Valid)},
		quorum: quorum{heldAt: now}, tendedAt: now, toldAt: now,
	}
}

// Ledger returns the confirmed state as it stands. It is another ledger after a snapshot or a rollback.
func (r *Replica) Ledger() *ledger.Ledger { return r.log.ledger }

// Index returns how much of the log the ledger has.
func (r *Replica) Index() uint64 { return r.log.at.Index }

// Begun reports whether this peer has a log.
func (r *Replica) Begun() bool { return len(r.log.chain) > 0 }

// Load begins the log of an offline world from a saved ledger.
func (r *Replica) Load(now time.Duration, s ledger.Snapshot) error {
	s.Confirmed = 1 // So that the game is told if another log takes its place.
	loaded, err := ledger.Restore(s, r.cfg.Valid)
	if err != nil {
		return err
	}
	r.log = &log{ledger: loaded}
	r.found(now, nil, nil)
	r.settle(now)
	return nil
}

// TakeRollback reports whether something confirmed has been undone since the last call.
func (r *Replica) TakeRollback() bool {
	rolledBack := r.rolledBack
	r.rolledBack = false
	return rolledBack
}

// Deadline returns when Advance must next be called. It must also be called ten times a second.
func (r *Replica) Deadline() time.Duration {
	if r.desk != nil {
		return r.desk.deadline
	}
	return never
}

// Advance does what is due.
func (r *Replica) Advance(now time.Duration) {
	if now-r.tendedAt >= tendInterval {
		r.tend(now)
	} else if now < r.Deadline() {
		return
	}
	r.settle(now)
}

func (r *Replica) tend(now time.Duration) {
	if asleep := now - r.tendedAt; asleep > suspension {
		r.wake(now, asleep)
	}
	r.tendedAt = now
	r.tendQuorum(now)
	if r.voter != nil {
		r.voter.tend(now, r.room.Reachable)
	}
	r.tendHandover(now)
	r.tendFollower(now)
	r.tendDownload(now)
	r.upload.tend(now)
	r.tendCalls(now)
	r.tendProposals(now)
	r.report(now)
	r.preside(now)
	if r.Begun() && now-r.toldAt >= bulletinInterval && (r.desk != nil || r.hosts()) {
		r.publish(now, r.log.head(), nil)
	}
}

// wake discounts time in which this process did not run: the silence was its own.
func (r *Replica) wake(now, asleep time.Duration) {
	r.quorum.heldAt = min(r.quorum.heldAt+asleep, now)
	r.calls.wake(asleep)
	r.rivals = nil
	if r.voter != nil {
		r.voter.wake(now)
	}
	if r.desk != nil {
		clear(r.desk.missing)
	}
}

// Message takes what another replica has sent. An error means that it was malformed.
func (r *Replica) Message(now time.Duration, from mesh.ID, msg []byte) error {
	defer r.settle(now)
	return r.open(now, from, msg)
}

func (r *Replica) open(now time.Duration, from mesh.ID, msg []byte) error {
	t, _ := wire.Open(msg)
	// A committee goes on with its work whatever the host makes of its members.
	if !r.room.Seated(from) && !r.log.trusts(from) {
		return nil
	}
	switch t {
	case wire.Raft:
		return r.onRaft(now, from, msg)
	case wire.Submit:
		return handle(now, from, msg, r.onSubmit)
	case wire.Propose:
		return r.onPropose(now, from, msg[1:])
	case wire.ProposeReply:
		return handle(now, from, msg, r.onReply)
	case wire.LogStatus:
		return handle(now, from, msg, r.onStatus)
	case wire.LogFetch:
		return handle(now, from, msg, r.onFetch)
	case wire.LogEntries:
		return handle(now, from, msg, r.onEntries)
	case wire.LogChain:
		return handle(now, from, msg, r.onOffer)
	case wire.LedgerFetch:
		return handle(now, from, msg, r.onPartRequest)
	case wire.LedgerPart:
		return handle(now, from, msg, r.onPart)
	case wire.Endorse:
		return handle(now, from, msg, r.onEndorse)
	case wire.GoAlone:
		return handle(now, from, msg, r.onGoAlone)
	default:
		return wire.ErrMalformed
	}
}

func handle[T body](now time.Duration, from mesh.ID, msg []byte, on func(time.Duration, mesh.ID, T) error) error {
	v, err := decode[T](msg[1:])
	if err != nil {
		return err
	}
	return on(now, from, v)
}

// transferTime returns how long to allow for some bytes to cross a slow link, before they are sent again.
func transferTime(bytes int) time.Duration { return time.Duration(bytes) * time.Second / (64 << 10) }

func (r *Replica) hosts() bool { return r.room.Host() == r.self }

// send does not use the mesh's mail, where one lost letter would hold up all behind it. Whatever matters is sent again.
func (r *Replica) send(now time.Duration, to mesh.ID, msg []byte) {
	if to == r.self {
		r.loopback = append(r.loopback, msg)
		r.dirty = true
	} else if r.room.Reachable(to) {
		r.cfg.Network.Send(now, to, msg)
	}
}

// settle takes every step that waits for nothing. In a room of one, that is a call's whole way.
func (r *Replica) settle(now time.Duration) {
	for r.dirty = true; r.dirty; {
		r.dirty = false
		posted := r.loopback
		r.loopback = nil
		for _, msg := range posted {
			_ = r.open(now, r.self, msg) // It was encoded just now.
		}
		r.vote(now)
		r.lead(now)
		r.endorse(now)
		r.calls.learn(r.log.ledger, r.self)
		r.sendCalls(now)
	}
}

// takeSeat starts afresh under the committee that now keeps the log.
func (r *Replica) takeSeat(now time.Duration) {
	c := r.log.chain.head()
	r.voter, r.desk, r.download, r.rivals = nil, nil, nil, nil
	r.handover = handover{}
	r.quorum.heldAt = now
	r.reports.sentAt = now
	r.dirty = true
	if c.has(r.self) && !slices.Contains(r.served, c.hash) {
		r.served = append(r.served[max(0, len(r.served)+1-maxChain):], c.hash)
		r.voter = newVoter(now, r.self, c)
		r.voter.tend(now, r.room.Reachable)
		early := r.unseated
		r.unseated = nil
		for _, l := range early {
			_ = r.onRaft(now, l.peer, l.msg) // It was decoded once before.
		}
	}
}
