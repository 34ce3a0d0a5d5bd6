package cluster

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// Link is the way to one other node. Messages arrive in order and at most
// once. If any may have been lost, the handler is asked to greet the node again.
type Link struct {
	node *Node
	name string
	addr netip.AddrPort

	ctx    context.Context // ends when the other node is lost
	cancel context.CancelFunc

	// delivering is held round every call of the handler about this node.
	delivering sync.Mutex
	inbound    net.Conn

	mu         sync.Mutex
	queue      []byte // framed messages
	overflowed bool
	wake       chan struct{}
}

func newLink(n *Node, name string, addr netip.AddrPort) *Link {
	l := &Link{node: n, name: name, addr: addr, wake: make(chan struct{}, 1)}
	l.ctx, l.cancel = context.WithCancel(n.ctx)
	return l
}

// Name is the other node's name.
func (l *Link) Name() string { return l.name }

// Send queues a copy of message, and never blocks. It reports false if the
// queue is full.
func (l *Link) Send(message []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue)+len(message) > l.node.config.MaxQueue {
		l.overflowed = true
	}
	if !l.overflowed {
		l.queue = appendFrame(l.queue, message)
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
	return !l.overflowed
}

func appendFrame(to, message []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(message))), message...)
}

// run keeps a stream open until the other node is lost. Messages wait while
// there is none.
func (l *Link) run() {
	// memberlist can report another node before it has told this one its address.
	select {
	case <-l.node.started:
	case <-l.ctx.Done():
		return
	}
	const shortest, longest = 25 * time.Millisecond, time.Second
	for pause := shortest; ; pause = min(2*pause, longest) {
		stream, err := l.open()
		if err == nil {
			opened := time.Now()
			err = l.pump(stream)
			l.regreet()
			if time.Since(opened) > longest {
				pause = shortest
			}
		}
		l.node.log.Debug("no stream", "node", l.name, "err", err)
		select {
		case <-time.After(pause):
		case <-l.ctx.Done():
			return
		}
	}
}

// pump writes the queue to stream until either fails.
func (l *Link) pump(stream net.Conn) error {
	// The other end says nothing, so a read returns only when it has closed.
	broken := make(chan error, 1)
	l.node.running.Go(func() {
		_, err := stream.Read(make([]byte, 1))
		broken <- err
	})
	defer stream.Close()

	const chunk = 256 << 10
	var batch []byte
	for {
		if cap(batch) > chunk {
			batch = nil
		}
		l.mu.Lock()
		batch, l.queue = l.queue, batch[:0]
		overflowed := l.overflowed
		l.mu.Unlock()

		for part := range slices.Chunk(batch, chunk) {
			_ = stream.SetWriteDeadline(time.Now().Add(ioTimeout))
			if _, err := stream.Write(part); err != nil {
				return err
			}
		}
		if overflowed {
			l.node.log.Warn("messages dropped: a node is not keeping up", "node", l.name)
			return errors.New("queue overflowed")
		}
		select {
		case <-l.wake:
		case err := <-broken:
			return err
		}
	}
}

// regreet follows a broken stream. What is still queued stays, to be followed
// by the handler's summary.
func (l *Link) regreet() {
	l.mu.Lock()
	if l.overflowed {
		l.queue, l.overflowed = nil, false
	}
	l.mu.Unlock()

	l.delivering.Lock()
	defer l.delivering.Unlock()
	if l.ctx.Err() == nil {
		l.node.handler.Greet(l)
	}
}

// adopt makes conn the one stream that is heard from this node.
func (l *Link) adopt(conn net.Conn) {
	l.delivering.Lock()
	defer l.delivering.Unlock()
	if l.inbound != nil {
		_ = l.inbound.Close()
	}
	l.inbound = conn
}

// deliver reports false if conn has been superseded, or the node lost.
func (l *Link) deliver(conn net.Conn, message []byte) bool {
	l.delivering.Lock()
	defer l.delivering.Unlock()
	if l.inbound != conn || l.ctx.Err() != nil {
		return false
	}
	l.node.handler.Receive(l.name, message)
	return true
}
