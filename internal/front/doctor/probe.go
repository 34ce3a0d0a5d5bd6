package doctor

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pion/logging"
	"github.com/pion/transport/v5"
	"github.com/pion/turn/v5"
)

var errNoAnswer = errors.New("no answer")

// probe is one UDP socket, which asks each server what address it comes from.
// Whether the answers agree tells the kind of NAT.
type probe struct {
	net     transport.Net
	timeout time.Duration
	socket  net.PacketConn
	client  *turn.Client
}

// binding is the result of one STUN request.
type binding struct {
	target
	server netip.AddrPort
	seen   netip.AddrPort // the probe's address, as the server saw it
	took   time.Duration
	err    error
}

func newProbe(network transport.Net, timeout time.Duration) (*probe, error) {
	socket, err := network.ListenPacket("udp", "0.0.0.0:0")
	if err != nil {
		return nil, err
	}
	client, err := listen(turn.ClientConfig{Conn: socket, Net: network})
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return &probe{net: network, timeout: timeout, socket: socket, client: client}, nil
}

// listen starts a client, which runs until its connection is closed.
func listen(config turn.ClientConfig) (*turn.Client, error) {
	config.LoggerFactory = &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}
	client, err := turn.NewClient(&config)
	if err != nil {
		return nil, err
	}
	return client, client.Listen()
}

func (p *probe) close() { _ = p.socket.Close() }

// bindAll asks every server that takes UDP, once each. A TURN server answers STUN too.
func (p *probe) bindAll(ctx context.Context, targets []target) []binding {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.client.Close)() // ends the requests that still wait

	var bindings []binding
	for _, t := range targets {
		if t.overUDP() && !slices.ContainsFunc(bindings, func(b binding) bool { return b.address() == t.address() }) {
			bindings = append(bindings, binding{target: t})
		}
	}
	var asking sync.WaitGroup
	for i := range bindings {
		asking.Go(func() { bindings[i] = p.bind(ctx, bindings[i].target) })
	}
	asking.Wait()
	return bindings
}

func (p *probe) bind(ctx context.Context, t target) binding {
	server, err := p.net.ResolveUDPAddr("udp", t.address())
	if err != nil {
		return binding{target: t, err: err}
	}
	if ctx.Err() != nil {
		return binding{target: t, err: errNoAnswer}
	}
	began := time.Now()
	seen, err := p.client.SendBindingRequestTo(server)
	if err != nil {
		return binding{target: t, err: explain(ctx, err)}
	}
	return binding{target: t, server: addrPort(server), seen: addrPort(seen), took: time.Since(began)}
}

// ownAddresses returns the probe's address on each of the machine's interfaces.
func (p *probe) ownAddresses() []netip.AddrPort {
	var own []netip.AddrPort
	interfaces, _ := p.net.Interfaces() // With none known, an open machine passes for one behind a home NAT.
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				own = append(own, netip.AddrPortFrom(prefix.Addr(), addrPort(p.socket.LocalAddr()).Port()))
			}
		}
	}
	return own
}

// addrPort returns the zero value for an address that is not host:port.
func addrPort(address net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(address.String())
	return parsed
}

// explain replaces the error of a step that ran out of time, which tells only how it was stopped.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errNoAnswer
	}
	return err
}
