package cluster

import (
	"context"
	"io"
	"log"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"
)

// tlsHandshake is the first byte of a stream. memberlist's own connections
// start with a message type, and none has this value.
const tlsHandshake = 22

// sharedPort is memberlist's transport, less the connections that are streams.
// Unlike the original, it ends its connections and dials when the node halts.
type sharedPort struct {
	*memberlist.NetTransport
	node   *Node
	gossip chan net.Conn
	closed chan struct{}
}

func (n *Node) listen(logger *log.Logger) (*sharedPort, error) {
	config := &memberlist.NetTransportConfig{
		BindAddrs: []string{bindAddress(n.config.Bind.Addr())},
		BindPort:  int(n.config.Bind.Port()),
		Logger:    logger,
	}
	inner, err := memberlist.NewNetTransport(config)
	// A port that is free for TCP may be taken for UDP.
	for tries := 1; err != nil && config.BindPort == 0 && tries < 10; tries++ {
		inner, err = memberlist.NewNetTransport(config)
	}
	if err != nil {
		return nil, err
	}
	p := &sharedPort{NetTransport: inner, node: n, gossip: make(chan net.Conn), closed: make(chan struct{})}
	n.running.Go(func() {
		for {
			select {
			case conn := <-inner.StreamCh():
				n.running.Go(func() { p.sort(tie(n.ctx, conn)) })
			case <-p.closed:
				return
			}
		}
	})
	return p, nil
}

// bindAddress spells "every interface" in the one way that memberlist knows. It
// would advertise "::" as it stands. Go listens on both families either way.
func bindAddress(addr netip.Addr) string {
	if addr.IsUnspecified() {
		addr = netip.IPv4Unspecified()
	}
	return addr.String()
}

func (p *sharedPort) sort(conn *tiedConn) {
	first := make([]byte, 1)
	_ = conn.SetDeadline(time.Now().Add(ioTimeout))
	if _, err := io.ReadFull(conn, first); err != nil {
		_ = conn.Close()
		return
	}
	conn.unread = first
	if first[0] == tlsHandshake {
		p.node.serveStream(conn)
		return
	}
	select {
	case p.gossip <- conn:
	case <-p.closed:
	}
}

func (p *sharedPort) StreamCh() <-chan net.Conn { return p.gossip }

func (p *sharedPort) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(p.node.ctx, "tcp", to.Addr)
	if err != nil {
		return nil, err
	}
	return tie(p.node.ctx, conn), nil
}

func (p *sharedPort) Shutdown() error {
	select {
	case <-p.closed:
		return nil
	default:
	}
	defer close(p.closed)
	// The transport waits until its last packet is taken, and if memberlist failed
	// to start, nobody else will take it.
	stopped := make(chan error, 1)
	go func() { stopped <- p.NetTransport.Shutdown() }()
	for {
		select {
		case <-p.PacketCh():
		case err := <-stopped:
			return err
		}
	}
}

// tiedConn is a connection that closes with a context, and that can be given
// back what was read from it.
type tiedConn struct {
	net.Conn
	untie  func() bool
	unread []byte
}

func tie(ctx context.Context, conn net.Conn) *tiedConn {
	return &tiedConn{Conn: conn, untie: context.AfterFunc(ctx, func() { _ = conn.Close() })}
}

func (c *tiedConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *tiedConn) Close() error {
	c.untie()
	return c.Conn.Close()
}
