// Package node joins the mesh, gossip and ownership into one state machine. The
// WebRTC driver and the simulator run this same type, through driver.Machine.
//
// A game's side of it is narrow: a [Frame] goes in, and [Changes] come out.
package node

import (
	"log/slog"
	"time"

	"github.com/dunlin/dunlin/clock"
	"github.com/dunlin/dunlin/gossip"
	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/delivery"
	"github.com/dunlin/dunlin/internal/core/interest"
	"github.com/dunlin/dunlin/internal/core/stream"
	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/lww"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

const spareInterval = 200 * time.Millisecond

// Config sets up a Node.
type Config struct {
	Mesh       mesh.Config
	Ownership  ownership.Config
	Presence   ownership.Presence
	StreamRate int
	// LeaveTimeout is how long a polite leave waits without progress, and CallTimeout how long a call waits. Zero means 10 s.
	LeaveTimeout, CallTimeout time.Duration
	// AloneAfter is how long a side waits for its quorum. See confirm.Config.
	AloneAfter time.Duration
	// Logger, if set, is told of each charter that the node follows.
	Logger *slog.Logger
	// Validate, if set, judges the values of the game's components. See gossip.Hooks.
	Validate func(name string, value []byte) error
}

// Node is one peer's state machine. Its parts are exported for tests and for the
// simulator's observer and cheats. Package peer calls only its methods.
type Node struct {
	Mesh     *mesh.Mesh
	Store    *lww.Store
	Gossip   *gossip.Gossip
	Streams  *stream.Streams
	Leases   *ownership.Leases
	Exchange *delivery.Exchange
	Notes    *delivery.Notes

	cfg      Config
	interest *interest.Interest
	changed  changedSet
	written  writeLog
	room     *Room
	// loaded is the charter with which this peer founded a room from a save, or nil.
	loaded    *charter.Charter
	offences  offences
	confirmed confirmed
	watch     func(author mesh.ID, seq uint64)
	// followed and settled are the last charters logged.
	followed, settled *charter.Charter

	// now is the time of the last input.
	now, sparesAt time.Duration
	leave         departure
	stopped       error

	scratch struct {
		terms []stream.Terms
		state []lww.Component
	}
}

// New returns a node that is in no room.
func New(now time.Duration, cfg Config, net mesh.Network) *Node {
	n := &Node{cfg: cfg, Store: lww.NewStore(), now: now, sparesAt: now}
	n.Mesh = mesh.New(now, cfg.Mesh, net, handler{n})
	n.Streams = stream.New(n.Mesh, n.Store, stream.Config{
		Rate: cfg.StreamRate, Valid: n.valid, Priority: interest.Priority, Frame: interest.Frame,
		Changed:  func(r *lww.Record) { n.Leases.Moved(r) },
		Audience: n.audience, Open: func() bool { return n.interest.Open() },
	})
	n.Gossip = gossip.New(now, n.Mesh, n.Store, gossip.Hooks{
		Valid: n.valid, Applied: n.applied, Misbehaved: n.misbehaved,
		Forgot: func() { n.Exchange.Forget() },
		Advanced: func(author mesh.ID, seq uint64) {
			if n.watch != nil {
				n.watch(author, seq)
			}
		},
	})
	cfg.Ownership.Valid, cfg.Ownership.Withheld = n.valid, n.Touch
	n.Leases = ownership.New(now, cfg.Ownership, cfg.Presence, n.Mesh, n.Store, n.Gossip, n.Streams)
	n.interest = interest.New(n.Mesh, n.Leases)
	n.startDelivery()
	n.startConfirmed(now, cfg.AloneAfter)
	n.Store.Watch(n.touchFamily)
	return n
}

func (n *Node) valid(name string, value []byte) bool {
	name = GameName(name)
	return n.cfg.Validate == nil || ownership.Reserved(name) && name != ownership.Position || n.cfg.Validate(name, value) == nil
}

func (n *Node) applied(now time.Duration, tx *lww.Tx) {
	if tx.Stamp.Author == n.ID() {
		return
	}
	n.written.note(n.Store, tx)
	n.Exchange.Applied(now, tx.Stamp.Author, tx.Notes)
}

// ID returns the name of this run of the player.
func (n *Node) ID() mesh.ID { return n.Mesh.ID() }

// Tick returns the room's tick.
func (n *Node) Tick(now time.Duration) clock.Tick { return n.Mesh.Tick(now) }

// Packet takes in a datagram.
func (n *Node) Packet(now time.Duration, link mesh.LinkID, packet []byte) {
	if n.stopped == nil {
		n.now = now
		n.Mesh.Packet(now, link, packet)
		n.Leases.Follow(now)
	}
}

// Deadline returns when Advance must next be called.
func (n *Node) Deadline() time.Duration {
	if n.stopped != nil {
		return n.now + time.Hour
	}
	return min(n.Mesh.Deadline(), n.Gossip.Deadline(), n.confirmed.Deadline())
}

// Advance does what is due.
func (n *Node) Advance(now time.Duration) {
	n.now = now
	if n.stopped != nil {
		return
	}
	n.Mesh.Advance(now)
	if now >= n.Gossip.Deadline() {
		n.Gossip.Advance(now)
		if at := n.Gossip.Progress().At; at != 0 {
			n.Mesh.Progressed(at)
		}
		n.Leases.Advance(now)
		n.Streams.Advance(now)
		n.Exchange.Advance(now)
		n.punish(now)
		n.tendLeave(now)
		if now >= n.sparesAt && n.Leases.Ready() {
			n.sparesAt = now + spareInterval
			n.Mesh.WantSpares(n.interest.Spares(n.Tick(now)))
		}
	}
	n.advanceConfirmed(now)
	if err := n.Mesh.Err(); err != nil {
		n.stop(now, err)
	}
	n.Mesh.Flush(now)
	n.logCharters()
}

// StepAway is for a process that stops now and may come back, such as a tab that
// reloads. It hands on the leases that a stalled game would, and sends at once.
func (n *Node) StepAway(now time.Duration) {
	if n.stopped == nil {
		n.Leases.Stall(now)
		n.Mesh.Hurry(now)
	}
}

func (n *Node) stop(now time.Duration, why error) {
	if n.stopped == nil {
		n.stopped = why
		n.Mesh.Close(now)
	}
}

// Err returns why the node has stopped, or nil.
func (n *Node) Err() error { return n.stopped }

// handler routes what the mesh delivers.
type handler struct{ n *Node }

func (h handler) Message(now time.Duration, sender mesh.Signed, neighbour mesh.Linked, msg []byte) error {
	from, via := sender.ID(), neighbour.ID()
	switch t, _ := wire.Open(msg); {
	case gossip.IsStream(msg):
		return h.n.Streams.Message(now, from, via, msg)
	case t == wire.Note:
		return h.n.Notes.Direct(now, from, msg)
	case t == wire.NoteAll:
		return h.n.Notes.Spread(now, via, msg)
	case isConfirm(msg):
		return h.n.onConfirm(now, sender, msg)
	default:
		return h.n.Gossip.Message(now, from, via, msg)
	}
}

func (h handler) Mail(now time.Duration, sender mesh.Signed, msg []byte) error {
	from := sender.ID()
	if delivery.IsLetter(msg) {
		return h.n.Exchange.Letter(now, from, msg)
	}
	if gossip.IsMail(msg) {
		return h.n.Gossip.Mail(now, from, msg)
	}
	return wire.ErrMalformed
}

func (h handler) Linked(now time.Duration, peer mesh.ID, up bool) {
	h.n.hintLedger(now, peer, up)
	h.n.Gossip.Linked(now, peer, up)
}
