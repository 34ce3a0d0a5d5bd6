package loopback

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"sync"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	basichost "github.com/libp2p/go-libp2p/p2p/host/basic"
	"github.com/libp2p/go-libp2p/p2p/host/eventbus"
	"github.com/libp2p/go-libp2p/p2p/host/peerstore/pstoremem"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	libp2pquic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/multiformats/go-multiaddr"
	"github.com/quic-go/quic-go"
)

const (
	// Each host dials this many others, so it has about twice as many to choose its mesh from.
	dials = 6
	// queueLength keeps the bursts of a round from being dropped.
	queueLength = 1024
	// idSize is how much of an update identifies it: its round, and four random bytes.
	idSize = 8
)

// GossipSub is a topic of go-libp2p hosts, set up to send as little as it can.
// They use QUIC, which has less to each packet than TCP, Noise and yamux, and
// packs waiting messages together. A message has no author, sequence number or
// signature, as Dunlin's streams have none, and the topic's name is one byte.
//
// A host is built from its parts, so it has no discovery, relay, port mapping or AutoNAT.
type GossipSub struct {
	// Degree is the mesh's D. Zero keeps the library's own parameters, in which it
	// is 6. Any other also narrows the bounds around it, and turns lazy gossip off.
	Degree int

	stop    context.CancelFunc
	reading sync.WaitGroup
	closers []func() error
	topics  []*pubsub.Topic
}

// Start implements [System].
func (g *GossipSub) Start(ctx context.Context, w Workload, m *Meter) error {
	ctx, g.stop = context.WithCancel(ctx)
	var hosts []host.Host
	for range w.Peers {
		h, err := g.newHost(m)
		if err == nil {
			err = g.subscribe(ctx, h, m)
		}
		if err != nil {
			return err
		}
		hosts = append(hosts, h)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i, h := range hosts {
		for _, step := range random.Perm(len(hosts) - 1)[:min(dials, len(hosts)-1)] {
			other := hosts[(i+1+step)%len(hosts)]
			if err := h.Connect(ctx, peer.AddrInfo{ID: other.ID(), Addrs: other.Addrs()}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *GossipSub) newHost(m *Meter) (host.Host, error) {
	key, _, err := crypto.GenerateKeyPair(crypto.Ed25519, 0)
	if err != nil {
		return nil, err
	}
	id, err := peer.IDFromPrivateKey(key)
	if err != nil {
		return nil, err
	}
	store, err := pstoremem.NewPeerstore()
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, store.Close)
	if err := errors.Join(store.AddPrivKey(id, key), store.AddPubKey(id, key.GetPublic())); err != nil {
		return nil, err
	}
	sockets, err := quicreuse.NewConnManager(quic.StatelessResetKey{}, quic.TokenGeneratorKey{}, quicreuse.OverrideListenUDP(m.listenQUIC))
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, sockets.Close)
	transport, err := libp2pquic.NewTransport(key, sockets, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	bus := eventbus.NewBus()
	network, err := swarm.NewSwarm(id, store, bus)
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, network.Close)
	if err := errors.Join(network.AddTransport(transport), network.Listen(multiaddr.StringCast("/ip4/127.0.0.1/udp/0/quic-v1"))); err != nil {
		return nil, err
	}
	h, err := basichost.NewHost(network, &basichost.HostOpts{EventBus: bus})
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, h.Close)
	h.Start()
	return h, nil
}

func (g *GossipSub) subscribe(ctx context.Context, h host.Host, m *Meter) error {
	params := pubsub.DefaultGossipSubParams()
	if d := g.Degree; d > 0 {
		params.D, params.Dlo, params.Dhi, params.Dscore, params.Dout = d, d, d+1, 0, 0
		params.Dlazy, params.GossipFactor = 0, 0
	}
	router, err := pubsub.NewGossipSub(ctx, h,
		pubsub.WithGossipSubParams(params),
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign), pubsub.WithNoAuthor(),
		pubsub.WithMessageIdFn(func(msg *pb.Message) string { return string(msg.Data[:idSize]) }),
		pubsub.WithFloodPublish(false),
		pubsub.WithPeerOutboundQueueSize(queueLength), pubsub.WithValidateQueueSize(queueLength))
	if err != nil {
		return err
	}
	topic, err := router.Join("u")
	if err != nil {
		return err
	}
	subscription, err := topic.Subscribe(pubsub.WithBufferSize(queueLength))
	if err != nil {
		return err
	}
	g.topics = append(g.topics, topic)
	g.reading.Go(func() {
		for msg, err := subscription.Next(ctx); err == nil; msg, err = subscription.Next(ctx) {
			if msg.ReceivedFrom != h.ID() {
				m.received(Update(msg.Data))
			}
		}
	})
	return nil
}

// Frame implements [System].
func (g *GossipSub) Frame(ctx context.Context, next func() Update) error {
	if next == nil {
		return nil
	}
	// Publish waits for its router, and one peer must not hold up the next.
	var publishing sync.WaitGroup
	errs := make([]error, len(g.topics))
	for i, topic := range g.topics {
		u := next()
		publishing.Go(func() { errs[i] = topic.Publish(ctx, u[:]) })
	}
	publishing.Wait()
	return errors.Join(errs...)
}

// Close implements [System].
func (g *GossipSub) Close() error {
	g.stop()
	g.reading.Wait()
	for i := len(g.closers) - 1; i >= 0; i-- {
		_ = g.closers[i]() // The measurement is over.
	}
	return nil
}

// listenQUIC binds to loopback whatever address is asked for.
func (m *Meter) listenQUIC(network string, address *net.UDPAddr) (net.PacketConn, error) {
	conn, err := net.ListenUDP(network, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port})
	if err != nil {
		return nil, err
	}
	return meteredQUIC{conn, m}, nil
}

// plainUDP hides the methods through which quic-go would send without WriteTo.
type plainUDP interface {
	net.PacketConn
	SetReadBuffer(bytes int) error
	SetWriteBuffer(bytes int) error
}

type meteredQUIC struct {
	plainUDP
	meter *Meter
}

func (c meteredQUIC) WriteTo(datagram []byte, to net.Addr) (int, error) {
	c.meter.sent(datagram)
	return c.plainUDP.WriteTo(datagram, to)
}
