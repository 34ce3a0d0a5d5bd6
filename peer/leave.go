package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dunlin/dunlin/internal/core/node"
)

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

// Close leaves politely, waits until that is done, and ends the peer's goroutines.
func (p *Peer) Close() error {
	if p.stopped {
		return nil
	}
	p.Leave()
	// The node bounds the wait itself, and a driver in virtual time cannot wait at all.
	_ = p.driver.Wait(context.Background(), func() bool { return p.node.Err() != nil })
	p.driver.Stop()
	p.forgetPage()
	p.stopped, p.state = true, Closed
	p.failCalls()
	return nil
}

// Err returns why the peer is Closed, or nil if it is not or has only left.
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
