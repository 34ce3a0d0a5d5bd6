package peer

import (
	"fmt"
	"maps"
	"strings"

	"github.com/dunlin/dunlin/ownership"
)

// Call is something that waits on another peer. It ends inside Update.
// A nil Call, like the zero [Reply], has not been made: it is neither pending nor done.
type Call struct {
	done  bool
	err   error
	reply []byte
}

// Pending reports whether the call has been made, and has yet to end.
func (c *Call) Pending() bool { return c != nil && !c.done }

// Done reports whether the call has ended.
func (c *Call) Done() bool { return c != nil && c.done }

// Err returns why the call failed. It is nil if it succeeded, or has not ended.
func (c *Call) Err() error {
	if c == nil {
		return nil
	}
	return c.err
}

func ended(err error) *Call { return &Call{done: true, err: err} }

func (p *Peer) call(c *ownership.Call) *Call {
	if p.post.waiting == nil {
		p.post.waiting = map[*ownership.Call]*Call{}
	}
	if !c.Timed {
		c.Tick = p.Tick()
	}
	p.post.outgoing, p.post.waiting[c] = append(p.post.outgoing, c), &Call{}
	return p.post.waiting[c]
}

func failure(r ownership.Result) error {
	switch r.Outcome {
	case ownership.Handled:
		return nil
	case ownership.Refused:
		return fmt.Errorf("%w: %s", ErrDenied, strings.ToValidUTF8(string(r.Data), "?"))
	case ownership.NoEntity:
		return ErrNoEntity
	case ownership.NoMember:
		return ErrNoMember
	case ownership.Busy:
		return fmt.Errorf("%w: too many calls are waiting", ErrBusy)
	case ownership.Undelivered:
		return fmt.Errorf("%w: no holder could be reached in time", ErrBusy)
	default:
		return fmt.Errorf("%w: the other peer did not answer", ErrUnknownOutcome)
	}
}

// withdrawCalls ends the frame's calls from the nth on, before they have left.
func (p *Peer) withdrawCalls(n int, why error) {
	s := &p.post
	for _, c := range s.outgoing[n:] {
		s.waiting[c].done, s.waiting[c].err = true, fmt.Errorf("withdrawn: %w", why)
		delete(s.waiting, c)
	}
	s.outgoing = s.outgoing[:n]
}

func (p *Peer) failCalls() {
	for c := range maps.Values(p.post.waiting) {
		c.done, c.err = true, fmt.Errorf("%w: %w", ErrUnknownOutcome, ErrClosed)
	}
	p.post.waiting = nil
}
