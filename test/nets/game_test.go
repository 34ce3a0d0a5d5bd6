package nets

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/vnet"

	"github.com/dunlin/dunlin/internal/platform/live"
	"github.com/dunlin/dunlin/internal/platform/rtc/natlab"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
)

const (
	delay = 30 * time.Millisecond // each way
	frame = 50 * time.Millisecond
)

// game is players in one room, whose server offers STUN and TURN.
type game struct {
	t       *testing.T
	world   *natlab.Internet
	relay   natlab.Relay
	players []*player
	lefts   int // Left events, at all players together
}

type player struct {
	*peer.Peer
	machine *machine
	line    *line
}

// machine is a computer that can move to another network. The sockets that it has stay on the old one.
type machine struct {
	transport.Net
	moved atomic.Pointer[vnet.Net]
}

func (m *machine) current() transport.Net {
	if moved := m.moved.Load(); moved != nil {
		return moved
	}
	return m.Net
}

func (m *machine) Interfaces() ([]*transport.Interface, error) { return m.current().Interfaces() }

func (m *machine) ListenUDP(network string, local *net.UDPAddr) (transport.UDPConn, error) {
	return m.current().ListenUDP(network, local)
}

func (m *machine) ListenPacket(network, address string) (net.PacketConn, error) {
	return m.current().ListenPacket(network, address)
}

// play joins a player behind each NAT, and runs test. Player n has the public address 203.0.113.(n+2).
func play(t *testing.T, nats []natlab.NAT, test func(*game)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // pion's last TURN requests run out of retries
		g := &game{t: t, world: natlab.New(t, delay)}
		g.relay = g.world.Relay()
		r := &room{servers: []signaling.ICEServer{g.relay.ICEServer}}
		for _, nat := range nats {
			g.join(&machine{Net: g.world.Behind(nat)}, &line{room: r})
		}
		g.spread(5*time.Second, "hello")
		test(g)
	})
}

func (g *game) join(m *machine, l *line) {
	joined := make(chan error, 1)
	p := &player{machine: m, line: l}
	go func() {
		var err error
		p.Peer, err = peer.Join(g.t.Context(), "ws://signal.test/room", peer.Config{
			Driver: live.New(live.Config{Dialer: l, Net: m}), JoinTimeout: 5 * time.Second,
		})
		joined <- err
	}()
	for len(joined) == 0 {
		g.run(frame)
	}
	if err := <-joined; err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(func() { _ = p.Close() })
	g.players = append(g.players, p)
}

func (g *game) run(d time.Duration) {
	for range d / frame {
		time.Sleep(frame)
		for _, p := range g.players {
			for _, event := range p.Update() {
				if event.Kind == peer.Left {
					g.lefts++
				}
			}
		}
	}
}

var note = peer.NewComponent[string]("note")

// spread has every player write text, and requires all to have all of it within the limit.
func (g *game) spread(limit time.Duration, text string) {
	g.t.Helper()
	for _, p := range g.players {
		e, err := p.Spawn()
		if err == nil {
			err = note.Set(p.Peer, e, text)
		}
		if err != nil {
			g.t.Fatal(err)
		}
	}
	began := time.Now()
	for _, p := range g.players {
		for p.count(text) < len(g.players) {
			if time.Since(began) > limit {
				g.t.Fatalf("after %v, a player has %d writes of %d", limit, p.count(text), len(g.players))
			}
			g.run(frame)
		}
	}
	g.t.Logf("%.10q spread in %v", text, time.Since(began))
}

func (p *player) count(text string) (n int) {
	for e := range p.Entities() {
		if got, _ := note.Get(p.Peer, e); got == text {
			n++
		}
	}
	return n
}

func touches(c vnet.Chunk, host string) bool {
	return strings.HasPrefix(c.SourceAddr().String(), host+":") || strings.HasPrefix(c.DestinationAddr().String(), host+":")
}
