//go:build unix

package server

import (
	"net"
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
