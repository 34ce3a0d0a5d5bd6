package rtc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

const (
	// channelLabel and channel id 0 are what a stock matchbox client uses.
	channelLabel = "matchbox_socket_0"
	// maxMessage is the largest datagram that is read. It is well above the
	// mesh's own limit, and a larger one ends the link.
	maxMessage = 4096
	// maxCandidates bounds the candidates of each end. Later ones are dropped.
	maxCandidates = 64
	// linger is how long a closing link lets its last datagrams drain.
	linger     = 100 * time.Millisecond
	lingerPoll = 5 * time.Millisecond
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

	remote chan mesh.Signal     // from the other end
	local  chan string          // candidates that this end has gathered
	opened chan struct{}        // holds a token once the channel is open
	sender atomic.Pointer[conn] // set from just before Opened
}

func newLink(config Config, offering bool, h Handler) *Link {
	l := &Link{
		config:   config,
		offering: offering,
		handler:  h,
		remote:   make(chan mesh.Signal, maxCandidates+1),
		local:    make(chan string, maxCandidates),
		opened:   make(chan struct{}, 1),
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
	c := l.sender.Load()
	return c != nil && l.life.Err() == nil && c.buffered()+len(packet) <= maxBuffered && c.write(packet) == nil
}

// Close ends the link, in any state.
func (l *Link) Close() { l.end(errClosedHere) }

// run owns the connection from start to finish, so closing never races with set-up.
func (l *Link) run(s stack, servers []signaling.ICEServer) {
	c, err := s.connect(l, servers)
	if err != nil {
		l.end(fmt.Errorf("create a connection: %w", err))
	} else {
		var reading sync.WaitGroup
		l.end(l.serve(c, &reading))
		if l.closedHere() {
			drain(c)
		}
		c.close()
		reading.Wait()
	}
	if !l.closedHere() {
		l.handler.Closed(context.Cause(l.life))
	}
}

func (l *Link) closedHere() bool { return errors.Is(context.Cause(l.life), errClosedHere) }

// serve runs the handshake. Local candidates pass through the goroutine that
// makes the description, which is why they cannot overtake it.
func (l *Link) serve(c *conn, reading *sync.WaitGroup) error {
	h := handshake{config: l.config, conn: c, offering: l.offering, emit: l.handler.Signal}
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
		case <-l.opened:
			if err = c.attach(); err == nil {
				l.sender.Store(c)
				l.handler.Opened(h.binding())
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
func drain(c *conn) {
	for start := time.Now(); c.buffered() > 0 && time.Since(start) < linger; {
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
