package server

import (
	"net"
	"time"
)

// watchedConn is the connection as gorilla sees it. Gorilla parses what comes
// in, but everything that goes out, its pongs included, passes through the outbox.
type watchedConn struct {
	net.Conn
	socket *socket
	in     gulpReader
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if c.in.buffered() {
		return c.in.read(p)
	}
	c.socket.flushOthers()
	n, err := c.in.read(p)
	c.socket.heard.Store(int64(uptime()))
	return n, err
}

// Write is given the handshake's answer, and then whole control frames.
func (c *watchedConn) Write(p []byte) (int, error) {
	const controlHeader = 2
	if !c.socket.upgraded {
		return c.Conn.Write(p)
	}
	// A close frame is dropped, as the read that made it fails, and serve says why.
	if p[0] == opPong {
		c.socket.out.push(opPong, p[controlHeader:])
		c.socket.out.flush()
	}
	return len(p), nil
}

func (c *watchedConn) SetWriteDeadline(time.Time) error { return nil }
