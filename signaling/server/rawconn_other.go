//go:build !unix

package server

import "net"

// eagerWriter takes nothing on this platform, so a goroutine does every write.
type eagerWriter struct{}

func (*eagerWriter) init(net.Conn)    {}
func (*eagerWriter) write([]byte) int { return 0 }

// gulpReader is an ordinary read on this platform.
type gulpReader struct{ conn net.Conn }

func (g *gulpReader) init(conn net.Conn)         { g.conn = conn }
func (g *gulpReader) buffered() bool             { return false }
func (g *gulpReader) read(p []byte) (int, error) { return g.conn.Read(p) }
