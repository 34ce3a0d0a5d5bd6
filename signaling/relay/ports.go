package relay

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pion/turn/v5"
	"golang.org/x/time/rate"
)

var errUDPOnly = errors.New("this relay reaches peers only by UDP")

// ports hands out relayed ports, and decides what may pass through them.
type ports struct {
	config  Config
	bind    netip.Addr
	relayed atomic.Int64

	mu      sync.RWMutex
	open    map[uint16]bool
	clients map[netip.Prefix]int
}

func newPorts(config Config, bind netip.Addr) *ports {
	return &ports{config: config, bind: bind, open: map[uint16]bool{}, clients: map[netip.Prefix]int{}}
}

func addrPort(addr net.Addr) netip.AddrPort {
	var a netip.AddrPort
	switch addr := addr.(type) {
	case *net.UDPAddr:
		a = addr.AddrPort()
	case *net.TCPAddr:
		a = addr.AddrPort()
	}
	return netip.AddrPortFrom(a.Addr().Unmap(), a.Port())
}

func household(client net.Addr) netip.Prefix {
	addr := addrPort(client).Addr()
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix
}

func (p *ports) count() int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return len(p.open)
}

func (p *ports) withinQuota(_, _ string, client net.Addr) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	home := household(client)
	return p.config.allows(len(p.open), home, p.clients[home])
}

// tally counts an allocation for or against its client's address.
func (p *ports) tally(client net.Addr, change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	home := household(client)
	p.clients[home] += change
	if p.clients[home] <= 0 {
		delete(p.clients, home)
	}
}

func (p *ports) isOpen(port uint16) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.open[port]
}

// reachable decides whom a client may exchange packets with. Two relayed clients
// meet at this machine's own address, but its other services are not for them.
//
// The rule is applied to packets, and every TURN permission is granted. pion's
// client would ask for a refused one again in each round of ICE's checks, and
// hold up the others while it waited.
func (p *ports) reachable(other netip.AddrPort) bool {
	switch {
	case p.config.AllowPrivate:
		return true
	case other.Addr() == p.config.PublicIP:
		return p.isOpen(other.Port())
	}
	return public(other.Addr())
}

// AllocatePacketConn implements [turn.RelayAddressGenerator], as do the three
// methods after it.
func (p *ports) AllocatePacketConn(request turn.AllocateListenerConfig) (net.PacketConn, net.Addr, error) {
	err := errors.New("no such port is free in the relay's range")
	first, span := int(p.config.MinPort), int(p.config.MaxPort-p.config.MinPort)+1
	offset := rand.IntN(span)
	for i := range span {
		port := uint16(first + (offset+i)%span)
		if request.RequestedPort != 0 && request.RequestedPort != int(port) || p.isOpen(port) {
			continue
		}
		var conn *net.UDPConn
		conn, err = net.ListenUDP(request.Network, net.UDPAddrFromAddrPort(netip.AddrPortFrom(p.bind, port)))
		if errors.Is(err, syscall.EADDRINUSE) {
			continue
		}
		if err != nil {
			break
		}
		p.mu.Lock()
		p.open[port] = true
		p.mu.Unlock()
		const largestPacket = 2048
		limiter := rate.NewLimiter(rate.Limit(p.config.Bandwidth), max(p.config.Bandwidth, largestPacket))
		relayed := &relayedPort{PacketConn: conn, ports: p, port: port, limiter: limiter}
		return relayed, net.UDPAddrFromAddrPort(netip.AddrPortFrom(p.config.PublicIP, port)), nil
	}
	return nil, nil, err
}

func (p *ports) AllocateListener(turn.AllocateListenerConfig) (net.Listener, net.Addr, error) {
	return nil, nil, errUDPOnly
}

func (p *ports) AllocateConn(turn.AllocateConnConfig) (net.Conn, error) { return nil, errUDPOnly }

func (p *ports) Validate() error { return nil }

// relayedPort is one allocation's socket. It drops what it may not carry, as a
// network would.
type relayedPort struct {
	net.PacketConn
	ports   *ports
	port    uint16
	limiter *rate.Limiter
	closed  sync.Once
}

func (r *relayedPort) carries(size int) bool {
	if !r.limiter.AllowN(time.Now(), size) {
		return false
	}
	r.ports.relayed.Add(int64(size))
	return true
}

func (r *relayedPort) WriteTo(packet []byte, to net.Addr) (int, error) {
	if !r.ports.reachable(addrPort(to)) || !r.carries(len(packet)) {
		return len(packet), nil
	}
	return r.PacketConn.WriteTo(packet, to)
}

func (r *relayedPort) ReadFrom(packet []byte) (int, net.Addr, error) {
	for {
		n, from, err := r.PacketConn.ReadFrom(packet)
		if err != nil || r.ports.reachable(addrPort(from)) && r.carries(n) {
			return n, from, err
		}
	}
}

func (r *relayedPort) Close() error {
	r.closed.Do(func() {
		r.ports.mu.Lock()
		defer r.ports.mu.Unlock()
		delete(r.ports.open, r.port)
	})
	return r.PacketConn.Close()
}
