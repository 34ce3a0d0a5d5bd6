package node

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
)

const (
	defaultLeaveTimeout = 10 * time.Second
	// A polite leave waits this long for its goodbye to be taken.
	goodbyeTimeout = 500 * time.Millisecond
	// Once the room has what it is owed, a peer stays up to this long for others' sake: for
	// what it is relaying, and for two members to link up if it is the only path between them.
	lingerTimeout = 3 * time.Second
	// A peer that can reach nobody waits this long for a blip to end.
	aloneTimeout = 3 * time.Second
)

// Why a node has stopped after a polite leave.
var (
	ErrLeft        = errors.New("peer has left the room")
	ErrUndelivered = errors.New("left before the room had all that this peer committed")
)

// departure is the progress of a polite leave.
type departure struct {
	// drain is nil until the leave begins.
	drain   *delivery.Drain
	begunAt time.Duration
	// committed is how long this peer's log was then. What the leave adds to it can be made up for by a seizure.
	committed uint64

	saidGoodbye bool
	goodbyeAt   time.Duration
}

// Leave starts a polite leave. [Node.Err] says when it has ended, and how.
func (n *Node) Leave(now time.Duration) {
	if n.leave.drain != nil || n.stopped != nil {
		return
	}
	n.leave = departure{begunAt: now, committed: n.Gossip.Position(n.ID())}
	n.Leases.Leave(now)
	n.leave.drain = delivery.NewDrain(now, n.Gossip.Acknowledged(), n.Mesh.Backlog())
	n.tendLeave(now)
}

// Quit is Leave for a process that will not run again, such as a closing tab.
// It sends the handover and the goodbye at once, and waits for nothing.
func (n *Node) Quit(now time.Duration) {
	if n.stopped == nil {
		n.Leases.Leave(now)
		n.Exchange.Leave(now)
		n.Mesh.Goodbye(now)
		n.Mesh.Hurry(now)
		n.stopped = ErrLeft
	}
}

func (n *Node) tendLeave(now time.Duration) {
	d := &n.leave
	if d.drain == nil {
		return
	}
	if !d.saidGoodbye && n.mayGo(now) {
		d.saidGoodbye, d.goodbyeAt = true, now
		n.Mesh.Goodbye(now)
	}
	if d.saidGoodbye && (n.Mesh.Settled() || now-d.goodbyeAt >= goodbyeTimeout) {
		n.stop(now, cmp.Or(n.Undelivered(), ErrLeft))
	}
}

// mayGo reports whether the room has all that this peer owes it, or has stopped taking any more.
func (n *Node) mayGo(now time.Duration) bool {
	d := &n.leave
	handedOn, posted, relieved := n.Leases.Leave(now), n.Exchange.Leave(now), n.confirmed.Leave(now)
	taken := !n.hasCompany() || n.Gossip.Acknowledged() >= n.Gossip.Position(n.ID())
	delivered := handedOn && posted && relieved && taken && !n.Mesh.MailWaiting()
	if delivered && (n.Mesh.Settled() && !n.Mesh.Pivotal() || now-d.begunAt >= lingerTimeout) {
		return true
	}
	patience := cmp.Or(n.cfg.LeaveTimeout, defaultLeaveTimeout)
	if len(n.Leases.Players()) <= 1 {
		patience = min(patience, aloneTimeout)
	}
	return d.drain.Stuck(now, n.Gossip.Acknowledged(), n.Mesh.Backlog()) >= patience
}

// hasCompany reports whether another member is in the room, or may come back to it.
func (n *Node) hasCompany() bool {
	if !n.Leases.Ready() {
		return false
	}
	for _, s := range n.Leases.Charter().Seats {
		if s.ID != n.ID() && !s.Standing.Gone() && !n.Mesh.Departed(s.ID) {
			return true
		}
	}
	return false
}

// Undelivered returns an error if no member is known to have all that this peer had committed when it began to leave.
func (n *Node) Undelivered() error {
	taken := n.Gossip.Acknowledged()
	if taken >= n.leave.committed || !n.hasCompany() {
		return nil
	}
	return fmt.Errorf("%w: no member has acknowledged its last %d transactions", ErrUndelivered, n.leave.committed-taken)
}
