package cluster

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"
)

// A stream is TLS, one way. The dialler sends a hello, the listener answers
// with one byte, and messages follow, each after its length as a uvarint.
type hello struct {
	From, To string
	Addr     netip.AddrPort
}

const maxHello = 1024

func (l *Link) open() (net.Conn, error) {
	n := l.node
	greeting, err := json.Marshal(hello{From: n.config.Name, To: l.name, Addr: n.addr})
	if err != nil {
		return nil, err
	}
	conn, err := n.transport.DialAddressTimeout(memberlist.Address{Addr: l.addr.String()}, ioTimeout)
	if err != nil {
		return nil, err
	}
	stream := tls.Client(tie(l.ctx, conn), n.tls)
	_ = stream.SetDeadline(time.Now().Add(ioTimeout))
	_, err = stream.Write(appendFrame(nil, greeting))
	if err == nil {
		_, err = io.ReadFull(stream, make([]byte, 1))
	}
	if err != nil {
		_ = stream.NetConn().Close()
		return nil, err
	}
	_ = stream.SetDeadline(time.Time{})
	return stream, nil
}

// serveStream hands the messages on an accepted connection to the handler.
func (n *Node) serveStream(conn net.Conn) {
	defer conn.Close()
	stream := tls.Server(conn, n.tls)
	in := bufio.NewReader(stream)
	link, err := n.identify(in)
	if err == nil {
		defer tie(link.ctx, conn).untie()
		link.adopt(conn)
		_, err = stream.Write([]byte{0})
	}
	if err != nil {
		n.log.Debug("stream refused", "from", conn.RemoteAddr(), "err", err)
		return
	}
	_ = conn.SetDeadline(time.Time{})
	for {
		message, err := readFrame(in, n.config.MaxQueue)
		if err != nil || !link.deliver(conn, message) {
			return
		}
	}
}

// identify reads a hello, and returns the link to the live node that sent it.
func (n *Node) identify(in *bufio.Reader) (*Link, error) {
	raw, err := readFrame(in, maxHello)
	if err != nil {
		return nil, err
	}
	var h hello
	if err := json.Unmarshal(raw, &h); err != nil {
		return nil, err
	}
	if h.To != n.config.Name {
		return nil, fmt.Errorf("it is meant for node %q", h.To)
	}
	select {
	case <-n.started:
	case <-n.ctx.Done():
		return nil, n.ctx.Err()
	}
	if link := n.link(h.From); link != nil {
		return link, nil
	}
	// The dialler has outrun the gossip about it, so ask it.
	_, _ = n.list.Join([]string{h.Addr.String()})
	if link := n.link(h.From); link != nil {
		return link, nil
	}
	return nil, fmt.Errorf("node %q is not a member", h.From)
}

func (n *Node) link(name string) *Link {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.links[name]
}

func readFrame(in *bufio.Reader, limit int) ([]byte, error) {
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return nil, err
	}
	if size > uint64(limit) {
		return nil, fmt.Errorf("message of %d bytes is over the limit of %d", size, limit)
	}
	message := make([]byte, size)
	_, err = io.ReadFull(in, message)
	return message, err
}
