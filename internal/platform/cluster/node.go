// Package cluster joins processes that have real IP addresses: signal nodes,
// and peers on a LAN.
//
// hashicorp/memberlist says who is alive. Its own user messages are unordered
// and cost a TCP connection each, so every node also keeps one ordered stream
// to every other, on memberlist's port. One secret encrypts both.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// Config describes one node.
type Config struct {
	// Name must be new for every start: a restarted process is another node.
	Name string
	// Bind is where to listen, on TCP and UDP. Port 0 picks a free one.
	Bind netip.AddrPort
	// Advertise is where the others reach this node. The zero value means Bind,
	// or one of the machine's private addresses if Bind names none.
	Advertise netip.AddrPort
	// Seeds are host:port addresses of other nodes. They are retried for as
	// long as they are not members.
	Seeds []string
	// Label keeps clusters apart: nodes talk only if label and secret match.
	Label string
	// Secret keeps strangers out. Without one, anyone who knows the label can
	// join and listen.
	Secret string
	// MaxQueue bounds the bytes that wait for one node, and so one message.
	MaxQueue int
	// ProbeInterval sets the pace of failure detection: a crash is known to all
	// in about eight of them. Too short, and a busy node is taken for dead.
	// Zero means 500 ms.
	ProbeInterval time.Duration
	// Logger may be nil.
	Logger *slog.Logger
}

// check refuses what memberlist would take and get wrong.
func (c Config) check() error {
	switch {
	case c.Bind.Addr().Zone() != "": // it would listen on every interface
		return fmt.Errorf("listen on %s: an address with a zone is not supported", c.Bind)
	case c.Advertise.Addr().IsUnspecified():
		return fmt.Errorf("advertise %s: give the host at which others reach this node", c.Advertise)
	}
	return nil
}

// Handler hears about the other nodes. For each, Greet comes first and Lost
// last, though a node that was only cut off is greeted again when it returns.
// The methods must be quick, and must not call the [Node].
type Handler interface {
	// Greet says that the node behind link is new, or may have missed messages.
	// The handler sends it whatever it needs to catch up.
	Greet(link *Link)
	// Receive delivers one node's messages in order. It may keep message.
	Receive(from string, message []byte)
	// Lost says that a node has left or stopped answering.
	Lost(name string)
}

// Node is this process's place in a cluster.
type Node struct {
	config    Config
	handler   Handler
	log       *slog.Logger
	tls       *tls.Config
	transport memberlist.NodeAwareTransport
	list      *memberlist.Memberlist
	addr      netip.AddrPort

	ctx     context.Context // ends when the node halts
	cancel  context.CancelFunc
	started chan struct{} // closed once list and addr are set
	running sync.WaitGroup
	stop    sync.Once

	mu    sync.Mutex
	links map[string]*Link
	lost  map[netip.AddrPort]time.Time
}

// ioTimeout bounds a dial, a handshake, and a write that makes no progress.
const ioTimeout = 5 * time.Second

// Start listens, and looks for the seeds in the background. Call [Node.Join]
// to wait for them.
func Start(config Config, handler Handler) (*Node, error) {
	return start(config, handler, func(t memberlist.NodeAwareTransport) memberlist.NodeAwareTransport { return t })
}

func start(config Config, handler Handler, network func(memberlist.NodeAwareTransport) memberlist.NodeAwareTransport) (*Node, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	config.ProbeInterval = cmp.Or(config.ProbeInterval, 500*time.Millisecond)
	gossipKey, streamTLS, err := deriveKeys(config.Label, config.Secret)
	if err != nil {
		return nil, fmt.Errorf("derive keys: %w", err)
	}
	n := &Node{
		config:  config,
		handler: handler,
		log:     cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		tls:     streamTLS,
		started: make(chan struct{}),
		links:   map[string]*Link{},
		lost:    map[netip.AddrPort]time.Time{},
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	chatter := log.New(debugWriter{n.log}, "", 0)
	port, err := n.listen(chatter)
	if err != nil {
		n.cancel()
		return nil, fmt.Errorf("listen on %s: %w", config.Bind, err)
	}
	n.transport = network(port)

	c := memberlist.DefaultLANConfig()
	c.Name, c.Label, c.SecretKey = config.Name, config.Label, gossipKey
	c.Transport, c.Events, c.Logger = n.transport, membership{n}, chatter
	c.BindPort, c.TCPTimeout = port.GetAutoBindPort(), ioTimeout
	c.ProbeInterval, c.ProbeTimeout, c.GossipInterval = config.ProbeInterval, config.ProbeInterval/2, config.ProbeInterval/10
	c.AdvertisePort = cmp.Or(int(config.Advertise.Port()), c.BindPort)
	if config.Advertise.IsValid() {
		c.AdvertiseAddr = config.Advertise.Addr().String()
	}
	n.list, err = memberlist.Create(c)
	if err != nil {
		n.cancel()
		_ = port.Shutdown()
		n.running.Wait()
		return nil, fmt.Errorf("start on %s: %w", config.Bind, err)
	}
	close(n.started)
	n.running.Go(n.keepSeeking)
	return n, nil
}

// Addr is where other nodes reach this one.
func (n *Node) Addr() netip.AddrPort { return n.addr }

// Close tells the others that this node is leaving, and stops it.
func (n *Node) Close() {
	n.stop.Do(func() {
		_ = n.list.Leave(time.Second) // those who miss it notice by themselves
		n.halt()
	})
}

// Halt stops the node without a word, as a crash would.
func (n *Node) Halt() { n.stop.Do(n.halt) }

func (n *Node) halt() {
	n.mu.Lock() // so that no link starts after this
	n.cancel()
	n.mu.Unlock()
	_ = n.list.Shutdown() // it has no error to return
	n.running.Wait()
}

// membership turns memberlist's events, which come one at a time, into links.
type membership struct{ *Node }

func (n membership) NotifyUpdate(*memberlist.Node) {}

func (n membership) NotifyJoin(member *memberlist.Node) {
	ip, _ := netip.AddrFromSlice(member.Addr)
	addr := netip.AddrPortFrom(ip.Unmap(), member.Port)
	if member.Name == n.config.Name {
		n.addr = addr
		return
	}
	link := newLink(n.Node, member.Name, addr)
	link.delivering.Lock() // Greet comes before Receive
	defer link.delivering.Unlock()

	n.mu.Lock()
	if n.ctx.Err() != nil {
		n.mu.Unlock()
		return
	}
	n.links[link.name] = link
	delete(n.lost, addr)
	n.running.Go(link.run)
	n.mu.Unlock()

	n.log.Info("node joined", "node", link.name, "addr", addr)
	n.handler.Greet(link)
}

func (n membership) NotifyLeave(member *memberlist.Node) {
	n.mu.Lock()
	link := n.links[member.Name]
	if link == nil || n.ctx.Err() != nil {
		n.mu.Unlock()
		return
	}
	delete(n.links, link.name)
	if len(n.lost) < maxLost {
		n.lost[link.addr] = time.Now()
	}
	n.mu.Unlock()

	n.log.Info("node left", "node", link.name, "addr", link.addr)
	link.cancel()
	link.delivering.Lock()
	defer link.delivering.Unlock()
	n.handler.Lost(link.name)
}

// debugWriter demotes memberlist's log, which calls every stray packet an error.
type debugWriter struct{ log *slog.Logger }

func (w debugWriter) Write(line []byte) (int, error) {
	w.log.Debug("memberlist", "said", strings.TrimSpace(string(line)))
	return len(line), nil
}
