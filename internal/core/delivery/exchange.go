// Package delivery carries what games say to each other: messages to one member
// or to all, calls to an entity's holder, and their replies.
//
// A reliable broadcast rides in its sender's transaction, and all else that is
// reliable goes as mail. Those two paths race each other, and both race other
// authors' transactions. So each message names its causal past, the log
// positions that its sender had reached, and its receiver holds it until it has
// reached them too. Only messages wait. Transactions never do.
package delivery

import (
	"iter"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
)

// Logs is what delivery needs of the authors' transaction logs.
type Logs interface {
	// Has reports whether a transaction has been applied here, or is void for good.
	Has(lww.Stamp) bool
	// Want says that a member has a transaction, so that it can be asked for it.
	Want(now time.Duration, from mesh.ID, has lww.Stamp)
	// MovedSince returns the positions of the logs that have moved since a mark, and the next mark. Zero asks for all.
	MovedSince(now time.Duration, mark uint64) (moved []lww.Stamp, next uint64)
	// Broadcasts counts those in an author's log so far, also the ones that a snapshot has skipped.
	Broadcasts(author mesh.ID) uint64
}

// Room is what delivery needs to know of the members.
type Room interface {
	// Edition grows with each charter that this peer has caught up with. It is zero until the peer has joined.
	Edition() uint64
	Whereabouts(mesh.ID) Whereabouts
	// Ahead reports whether a member is just back from a split, and the game has yet to be shown all that it wrote there.
	Ahead(mesh.ID) bool
	// Seats yields the members of the room, those that are away too.
	Seats() iter.Seq[mesh.ID]
	Tick(now time.Duration) clock.Tick
}

// Whereabouts is how another peer stands with this one.
type Whereabouts uint8

// The whereabouts.
const (
	// Stranger is a peer that has no seat, or has been thrown out.
	Stranger Whereabouts = iota
	// Here is a member that can be reached, and that the game is shown.
	Here
	// Arriving is a member that can be reached, and that the game is not shown yet.
	Arriving
	// Silent is a member that cannot be reached, though the room has yet to give it up.
	Silent
	// Away is a member that has left, or that the room goes on without.
	Away
)

func (w Whereabouts) reachable() bool { return w == Here || w == Arriving }

// Leases is what delivery needs of ownership.
type Leases interface {
	// Addressee returns who answers for a live entity, and under which lease.
	Addressee(lww.ID) (_ mesh.ID, _ lww.Epoch, live bool)
	// MayWrite reports whether this peer may write an entity at a tick.
	MayWrite(lww.ID, clock.Tick) bool
	// Grant hands a lease to the member that asked for it, or says why not. With neither, the asker should try again.
	Grant(now time.Duration, tick clock.Tick, entity lww.ID, asker mesh.ID, approved bool) (refusal string, granted bool)
}

// Mail sends letters, which arrive once and in order unless their receiver becomes unreachable.
type Mail interface {
	// Post reports false if too much is waiting.
	Post(now time.Duration, to mesh.ID, letter []byte, lane mesh.Lane) bool
}

// Config is what an Exchange works with.
type Config struct {
	Self mesh.ID
	// CallTimeout is how long a call waits for its outcome.
	CallTimeout time.Duration

	Logs   Logs
	Room   Room
	Leases Leases
	Mail   Mail
}

// Exchange is one peer's reliable messages, on their way out and on their way in.
type Exchange struct {
	cfg *Config
	// serial is a Lamport clock. It numbers this peer's messages, each above all that the game had been given.
	serial uint64

	pasts    *pasts
	outbox   *outbox
	archive  *archive
	channels *channels
	desk     *desk
	leaving  bool
}

// New returns an exchange with nothing in it.
func New(cfg Config) *Exchange {
	x := &Exchange{cfg: &cfg}
	x.pasts = newPasts(x.cfg)
	x.outbox = newOutbox(x.cfg, x.pasts, x.receive)
	x.archive = newArchive(x.cfg, x.pasts)
	x.channels = newChannels(x.cfg, x.pasts, x.Answer)
	x.desk = newDesk(x.cfg, x.pasts, x.Answer)
	return x
}

// Stage takes what a frame has said, in order, and returns the notes for its
// transaction. Commit that next, and then call [Exchange.Flush].
func (x *Exchange) Stage(now time.Duration, said []*Message) (notes [][]byte) {
	for _, m := range said {
		x.serial++
		m.serial = x.serial
		if m.Kind != ToAll {
			x.outbox.add(now, m)
			continue
		}
		if x.archive.enrol() {
			x.pasts.startOver(everyone)
		}
		note := appendBroadcast(x.pasts.stamp(now, nil, everyone), m, x.outbox.sendsBefore(m))
		x.archive.keep(now, note)
		notes = append(notes, note)
	}
	return notes
}

// Flush sends the calls that can go.
func (x *Exchange) Flush(now time.Duration) { x.outbox.pump(now) }

