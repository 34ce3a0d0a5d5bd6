// Package stdio lets a program in any language drive a peer, in JSON lines.
// docs/stdio.md is the protocol. A [Session] speaks it and does no I/O: Serve
// runs one over pipes, and the JavaScript binding runs one in a page.
package stdio

import (
	"errors"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

// maxStaged bounds the bytes of requests that share a transaction.
const maxStaged = 64 << 10

// Options say how a session runs. The zero value works.
type Options struct {
	// GameFrames leaves the frames to the program, which sends the frame op for each.
	GameFrames bool
	// Echo reports the program's own writes too, as events marked "own", so that it can keep a copy of the world.
	// For that copy, changed also has the scope, and spawned says whether the entity is shared or out of sight.
	Echo bool
	// Connect starts the peer that the join op asks for. Without it, there is no such op.
	Connect func(url string) (*peer.Peer, error)
	// Lobbies serves the lobby ops. Without it, there are none.
	Lobbies lobbyService
}

// Session turns requests into calls on a peer, and the peer's events into
// lines. Like the peer, it belongs to one goroutine.
type Session struct {
	peer      *peer.Peer
	out       func(line []byte)
	options   Options
	waiting   []wait
	inbox     inbox
	proposals proposals
	// handler is set while one of the program's handlers runs.
	handler *handlerRun
	// line is memory for the next changed event.
	line []byte

	// staged has the replies to the writes since the last commit. Writes that come
	// together share a transaction, since a room allows only so many a second.
	staged      []reply
	stagedBytes int
}

// NewSession announces that p, which must have joined, is ready, and what it
// found there. Each line goes to out, without a newline, and is valid until out returns.
func NewSession(p *peer.Peer, out func(line []byte), options Options) *Session {
	s := &Session{out: out, options: options}
	s.begin(p, p.Update())
	return s
}

// begin makes p the session's peer. The events are those of its first Update.
func (s *Session) begin(p *peer.Peer, events []peer.Event) {
	s.peer = p
	s.emit(event{Event: "ready", Domain: new(p.Domain())})
	s.reportAll(events)
}

// Frame updates the peer, and reports its events and the replies that have come.
// It reports false, and leaves the last frame open, while the program has time left to answer a message.
func (s *Session) Frame() bool {
	s.Flush()
	if s.inbox.open() && !s.inbox.overdue() {
		return false
	}
	s.update()
	return true
}

func (s *Session) update() {
	s.inbox.close(s.peer)
	s.reportAll(s.peer.Update())
	s.settle()
}

func (s *Session) reportAll(events []peer.Event) {
	for _, e := range events {
		s.report(e)
	}
	s.inbox.acknowledge(s.peer)
	for _, e := range s.proposals.hold(s.peer) {
		s.emit(e)
	}
}

// gameFrame is the frame op. The messages that the program has not answered by now are refused.
func (s *Session) gameFrame() (fields, error) {
	if !s.options.GameFrames {
		return fields{}, errors.New("frame needs --game-frames; without it the peer runs its own")
	}
	s.update()
	return fields{Tick: new(s.peer.Tick()), Steps: new(s.peer.Steps())}, nil
}

// Handle serves one request. Every line gets exactly one reply, which for a
// write comes with the next Flush.
func (s *Session) Handle(line []byte) { s.handle(line, false) }

// handle reports false, and does nothing, for a write that finds the peer busy and may wait.
func (s *Session) handle(line []byte, mayWait bool) bool {
	r, err := parse(line)
	if err == nil && isWrite(r.Op) {
		err = s.stage(r, len(line))
		if err == nil {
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

// stage applies a write, and keeps its reply for the commit.
func (s *Session) stage(r request, size int) error {
	s.makeRoom(size)
	doomed := s.doomed(r)
	result, err := transact(s.peer, r)
	if err != nil {
		return err
	}
	s.staged = append(s.staged, reply{Req: r.Req, OK: true, fields: result})
	s.stagedBytes += size
	s.echo(r, result)
	for _, e := range doomed {
		s.echoWhole(e)
	}
	return nil
}

// makeRoom commits the staged writes, if requests of some size could not share their transaction.
func (s *Session) makeRoom(size int) {
	if s.stagedBytes+size > maxStaged {
		s.Flush()
	}
}

// Flush commits the writes that have been handled, and replies to them.
func (s *Session) Flush() {
	if len(s.staged) > 0 && s.handler == nil {
		s.replyToStaged(0, s.commit())
	}
}

// replyToStaged gives the staged writes, from the nth on, their outcome.
func (s *Session) replyToStaged(n int, err error) {
	for _, r := range s.staged[n:] {
		s.reply(r.Req, r.fields, err)
	}
	s.staged = s.staged[:n]
	if n == 0 {
		s.stagedBytes = 0
	}
}

// serve takes a request that is not a write.
func (s *Session) serve(r request) {
	if start := s.starter(r.Op); start != nil {
		s.await(r, start)
		return
	}
	result, err := s.perform(r)
	s.reply(r.Req, result, err)
}

// Idle reports whether every request has had its reply.
func (s *Session) Idle() bool { return len(s.waiting) == 0 && len(s.staged) == 0 }

// Close leaves the room, and then answers the requests that still wait, as far as their outcomes are known.
func (s *Session) Close() error {
	s.Flush()
	s.inbox.close(s.peer)
	err := s.peer.Close()
	s.settle()
	s.abandonWaiting()
	return err
}

// commit sends what has been written, unless the frame is open for answers.
func (s *Session) commit() error {
	if s.handler != nil || s.inbox.open() && (s.options.GameFrames || !s.inbox.overdue()) {
		return nil
	}
	s.inbox.close(s.peer)
	return s.peer.Commit()
}

func (s *Session) reply(req []byte, result fields, err error) {
	if err == nil {
		send(s, reply{Req: req, OK: true, fields: result})
		return
	}
	s.handler.fail(err)
	send(s, reply{Req: req, Error: Code(err), Message: err.Error()})
}

func (s *Session) emit(e event) { send(s, e) }

func send[T event | reply](s *Session, v T) {
	// Both types hold only finite numbers and valid JSON, so this cannot fail.
	line, _ := cborjson.Marshal(v)
	s.out(line)
}
