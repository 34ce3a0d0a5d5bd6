package signaling

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxRequest is the largest frame that Send writes. A server with default
	// limits closes a socket that sends more.
	maxRequest = 64 << 10
	// maxEvent is the largest frame that is read.
	maxEvent = 2 << 20
	// sendQueue is how many signals may wait for the network.
	sendQueue = 1024
	// closeGrace is how long Close tries to deliver what is queued.
	closeGrace = 500 * time.Millisecond
)

// The errors of a [Conn]. Only ErrClosed ends it.
var (
	ErrClosed    = errors.New("signaling socket is closed")
	ErrQueueFull = errors.New("signaling send queue is full")
	ErrTooLarge  = errors.New("signal is larger than 64 KiB")
)

var errSilent = errors.New("timeout: the server has stopped answering")

// transport is a platform's WebSocket, carrying text frames. It has one reader
// and one writer.
type transport interface {
	read() ([]byte, error)
	write(frame []byte) error
	// ping sends a WebSocket ping, where the platform can.
	ping() error
	// ponged reports whether a pong has come since the last call. A platform that
	// cannot ping always says so.
	ponged() bool
	// goodbye starts the closing handshake.
	goodbye()
	// abort unblocks read and write. Any goroutine may call it, repeatedly.
	abort()
}

// serverFrame is every frame that a server sends. ICEServers and Session are
// extensions, which come in the greeting and again whenever they change.
type serverFrame struct {
	IDAssigned PeerID `json:"IdAssigned"`
	NewPeer    PeerID
	PeerLeft   PeerID
	Signal     *struct {
		Sender  PeerID          `json:"sender"`
		Subject string          `json:"subject"`
		Data    json.RawMessage `json:"data"`
	}
	ICEServers []ICEServer `json:"IceServers"`
	// Echo, in the greeting, says that the server answers each KeepAlive.
	Echo    bool
	Session *sessionFrame
}

type signalRequest struct {
	Signal struct {
		Receiver PeerID          `json:"receiver"`
		Data     json.RawMessage `json:"data"`
	}
}

// socket is the matchbox protocol over a transport.
type socket struct {
	id        PeerID
	transport transport
	session   *Session // nil if it was dialled without one
	queue     chan []byte
	ending    chan struct{} // closed once err is set
	ended     chan struct{} // closed when the writer has gone
	echoes    bool          // the server answers KeepAlive

	// What the pulse goes by. Only a socket that is being read can hear anything.
	reading, heard atomic.Bool

	mu  sync.Mutex
	ice []ICEServer
	err error
}

// greet waits for the server to assign an id, and starts the socket. began is
// when the dial did.
func greet(ctx context.Context, t transport, keepAlive time.Duration, began time.Time, session *Session) (*socket, error) {
	stop := context.AfterFunc(ctx, t.abort)
	raw, err := t.read()
	if !stop() {
		err = ctx.Err()
	}
	var greeting serverFrame
	if err == nil && (json.Unmarshal(raw, &greeting) != nil || greeting.IDAssigned == "") {
		err = errors.New("its first frame is not IdAssigned, so it is not a matchbox server")
	}
	if err != nil {
		t.abort()
		return nil, fmt.Errorf("wait for the signal server's greeting: %w", err)
	}
	s := &socket{
		id:        greeting.IDAssigned,
		ice:       greeting.ICEServers,
		transport: t,
		echoes:    greeting.Echo,
		session:   session,
		queue:     make(chan []byte, sendQueue),
		ending:    make(chan struct{}),
		ended:     make(chan struct{}),
	}
	if session != nil {
		session.opened(s, greeting.Session)
	}
	// A dial takes a few round trips, so a slow path gets that much longer to answer.
	tick := max(keepAlive/ticksPerKeepAlive, time.Millisecond)
	go s.writeLoop(tick, pulse{patience: ticksPerKeepAlive + int(time.Since(began)/tick)})
	return s, nil
}

func (s *socket) ID() PeerID { return s.id }

func (s *socket) ICEServers() []ICEServer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ice)
}

// Receive skips frames that it does not understand, so that servers can grow.
func (s *socket) Receive() (Event, error) {
	for {
		s.reading.Store(true)
		raw, err := s.transport.read()
		s.reading.Store(false)
		s.heard.Store(true)
		if err != nil {
			err = s.end(fmt.Errorf("signaling socket lost: %w", err))
			s.transport.abort()
			return Event{}, err
		}
		var f serverFrame
		switch err := json.Unmarshal(raw, &f); {
		case err != nil:
		case f.Signal != nil:
			return Event{Kind: Signal, Peer: f.Signal.Sender, Data: f.Signal.Data, Subject: f.Signal.Subject}, nil
		case f.NewPeer != "":
			return Event{Kind: NewPeer, Peer: f.NewPeer}, nil
		case f.PeerLeft != "":
			return Event{Kind: PeerLeft, Peer: f.PeerLeft}, nil
		case f.Session != nil && s.session != nil:
			s.session.heard(s, f.Session)
		case f.ICEServers != nil:
			s.mu.Lock()
			s.ice = f.ICEServers
			s.mu.Unlock()
		}
	}
}

func (s *socket) Send(to PeerID, data json.RawMessage) error {
	var request signalRequest
	request.Signal.Receiver, request.Signal.Data = to, data
	frame, err := json.Marshal(request)
	if err != nil {
		return fmt.Errorf("signal is not JSON: %w", err)
	}
	if len(frame) > maxRequest {
		return ErrTooLarge
	}
	return s.enqueue(frame)
}

func (s *socket) enqueue(frame []byte) error {
	select {
	case <-s.ending:
		return ErrClosed
	default:
	}
	select {
	case s.queue <- frame:
		return nil
	default:
		return ErrQueueFull
	}
}

func (s *socket) Close() error {
	_ = s.end(ErrClosed)
	impatience := time.AfterFunc(closeGrace, s.transport.abort)
	defer impatience.Stop()
	<-s.ended
	return nil
}

// end returns why the socket ended: the first cause that it was given.
func (s *socket) end(cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = cause
		close(s.ending)
	}
	return s.err
}

func (s *socket) writeLoop(tick time.Duration, pulse pulse) {
	defer close(s.ended)
	defer s.transport.abort()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()

	var err error
	for signalled := false; err == nil; {
		select {
		case frame := <-s.queue:
			err = s.transport.write(frame)
			signalled = true
		case <-ticker.C:
			err = s.takePulse(&pulse, signalled)
			signalled = false
		case <-s.ending:
			for err == nil && len(s.queue) > 0 {
				err = s.transport.write(<-s.queue)
			}
			s.transport.goodbye()
			return
		}
	}
	_ = s.end(fmt.Errorf("signaling socket lost: %w", err))
}

func (s *socket) takePulse(p *pulse, signalled bool) error {
	heard := s.heard.Swap(false) || !s.reading.Load()
	if !s.echoes && s.transport.ponged() {
		heard = true
	}
	ask, dead := p.tick(heard, signalled)
	if dead {
		return errSilent
	}
	if !ask {
		return nil
	}
	if err := s.transport.write([]byte(`"KeepAlive"`)); err != nil || s.echoes {
		return err
	}
	return s.transport.ping()
}
