package server

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// corkedConn is the connection as gorilla sees it. Once the handshake is over it
// holds gorilla's frames until flush, so that a burst takes one system call, and
// so that gorilla never waits for a client.
type corkedConn struct {
	net.Conn
	// starved is called before each read, which may wait.
	starved func()

	mu     sync.Mutex
	corked bool
	held   *bytes.Buffer // nil when empty
}

func (c *corkedConn) Read(p []byte) (int, error) {
	c.starved()
	return c.Conn.Read(p)
}

func (c *corkedConn) cork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.corked = true
}

func (c *corkedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.corked {
		return c.Conn.Write(p)
	}
	if c.held == nil {
		c.held = newBuffer()
	}
	return c.held.Write(p)
}

// flush writes what is held. It has one caller at a time.
func (c *corkedConn) flush() {
	c.mu.Lock()
	held := c.held
	c.held = nil
	c.mu.Unlock()
	if held != nil {
		_, _ = c.Conn.Write(held.Bytes())
		freeBuffer(held)
	}
}

// SetWriteDeadline does nothing. gorilla clears the deadline before each frame,
// which would undo the one that the outbox sets as a socket ends.
func (c *corkedConn) SetWriteDeadline(time.Time) error { return nil }

// maxPooled is the largest buffer that is kept for reuse.
const maxPooled = 128 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func freeBuffer(b *bytes.Buffer) {
	if b.Cap() <= maxPooled {
		b.Reset()
		buffers.Put(b)
	}
}
