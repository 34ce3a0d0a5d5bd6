//go:build !js

package rtc

import (
	"net"
	"slices"
	"testing"

	"github.com/pion/transport/v5"
)

// recorder is a network whose sockets send nothing, and note where they were told to.
type recorder struct {
	transport.Net
	transport.UDPConn
	sent []string
}

func (r *recorder) ListenUDP(string, *net.UDPAddr) (transport.UDPConn, error) { return r, nil }

func (r *recorder) WriteTo(packet []byte, to net.Addr) (int, error) {
	r.sent = append(r.sent, to.String())
	return len(packet), nil
}

func TestALoopbackCandidateIsPairedOnlyWithLoopback(t *testing.T) {
	for local, want := range map[string][]string{
		"127.0.0.1": {"127.0.0.1:9"},
		"::1":       {"127.0.0.1:9"},
		"192.0.2.7": {"127.0.0.1:9", "192.0.2.8:9"},
	} {
		network := &recorder{}
		socket, _ := confinedNet{network}.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(local)})
		for _, remote := range []string{"127.0.0.1", "192.0.2.8"} {
			_, _ = socket.WriteTo([]byte("check"), &net.UDPAddr{IP: net.ParseIP(remote), Port: 9})
		}
		if !slices.Equal(network.sent, want) {
			t.Errorf("a socket on %s wrote to %v, want %v", local, network.sent, want)
		}
	}
}
