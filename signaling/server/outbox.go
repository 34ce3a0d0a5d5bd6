package server

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

// closeGrace is how long a closing socket has to take its last frames.
const closeGrace = time.Second

// outbox is a socket's bounded queue of messages. It has a goroutine only while
// it has something to write. Nothing here but finish waits for the client.
type outbox struct {
	limit int
	why   atomic.Pointer[ending]
	done  chan struct{} // closed once why is set

	mu      sync.Mutex
	ws      *websocket.Conn // nil until open
	conn    *corkedConn     // the one under ws
	pending *batch          // nil when empty, so that an idle socket holds none
	taken   int             // bytes that the writer has and the kernel has not
	writing bool
	idle    sync.Cond // signalled when writing ends
}

// batch is some messages, end to end.
type batch struct {
	payloads bytes.Buffer
	messages []message
}

type message struct{ kind, size int }

var batches = sync.Pool{New: func() any { return new(batch) }}

// init leaves the outbox queueing, but not writing, until open.
func (o *outbox) init(limit int) {
	o.limit, o.done, o.idle.L = limit, make(chan struct{}), &o.mu
}

func (o *outbox) open(ws *websocket.Conn, conn *corkedConn) {
	o.mu.Lock()
	defer o.mu.Unlock()
	conn.cork()
	o.ws, o.conn = ws, conn
	if o.ended() {
		o.interrupt()
	}
	o.wake()
}

// push writes one message made of parts. kind is one of gorilla's message types.
func (o *outbox) push(kind int, parts ...[]byte) {
	if o.add(kind, parts...) {
		o.flush()
	}
}

// add is push for a caller that has more to come. It reports whether that caller
// must call flush, which is so when nobody else already has to.
func (o *outbox) add(kind int, parts ...[]byte) bool {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.ended():
	case o.pending != nil && o.taken+o.pending.size()+size > o.limit:
		o.endLocked(endSlow)
	default:
		o.queue(message{kind, size}, parts...)
		return len(o.pending.messages) == 1 && !o.writing
	}
	return false
}

func (o *outbox) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.wake()
}

// size counts each message's bookkeeping too, or empty pongs would be free.
func (b *batch) size() int {
	const perMessage = 16
	return b.payloads.Len() + perMessage*len(b.messages)
}

func (o *outbox) queue(m message, parts ...[]byte) {
	if o.pending == nil {
		o.pending = batches.Get().(*batch)
	}
	o.pending.messages = append(o.pending.messages, m)
	for _, part := range parts {
		o.pending.payloads.Write(part)
	}
}

func (o *outbox) wake() {
	if o.ws != nil && o.pending != nil && !o.writing {
		o.writing = true
		go o.drain()
	}
}

// drain needs no deadline: a client that never reads overflows the queue or
// goes idle, and either ends it. It ignores errors, which the reader meets too.
func (o *outbox) drain() {
	for b := o.take(); b != nil; b = o.take() {
		for _, m := range b.messages {
			_ = o.ws.WriteMessage(m.kind, b.payloads.Next(m.size))
		}
		o.conn.flush()
		if b.payloads.Cap() <= maxPooled {
			b.payloads.Reset()
			b.messages = b.messages[:0]
			batches.Put(b)
		}
	}
}

// take gives the writer all that is pending. Nil ends its turn.
func (o *outbox) take() *batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.pending
	o.pending, o.taken, o.writing = nil, 0, b != nil
	if b == nil {
		o.idle.Signal()
		return nil
	}
	o.taken = b.size()
	return b
}

func (o *outbox) ended() bool { return o.why.Load() != nil }

// end makes a close frame the last in the queue, and wakes the reader.
func (o *outbox) end(why *ending) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.endLocked(why)
}

func (o *outbox) endLocked(why *ending) {
	if !o.why.CompareAndSwap(nil, why) {
		return
	}
	close(o.done)
	payload := websocket.FormatCloseMessage(int(why.code), why.text)
	o.queue(message{websocket.CloseMessage, len(payload)}, payload)
	o.wake()
	if o.ws != nil {
		o.interrupt()
	}
}

func (o *outbox) interrupt() {
	now := time.Now()
	_ = o.conn.Conn.SetReadDeadline(now)
	_ = o.conn.Conn.SetWriteDeadline(now.Add(closeGrace))
}

// finish follows end. It delivers what it can, and closes the connection.
func (o *outbox) finish() *ending {
	o.mu.Lock()
	for o.writing {
		o.idle.Wait()
	}
	o.mu.Unlock()

	// gorilla makes a close frame of its own for a message that it will not read.
	o.conn.flush()
	why, conn := o.why.Load(), o.conn.Conn
	if half, ok := conn.(interface{ CloseWrite() error }); ok && why == endTooLarge {
		// Closing with input unread sends a reset, which can outrun the reason.
		_ = half.CloseWrite()
		_ = conn.SetReadDeadline(time.Now().Add(closeGrace))
		_, _ = io.Copy(io.Discard, conn)
	}
	_ = conn.Close()
	return why
}
