package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/internal/core/node"
)

// ErrUndelivered means that a peer has left, and that no member is known to have the last of what it committed.
var ErrUndelivered = node.ErrUndelivered

// Leave commits the frame and starts a polite leave: the peer hands over its
// leases, and delivers what it has committed. It does not wait. [Peer.State]
// becomes Closed when it is done, and [Peer.Close] must still be called.
func (p *Peer) Leave() {
	if p.leaving || p.stopped {
		return
	}
	now := p.driver.Lock()
	defer p.driver.Unlock()
	p.endFrame(now)
	p.leaving = true
	p.node.Leave(now)
}

// Close leaves politely, waits until that is done, and ends the peer's goroutines. It waits for as long as
// the others go on taking what this peer has committed, and returns [ErrUndelivered] if they stop short of it.
func (p *Peer) Close() error {
	if !p.stopped {
		p.Leave()
		// The node bounds the wait itself, and a driver in virtual time cannot wait at all.
		_ = p.driver.Wait(context.Background(), func() bool { return p.node.Err() != nil })
		p.noteUndelivered()
		p.driver.Stop()
		p.forgetPage()
		p.stopped, p.state = true, Closed
		p.failCalls()
		p.failConfirms()
	}
	if errors.Is(p.err, ErrUndelivered) {
		return p.err
	}
	return nil
}

func (p *Peer) noteUndelivered() {
	p.driver.Lock()
	defer p.driver.Unlock()
	err := p.node.Err()
	if err == nil {
		err = p.node.Undelivered()
	}
	if errors.Is(err, ErrUndelivered) {
		p.closedBy(err)
	}
}

// Err returns why the peer is Closed. It is nil if the peer is not, or has left and delivered all that it committed.
func (p *Peer) Err() error { return p.err }

func (p *Peer) closedBy(err error) {
	switch {
	case errors.Is(err, node.ErrLeft):
	case p.state == Connecting:
		p.err = cmp.Or(p.err, fmt.Errorf("join %s: %w", redact(p.url), joinError(err)))
	default:
		p.err = cmp.Or(p.err, err)
	}
}
