package rtc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

const (
	// channelLabel and channel id 0 are what a stock matchbox client uses.
	channelLabel = "matchbox_socket_0"
	// maxMessage is the largest datagram that a data channel reads. It is well above the
	// mesh's own limit, and a larger one ends the link. A track drops what exceeds 1,500 bytes.
	maxMessage = 4096
	// maxCandidates bounds the candidates of each end. Later ones are dropped.
	maxCandidates = 64
	// linger is how long a closing link lets its last datagrams drain.
	linger     = 100 * time.Millisecond
	lingerPoll = 5 * time.Millisecond
	// closeTimeout is how long a connection may take to close before it is abandoned.
	closeTimeout = 5 * time.Second
)

var (
	errClosedHere = errors.New("closed at this end")
	errFailed     = errors.New("the connection failed or was closed")
	errOversize   = fmt.Errorf("the other end sent a datagram of more than %d bytes", maxMessage)
)

// Link is one WebRTC connection. No method blocks, and any goroutine may call them.
type Link struct {
	config   Config
	offering bool
	handler  Handler

	life context.Context
	end  context.CancelCauseFunc // the first cause stands

	remote chan mesh.Signal // from the other end
	local  chan string      // candidates that this end has gathered
	opened chan struct{}    // holds a token once the carrier is open
	outbox outbox           // open from just before Opened
}

func newLink(config Config, offering bool, h Handler) *Link {
	l := &Link{
		config:   config,
		offering: offering,
		handler:  h,
		remote:   make(chan mesh.Signal, maxCandidates+1),
		local:    make(chan string, maxCandidates),
		opened:   make(chan struct{}, 1),
		outbox:   outbox{ready: make(chan struct{}, 1)},
	}
	l.life, l.end = context.WithCancelCause(context.Background())
	return l
}

// Apply passes on a signal from the other end. Signals may come in any order.
func (l *Link) Apply(signal mesh.Signal) {
	// Candidates leave the last place free for the description.
	if signal.Kind != mesh.Candidate || len(l.remote) < maxCandidates {
		offer(l.remote, signal)
	}
}

// Send sends a datagram, and does not keep it. It reports false if the link is
// not open, or so backed up that the datagram would arrive stale.
func (l *Link) Send(packet []byte) bool {
	return l.life.Err() == nil && l.outbox.put(packet)
}

// Close ends the link, in any state.
func (l *Link) Close() { l.end(errClosedHere) }

// run returns when the link has ended, and its connection is closed or abandoned.
func (l *Link) run(s stack, servers []signaling.ICEServer) {
	if c, err := s.connect(l, servers); err != nil {
		l.end(fmt.Errorf("create a connection: %w", err))
	} else {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			l.own(c)
		}()
		<-l.life.Done()
		select {
		case <-closed:
		case <-time.After(closeTimeout):
			l.config.Logger.Debug("abandoned a connection that did not close")
			go c.abandon()
		}
	}
	if !l.closedHere() {
		l.handler.Closed(context.Cause(l.life))
	}
}

// own drives the connection from start to finish, so closing never races with set-up.
func (l *Link) own(c *conn) {
	var reading sync.WaitGroup
	l.end(l.serve(c, &reading))
	if l.closedHere() && l.outbox.started() {
		l.drain(c)
	}
	c.close()
	reading.Wait()
}

func (l *Link) closedHere() bool { return errors.Is(context.Cause(l.life), errClosedHere) }

// serve runs the handshake, and then writes. Local candidates pass through the goroutine
// that makes the description, which is why they cannot overtake it.
func (l *Link) serve(c *conn, reading *sync.WaitGroup) error {
	h := handshake{config: l.config, conn: c, offering: l.offering, emit: l.handler.Signal}
	opened := l.opened
	err := h.start()
	for err == nil {
		select {
		case <-l.life.Done():
			return context.Cause(l.life)
		case signal := <-l.remote:
			err = h.apply(signal)
		case candidate := <-l.local:
			if l.config.allows(candidate) {
				l.handler.Signal(mesh.Signal{Kind: mesh.Candidate, Text: candidate})
			}
		case <-l.outbox.ready:
			l.outbox.flush(c)
		case <-opened:
			opened = nil // A description that declares two tracks must not open the link twice.
			err = c.attach()
			if err == nil {
				l.outbox.start()
				l.handler.Opened(h.binding(), c.overhead())
				// Until now the first datagrams have waited in the connection.
				reading.Go(func() { l.end(l.read(c)) })
			}
		}
	}
	return err
}

func (l *Link) read(c *conn) error {
	buffer := make([]byte, maxMessage)
	for {
		n, err := c.read(buffer)
		if err != nil {
			return err
		}
		if !l.closedHere() {
			l.handler.Packet(buffer[:n])
		}
	}
}

// drain gives a goodbye time to leave, since closing discards what is queued.
func (l *Link) drain(c *conn) {
	l.outbox.flush(c)
	c.finish()
	for start := time.Now(); !c.finished() && time.Since(start) < linger; {
		time.Sleep(lingerPoll)
	}
}

// offer queues v unless the queue is full.
func offer[T any](queue chan<- T, v T) {
	select {
	case queue <- v:
	default:
	}
}