// Advance does what cannot wait for the game. Call it about 20 times a second.
func (x *Exchange) Advance(now time.Duration) {
	x.pasts.review(now)
	x.outbox.pump(now)
	x.outbox.forgetStrangers()
	x.archive.prune(now)
	x.channels.advance(now)
	x.desk.sift(now, func(*Message) bool { return false })
}

// Applied takes the notes of another author's transaction.
func (x *Exchange) Applied(now time.Duration, author mesh.ID, notes [][]byte) {
	x.channels.applied(now, author, notes)
}

// Forget is for a newcomer that has dropped some logs. Any broadcast that it has queued may rest on those, and none is owed to it.
func (x *Exchange) Forget() { x.channels.forget() }

// IsLetter reports whether mail is for [Exchange.Letter].
func IsLetter(letter []byte) bool {
	t, _ := wire.Open(letter)
	return t == wire.Call || t == wire.CallReply || t == wire.Recall || t == wire.Recalled
}

// Letter takes mail whose sender is proved.
func (x *Exchange) Letter(now time.Duration, from mesh.ID, letter []byte) error {
	t, r := wire.Open(letter)
	switch t {
	case wire.Call:
		p, m := readPast(&r), readCall(&r)
		if r.Err() == nil {
			m.Peer, m.ticket = from, x.pasts.mailed(now, from, p)
			x.receive(now, m)
		}
	case wire.CallReply:
		p, serial, reply := readPast(&r), r.Uvarint(), readReply(&r)
		if r.Err() == nil {
			x.outbox.answered(now, from, serial, reply, x.pasts.mailed(now, from, p))
		}
	case wire.Recall:
		after, last := r.Uvarint(), r.Uvarint()
		if r.End() == nil {
			x.archive.serve(now, from, after, last, x.outbox.postedThrough(from, x.serial))
		}
	case wire.Recalled:
		if p := readPast(&r); r.Err() == nil {
			x.channels.recalled(now, x.pasts.mailed(now, from, p), &r)
		}
	default:
		r.Fail()
	}
	return r.Err()
}

// receive queues a call, which may be this peer's own, or turns it away.
func (x *Exchange) receive(now time.Duration, m *Message) {
	m.at = now
	switch {
	case m.Kind == ToPeer && x.leaving:
		x.Answer(now, m, Reply{Outcome: NoMember})
	case m.Kind == ToPeer:
		x.channels.sent(now, m)
	default:
		x.desk.admit(now, m)
	}
}

// Take returns the messages and the calls that the game may be given at a tick,
// and tells of those that will never come. All but broadcasts must be answered.
func (x *Exchange) Take(now time.Duration, tick clock.Tick) ([]*Message, []Gap) {
	if x.leaving {
		return nil, nil
	}
	x.pasts.review(now)
	taken, gaps := x.channels.take(now, tick)
	taken = append(taken, x.desk.take(now, tick, ToHolder)...)
	for _, m := range taken {
		// A member that names a huge serial must not make this peer's overflow.
		if m.serial < maxSerial {
			x.serial = max(x.serial, m.serial)
		}
	}
	return taken, gaps
}

// TakeRequests returns the requests for leases that this peer may decide at a tick. Each goes to [Exchange.Decide].
func (x *Exchange) TakeRequests(now time.Duration, tick clock.Tick) []*Message {
	if x.leaving {
		return nil
	}
	x.pasts.review(now)
	return x.desk.take(now, tick, ForLease)
}

// Decide answers a request for a lease, and grants it unless something forbids that.
func (x *Exchange) Decide(now time.Duration, tick clock.Tick, request *Message, approved bool) {
	x.desk.decide(now, tick, request, approved)
}

// Answer ends a call that this peer has taken. Commit what its handler wrote
// first: the caller learns the outcome only once it has all that this peer has now.
func (x *Exchange) Answer(now time.Duration, m *Message, reply Reply) {
	if reply.Outcome == Moved {
		x.desk.closeRound(now, m)
	}
	if m.Peer == x.cfg.Self {
		x.outbox.answered(now, m.Peer, m.serial, reply, ticket{})
		return
	}
	// If the mailbox is full, the caller's timeout tells it that the outcome is unknown.
	x.pasts.post(now, m.Peer, wire.CallReply, mesh.Normal, func(w wire.Writer) wire.Writer { return reply.append(w.Uvarint(m.serial)) })
}

// TakeResults returns this peer's calls that have ended. A request ends only once its lease may be written at tick.
func (x *Exchange) TakeResults(now time.Duration, tick clock.Tick) []Result {
	x.pasts.review(now)
	return x.outbox.takeResults(now, tick)
}

// Leave turns away the messages that the game will now never see, and reports whether all of this peer's own have left.
func (x *Exchange) Leave(now time.Duration) (sent bool) {
	x.leaving = true
	x.channels.refuseAll(now)
	x.desk.sift(now, func(m *Message) bool {
		x.desk.sendBack(now, m)
		return true
	})
	return !x.outbox.anyUnsent()
}

// Dropped counts the reliable messages that came while too many were waiting for the game.
func (x *Exchange) Dropped() uint64 { return x.channels.dropped }
