package server

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// The first byte of each kind of unfragmented WebSocket frame.
const (
	opText  = 0x81
	opClose = 0x88
	opPing  = 0x89
	opPong  = 0x8a
)

// closeGrace is how long a closing socket has to take its last frames.
const closeGrace = time.Second

// outbox is a socket's bounded queue of frames, already in wire form so that
// any number go out in one write. Nothing here but finish waits for the client.
type outbox struct {
	limit int
	why   atomic.Pointer[ending]
	done  chan struct{} // closed once why is set

	mu      sync.Mutex
	conn    net.Conn
	eager   eagerWriter
	pending *bytes.Buffer // nil when empty, so that an idle socket holds none
	taken   int           // bytes that the writer has and the kernel has not
	writing bool          // some goroutine owns conn, and will empty pending
	idle    sync.Cond     // signalled when writing ends
}

// init leaves the outbox queueing, but not writing, until open.
func (o *outbox) init(limit int) {
	o.limit, o.done, o.writing, o.idle.L = limit, make(chan struct{}), true, &o.mu
}

func (o *outbox) open(conn net.Conn) {
	o.mu.Lock()
	o.conn, o.writing = conn, false
	o.eager.init(conn)
	if o.ended() {
		o.interrupt()
	}
	o.mu.Unlock()
	o.flush()
}

// push queues one frame made of parts. It reports whether the caller must see
// to a flush, which is so when nobody else already has to.
func (o *outbox) push(op byte, parts ...[]byte) bool {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended() {
		return false
	}
	first := o.pending == nil
	if !first && o.taken+o.pending.Len()+size > o.limit {
		o.endLocked(endSlow)
		return false
	}
	o.appendFrame(op, size, parts...)
	return first && !o.writing
}

func (o *outbox) appendFrame(op byte, size int, parts ...[]byte) {
	const maxHeader = 10
	if o.pending == nil {
		o.pending = newBuffer()
	}
	o.pending.Grow(maxHeader + size)
	header := append(o.pending.AvailableBuffer(), op)
	switch {
	case size < 126:
		header = append(header, byte(size))
	case size < 1<<16:
		header = binary.BigEndian.AppendUint16(append(header, 126), uint16(size))
	default:
		header = binary.BigEndian.AppendUint64(append(header, 127), uint64(size))
	}
	o.pending.Write(header)
	for _, part := range parts {
		o.pending.Write(part)
	}
}

// flush writes what the kernel will take at once, and leaves the rest to a
// goroutine.
func (o *outbox) flush() {
	batch := o.claim()
	if batch == nil {
		return
	}
	batch.Next(o.eager.write(batch.Bytes()))
	if batch.Len() == 0 {
		batch = o.next(batch)
	}
	if batch != nil {
		go o.drain(batch)
	}
}

// flushSoon is flush for a caller that holds a lock that others want.
func (o *outbox) flushSoon() {
	if batch := o.claim(); batch != nil {
		go o.drain(batch)
	}
}

// drain needs no deadline: a client that never reads overflows the queue or
// goes idle, and either ends it.
func (o *outbox) drain(batch *bytes.Buffer) {
	for ; batch != nil; batch = o.next(batch) {
		// The reader meets any fault too, once it has relayed what it was sent.
		_, _ = o.conn.Write(batch.Bytes())
	}
}

// claim makes the caller the writer, unless there is one or nothing to write.
func (o *outbox) claim() *bytes.Buffer {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.writing {
		return nil
	}
	return o.take()
}

// next swaps a written batch for the next. Nil ends the caller's turn as writer.
func (o *outbox) next(written *bytes.Buffer) *bytes.Buffer {
	freeBuffer(written)
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.take()
}

func (o *outbox) take() *bytes.Buffer {
	batch := o.pending
	o.pending, o.taken, o.writing = nil, 0, batch != nil
	if batch == nil {
		o.idle.Signal()
		return nil
	}
	o.taken = batch.Len()
	return batch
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
	payload := append(binary.BigEndian.AppendUint16(nil, why.code), why.text...)
	o.appendFrame(opClose, len(payload), payload)
	if o.conn != nil {
		o.interrupt()
	}
}

func (o *outbox) interrupt() {
	now := time.Now()
	_ = o.conn.SetReadDeadline(now)
	_ = o.conn.SetWriteDeadline(now.Add(closeGrace))
}

// finish follows end. It delivers what it can, and closes the connection.
func (o *outbox) finish() *ending {
	o.flushSoon()
	o.mu.Lock()
	for o.writing {
		o.idle.Wait()
	}
	o.mu.Unlock()

	why := o.why.Load()
	if half, ok := o.conn.(interface{ CloseWrite() error }); ok && why == endTooLarge {
		// Closing with input unread sends a reset, which can outrun the reason.
		_ = half.CloseWrite()
		_ = o.conn.SetReadDeadline(time.Now().Add(closeGrace))
		_, _ = io.Copy(io.Discard, o.conn)
	}
	_ = o.conn.Close()
	return why
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func freeBuffer(b *bytes.Buffer) {
	const keep = 128 << 10
	if b.Cap() <= keep {
		b.Reset()
		buffers.Put(b)
	}
}
