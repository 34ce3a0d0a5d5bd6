package doctor

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pion/stun/v4"
	"github.com/pion/turn/v5"
)

// knockInterval is the time between the probe's datagrams to a relayed port.
const knockInterval = 200 * time.Millisecond

// allocation is the result of asking a TURN server for a relayed port, and sending to it.
type allocation struct {
	target
	relayed netip.AddrPort
	took    time.Duration
	err     error

	knocked bool           // the probe sent to the relayed port
	seen    netip.AddrPort // the probe's address as that port saw it; zero if nothing came through
}

// allocateAll tries every TURN URL, and gives back what it gets.
func (p *probe) allocateAll(ctx context.Context, targets []target, bindings []binding) []allocation {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	targets = slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return !t.relays() })
	allocations := make([]allocation, len(targets))
	var asking sync.WaitGroup
	for i, t := range targets {
		asking.Go(func() { allocations[i] = p.allocate(ctx, t, bindings) })
	}
	asking.Wait()
	return allocations
}

func (p *probe) allocate(ctx context.Context, t target, bindings []binding) allocation {
	began := time.Now()
	conn, err := p.dial(ctx, t)
	if err != nil {
		return allocation{target: t, err: explain(ctx, err)}
	}
	defer func() { _ = conn.Close() }()
	client, err := listen(turn.ClientConfig{
		Conn: conn, Net: p.net, TURNServerAddr: t.address(), Username: t.Username, Password: t.Password,
	})
	if err != nil {
		return allocation{target: t, err: err}
	}
	defer client.Close()
	port, err := client.AllocateWithContext(ctx)
	if err != nil {
		return allocation{target: t, err: explain(ctx, err)}
	}
	defer func() { _ = port.Close() }()
	defer context.AfterFunc(ctx, client.Close)() // ends a request for permission that still waits

	a := allocation{target: t, relayed: addrPort(port.LocalAddr()), took: time.Since(began)}
	// A relay carries nothing for a private address, so silence would prove nothing.
	i := slices.IndexFunc(bindings, func(b binding) bool {
		return isPublic(b.seen.Addr()) && b.seen.Addr().Is4() == a.relayed.Addr().Is4()
	})
	if i >= 0 && isPublic(a.relayed.Addr()) && client.CreatePermission(net.UDPAddrFromAddrPort(bindings[i].seen)) == nil {
		a.knocked, a.seen = true, p.knock(ctx, port)
	}
	return a
}

func isPublic(address netip.Addr) bool { return address.IsGlobalUnicast() && !address.IsPrivate() }

func (p *probe) dial(ctx context.Context, t target) (net.PacketConn, error) {
	if t.overUDP() {
		return p.listenFor(t)
	}
	stream, err := p.net.CreateDialer(&net.Dialer{Cancel: ctx.Done()}).Dial("tcp", t.address()) //nolint:staticcheck // pion's Dialer has no DialContext
	if err != nil {
		return nil, err
	}
	if t.Scheme != stun.SchemeTypeTURNS {
		return turn.NewSTUNConn(stream), nil
	}
	secure := tls.Client(stream, &tls.Config{ServerName: t.Host})
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = stream.Close()
		return nil, err
	}
	return turn.NewSTUNConn(secure), nil
}

// listenFor opens a socket of the server's own family. On one of both, pion would ask for an IPv6 port.
func (p *probe) listenFor(t target) (net.PacketConn, error) {
	server, err := p.net.ResolveUDPAddr("udp", t.address())
	if err != nil {
		return nil, err
	}
	if server.IP.To4() != nil {
		return p.net.ListenPacket("udp4", "0.0.0.0:0")
	}
	return p.net.ListenPacket("udp6", "[::]:0")
}

// knock sends from the probe to a relayed port, as another player would, and returns where the
// datagram seemed to come from. That is a second view of the NAT, even with only one server.
func (p *probe) knock(ctx context.Context, port net.PacketConn) netip.AddrPort {
	buffer := make([]byte, 1500)
	for ctx.Err() == nil {
		_, _ = p.socket.WriteTo([]byte("dunlin doctor"), port.LocalAddr())
		_ = port.SetReadDeadline(time.Now().Add(knockInterval))
		if _, from, err := port.ReadFrom(buffer); err == nil {
			return addrPort(from)
		}
	}
	return netip.AddrPort{}
}
