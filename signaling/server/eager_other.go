//go:build !unix

package server

import "net"

// eagerWriter takes nothing on this platform, so a goroutine does every write.
type eagerWriter struct{}

func (*eagerWriter) init(net.Conn)    {}
func (*eagerWriter) write([]byte) int { return 0 }
