//go:build !js

package rtc

import (
	"net"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"
)

// confinedNet is a network on which a socket bound to loopback writes only to loopback.
//
// Otherwise pion pairs its loopback candidate with the LAN address of a browser on the same machine.
// Firefox answers the checks on that pair, so pion nominates it, but Firefox's own checks to loopback
// time out, and the link never opens. Two loopback candidates still pair, as they must with no network.
type confinedNet struct{ transport.Net }

func (n confinedNet) ListenUDP(network string, local *net.UDPAddr) (transport.UDPConn, error) {
	socket, err := n.Net.ListenUDP(network, local)
	if err != nil || local == nil || !local.IP.IsLoopback() {
		return socket, err
	}
	return loopbackSocket{socket}, nil
}

type loopbackSocket struct{ transport.UDPConn }

// WriteTo loses a packet for any other address, as a network with no route would.
func (s loopbackSocket) WriteTo(packet []byte, to net.Addr) (int, error) {
	if address, ok := to.(*net.UDPAddr); ok && !address.IP.IsLoopback() {
		return len(packet), nil
	}
	return s.UDPConn.WriteTo(packet, to)
}

// machineNet is the machine's own network. pion's lists the interfaces only once, and all of an
// endpoint's links share this one, so it lists them anew for each: the player may have changed networks.
type machineNet struct{ *stdnet.Net }

func (machineNet) Interfaces() ([]*transport.Interface, error) {
	current, err := stdnet.NewNet()
	if err != nil {
		return nil, err
	}
	return current.Interfaces()
}
