//go:build unix

package server

import (
	"cmp"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
)

// eagerWriter writes to a TCP connection without ever waiting, which net.Conn
// cannot do. It has one user at a time.
type eagerWriter struct {
	raw     syscall.RawConn // nil under TLS, or any other wrapper
	attempt func(fd uintptr) bool
	data    []byte
	written int
}

func (e *eagerWriter) init(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		e.raw, _ = tcp.SyscallConn()
		e.attempt = func(fd uintptr) bool { // made once, so that write does not allocate
			e.written, _ = syscall.Write(int(fd), e.data)
			return true
		}
	}
}

// write returns how much the kernel took. An ordinary write of the rest will
// report any error.
func (e *eagerWriter) write(data []byte) int {
	if e.raw == nil {
		return 0
	}
	e.data, e.written = data, 0
	_ = e.raw.Write(e.attempt)
	e.data = nil
	return max(e.written, 0)
}

// gulp is the most that one read takes.
const gulp = 32 << 10

var gulps = sync.Pool{New: func() any { return new([gulp]byte) }}

// gulpReader takes a burst in one system call. It borrows its buffer only once
// there is something to read, so a waiting socket holds none.
type gulpReader struct {
	conn    net.Conn
	raw     syscall.RawConn // nil under TLS, or any other wrapper
	attempt func(fd uintptr) bool
	buffer  *[gulp]byte
	unread  []byte
	err     error
}

func (g *gulpReader) init(conn net.Conn) {
	g.conn = conn
	if tcp, ok := conn.(*net.TCPConn); ok {
		g.raw, _ = tcp.SyscallConn()
		g.attempt = g.fill
	}
}

// fill reports false if it has to wait.
func (g *gulpReader) fill(fd uintptr) bool {
	buffer := gulps.Get().(*[gulp]byte)
	n, err := syscall.Read(int(fd), buffer[:])
	for errors.Is(err, syscall.EINTR) {
		n, err = syscall.Read(int(fd), buffer[:])
	}
	if n > 0 {
		g.buffer, g.unread = buffer, buffer[:n]
		return true
	}
	gulps.Put(buffer)
	if errors.Is(err, syscall.EAGAIN) {
		return false
	}
	g.err = cmp.Or(err, io.EOF)
	return true
}

// buffered reports whether the next read is sure not to wait.
func (g *gulpReader) buffered() bool { return len(g.unread) > 0 }

func (g *gulpReader) read(p []byte) (int, error) {
	if g.raw == nil {
		return g.conn.Read(p)
	}
	if !g.buffered() {
		if err := g.raw.Read(g.attempt); err != nil || g.err != nil {
			return 0, cmp.Or(err, g.err)
		}
	}
	n := copy(p, g.unread)
	if g.unread = g.unread[n:]; !g.buffered() {
		gulps.Put(g.buffer)
		g.buffer, g.unread = nil, nil
	}
	return n, nil
}
