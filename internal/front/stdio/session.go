// Package stdio lets a program in any language drive a peer, in JSON lines.
// docs/stdio.md is the protocol. A [Session] speaks it and does no I/O: [Serve]
// runs one over pipes, and the JavaScript binding runs one in a page.
package stdio

import (
	"errors"
	"slices"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

const (
	// maxWaiting bounds the requests that wait on other peers. One more gets busy.
	maxWaiting = 4096
	// maxStaged bounds the bytes of requests that share a transaction.
	maxStaged = 64 << 10
)

// Session turns requests into calls on a peer, and the peer's events into
// lines. Like the peer, it belongs to one goroutine.
type Session struct {
	peer    *peer.Peer
	out     func(line []byte)
	waiting []wait
	inbox   inbox

	// staged has the replies to the writes since the last commit. Writes that come
	// together share a transaction, since a room allows only so many a second.
	staged      []reply
	stagedBytes int
}

// wait is a request whose reply depends on another peer.
type wait struct {
	req  []byte
	call *peer.Call
	// result gives the reply's fields, once the call has succeeded.
	result func() fields
}

// NewSession announces that p, which must have joined, is ready, and what it
// found there. Each line goes to out, without a newline.
func NewSession(p *peer.Peer, out func(line []byte)) *Session {
	s := &Session{peer: p, out: out}
	s.emit(event{Event: "ready", Domain: new(p.Domain())})
	s.Frame()
	return s
}

// Frame updates the peer, and reports its events and the replies that have come.
func (s *Session) Frame() {
	if s.Flush(); s.inbox.open() {
		return
	}
	s.inbox.close(s.peer)
	for _, e := range s.peer.Update() {
		s.report(e)
	}
	s.settle()
}

// Handle serves one request. Every line gets exactly one reply, which for a
// write comes with the next Flush.
func (s *Session) Handle(line []byte) { s.handle(line, false) }

// handle reports false, and does nothing, for a write that finds the peer busy and may wait.
func (s *Session) handle(line []byte, mayWait bool) bool {
	r, err := parse(line)
	if err == nil && isWrite(r.Op) {
		if s.stagedBytes+len(line) > maxStaged {
			s.Flush()
		}
		var result fields
		if result, err = transact(s.peer, r); err == nil {
			s.staged = append(s.staged, reply{Req: r.Req, OK: true, fields: result})
			s.stagedBytes += len(line)
			return true
		}
	}
	s.Flush()
	switch {
	case err == nil:
		s.serve(r)
	case mayWait && errors.Is(err, peer.ErrBusy):
		return false
	default:
		s.reply(r.Req, fields{}, err)
	}
	return true
}

// Flush commits the writes that have been handled, and replies to them.
func (s *Session) Flush() {
	if len(s.staged) == 0 {
		return
	}
	err := s.commit()
	for _, r := range s.staged {
		s.reply(r.Req, r.fields, err)
	}
	s.staged, s.stagedBytes = nil, 0
}

// serve takes a request that is not a write.
func (s *Session) serve(r request) {
	start, waits := waitingOps[r.Op]
	if !waits {
		result, err := s.perform(r)
		s.reply(r.Req, result, err)
		return
	}
	if len(s.waiting) >= maxWaiting {
		s.reply(r.Req, fields{}, errTooManyWaiting)
		return
	}
	w, err := start(s.peer, r)
	if err == nil {
		err = s.commit()
	}
	w.req = r.Req
	if err != nil {
		s.reply(r.Req, fields{}, err)
	} else if !s.finish(w) {
		s.waiting = append(s.waiting, w)
	}
}

// Idle reports whether every request has had its reply.
func (s *Session) Idle() bool { return len(s.waiting) == 0 && len(s.staged) == 0 }

// End answers the requests that still wait, whose outcome will now stay unknown.
func (s *Session) End() {
	s.Flush()
	s.inbox.close(s.peer)
	s.settle()
	for _, w := range s.waiting {
		s.reply(w.req, fields{}, errLeft)
	}
	s.waiting = nil
}

// commit sends what has been written, unless the frame is open for answers.
func (s *Session) commit() error {
	if s.inbox.open() {
		return nil
	}
	s.inbox.close(s.peer)
	return s.peer.Commit()
}

func (s *Session) settle() { s.waiting = slices.DeleteFunc(s.waiting, s.finish) }

// finish replies to w if its call has ended, and reports whether it had.
func (s *Session) finish(w wait) bool {
	if !w.call.Done() {
		return false
	}
	var result fields
	if w.call.Err() == nil && w.result != nil {
		result = w.result()
	}
	s.reply(w.req, result, w.call.Err())
	return true
}

func (s *Session) reply(req []byte, result fields, err error) {
	r := reply{Req: req, OK: true, fields: result}
	if err != nil {
		r = reply{Req: req, Error: code(err), Message: err.Error()}
	}
	send(s, r)
}

func (s *Session) emit(e event) { send(s, e) }

func send[T event | reply](s *Session, v T) {
	// Both types hold only finite numbers and valid JSON, so this cannot fail.
	line, _ := cborjson.Marshal(v)
	s.out(line)
}
