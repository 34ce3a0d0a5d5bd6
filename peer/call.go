package peer

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/dunlin/dunlin/internal/core/delivery"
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

// Err returns why the call failed. It is nil if it succeeded, or has not ended. A success turns into [ErrVoided] if a split takes it back.
func (c *Call) Err() error {
	if c == nil {
		return nil
	}
	return c.err
}

func ended(err error) *Call { return &Call{done: true, err: err} }

// say adds a reliable message to the frame. It leaves with the commit, unless the attempt in progress fails.
func (p *Peer) say(m *delivery.Message) {
	if !m.Timed {
		m.Tick = p.Tick()
	}
	before := len(p.post.said)
	p.post.said = append(p.post.said, m)
	p.frame.onUndo(func() { p.post.withdraw(before, p.frame.cause) })
}

// call says something that gets an answer.
func (p *Peer) call(m *delivery.Message) *Call {
	if p.post.waiting == nil {
		p.post.waiting = map[*delivery.Message]*Call{}
	}
	p.say(m)
	p.post.waiting[m] = &Call{}
	return p.post.waiting[m]
}

// endCall gives a call its outcome.
func (p *Peer) endCall(now time.Duration, result delivery.Result) {
	c := p.post.waiting[result.Call]
	if c == nil {
		return
	}
	delete(p.post.waiting, result.Call)
	c.done, c.err = true, failure(result.Reply)
	if c.err == nil {
		c.reply = p.fromWire(result.Data)
	}
	if c.err == nil && result.Seq != 0 {
		p.watchCall(now, c, result)
	}
}

func failure(r delivery.Reply) error {
	switch r.Outcome {
	case delivery.Handled:
		return nil
	case delivery.Refused:
		return fmt.Errorf("%w: %s", ErrDenied, strings.ToValidUTF8(string(r.Data), "?"))
	case delivery.NoEntity:
		return ErrNoEntity
	case delivery.NoMember:
		return ErrNoMember
	case delivery.Busy:
		return fmt.Errorf("%w: too many calls are waiting", ErrBusy)
	case delivery.Undelivered:
		return fmt.Errorf("%w: it could not be delivered in time", ErrBusy)
	default:
		return fmt.Errorf("%w: the other peer did not answer", ErrUnknownOutcome)
	}
}

// withdraw takes back the frame's messages from the nth on, before they have left. It counts the broadcasts among them.
func (s *post) withdraw(n int, why error) (broadcasts int) {
	for _, m := range s.said[n:] {
		if c := s.waiting[m]; c != nil {
			c.done, c.err = true, fmt.Errorf("withdrawn: %w", why)
			delete(s.waiting, m)
		} else {
			broadcasts++
		}
	}
	s.said = s.said[:n]
	return broadcasts
}

func (p *Peer) failCalls() {
	for c := range maps.Values(p.post.waiting) {
		c.done, c.err = true, fmt.Errorf("%w: %w", ErrUnknownOutcome, ErrClosed)
	}
	p.post.waiting = nil
}
