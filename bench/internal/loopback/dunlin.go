package loopback

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/stdnet"

	"github.com/dunlin/dunlin/internal/platform/live"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling/server"
)

// joinWithin is how long a whole room may take to form.
const joinWithin = 2 * time.Minute

var update = peer.NewComponent[Update]("update", peer.Streamed)

// Dunlin is a room with the default settings, on WebRTC. An update is a streamed component of its peer's entity.
type Dunlin struct {
	meter    *Meter
	signal   *server.Server
	http     *httptest.Server
	peers    []*peer.Peer
	entities []peer.Entity
}

// Start implements [System].
func (d *Dunlin) Start(ctx context.Context, w Workload, m *Meter) error {
	ctx, cancel := context.WithTimeout(ctx, joinWithin)
	defer cancel()
	d.meter, d.signal = m, server.New(server.Config{})
	d.http = httptest.NewServer(d.signal)
	under, err := stdnet.NewNet()
	if err != nil {
		return err
	}
	for range w.Peers {
		p, err := peer.Connect("ws://"+d.http.Listener.Addr().String()+"/bench", peer.Config{
			StreamRate: w.Rate, MaxMembers: w.Peers, Driver: live.New(live.Config{Loopback: true, Net: meteredNet{under, m}}),
		})
		if err != nil {
			return err
		}
		d.peers = append(d.peers, p)
		if err := d.await(ctx, func() bool { return p.State() != peer.Connecting }); err != nil {
			return err
		}
		e, err := p.Spawn(update.With(Update{}))
		if err != nil {
			return err
		}
		d.entities = append(d.entities, e)
	}
	return d.await(ctx, func() bool {
		return !slices.ContainsFunc(d.peers, func(p *peer.Peer) bool { return len(slices.Collect(p.Entities())) < w.Peers })
	})
}

func (d *Dunlin) await(ctx context.Context, done func() bool) error {
	for ; !done() && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		for _, p := range d.peers {
			if p.Update(); p.Err() != nil {
				return p.Err()
			}
		}
	}
	return ctx.Err()
}

// Frame implements [System]. An update that is overtaken between two frames counts as lost.
func (d *Dunlin) Frame(_ context.Context, next func() Update) error {
	for i, p := range d.peers {
		p.Update()
		for _, u := range update.Changes(p) {
			d.meter.received(u)
		}
		if next == nil {
			continue
		}
		if err := errors.Join(update.Set(p, d.entities[i], next()), p.Commit()); err != nil {
			return err
		}
	}
	return nil
}

// Close implements [System].
func (d *Dunlin) Close() error {
	var closing sync.WaitGroup
	for _, p := range d.peers {
		closing.Go(func() { _ = p.Close() }) // The measurement is over.
	}
	closing.Wait()
	defer d.http.Close()
	return d.signal.Close()
}

type meteredNet struct {
	transport.Net
	meter *Meter
}

func (n meteredNet) ListenUDP(network string, address *net.UDPAddr) (transport.UDPConn, error) {
	conn, err := n.Net.ListenUDP(network, address)
	if err != nil {
		return nil, err
	}
	return meteredICE{conn, n.meter}, nil
}

// meteredICE is a UDP socket as ICE uses one: it sends with WriteTo alone.
type meteredICE struct {
	transport.UDPConn
	meter *Meter
}

func (c meteredICE) WriteTo(datagram []byte, to net.Addr) (int, error) {
	c.meter.sent(datagram)
	return c.UDPConn.WriteTo(datagram, to)
}
