package lan

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/signaling"
)

func TestMain(m *testing.M) {
	// memberlist has no way to cut a probe short. One ends within seconds.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/hashicorp/memberlist.(*Memberlist).probeNode"))
}

func freeAddr(t *testing.T) string {
	t.Helper()
	for {
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		udp, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", l.Addr().String())
		_ = l.Close()
		if err == nil {
			_ = udp.Close()
			return l.Addr().String()
		}
	}
}

// dial opens or joins the room at via. The connection closes itself if a test
// waits on it for too long.
func dial(t *testing.T, d Dialer, via string) signaling.Conn {
	t.Helper()
	d.Timeout = 30 * time.Second
	conn, err := d.Dial(t.Context(), "lan://"+via+"/den")
	if err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = conn.Close() })
	t.Cleanup(func() {
		watchdog.Stop()
		_ = conn.Close()
	})
	return conn
}

func open(t *testing.T, secret string) (signaling.Conn, string) {
	t.Helper()
	addr := freeAddr(t)
	return dial(t, Dialer{Addr: addr, Secret: secret}, addr), addr
}

func expect(t *testing.T, c signaling.Conn, kind signaling.EventKind, from signaling.Conn, data string) {
	t.Helper()
	if e, err := c.Receive(); err != nil || e.Kind != kind || e.Peer != from.ID() || string(e.Data) != data {
		t.Fatalf("got %+v, %v; want kind %d from %s with %q", e, err, kind, from.ID(), data)
	}
}

func TestAnyMemberIsAWayIn(t *testing.T) {
	t.Parallel()
	secret, second := rand.Text(), freeAddr(t)
	a, first := open(t, secret)
	b := dial(t, Dialer{Addr: second, Secret: secret}, first)
	expect(t, a, signaling.NewPeer, b, "")
	_ = a.Close()
	expect(t, b, signaling.PeerLeft, a, "")

	c := dial(t, Dialer{Secret: secret}, second)
	expect(t, b, signaling.NewPeer, c, "")
	for i := range 200 {
		if err := b.Send(c.ID(), fmt.Append(nil, i)); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 200 {
		expect(t, c, signaling.Signal, b, fmt.Sprint(i))
	}

	c.(*room).node.Halt()
	expect(t, b, signaling.PeerLeft, c, "")
}

func TestOfEachPairExactlyOneIsToldToOffer(t *testing.T) {
	t.Parallel()
	const peers = 6
	secret, addr := rand.Text(), freeAddr(t)
	var all sync.WaitGroup
	for i := range peers {
		d := Dialer{Secret: secret}
		if i == peers-1 { // the founder starts last, and the others wait for it
			d.Addr = addr
		}
		all.Go(func() {
			c := dial(t, d, addr)
			for met := map[signaling.PeerID]bool{}; len(met) < peers-1; {
				e, err := c.Receive()
				if err != nil || met[e.Peer] || e.Kind == signaling.PeerLeft {
					t.Errorf("having met %d: %+v, %v", len(met), e, err)
					return
				}
				if met[e.Peer] = true; e.Kind == signaling.NewPeer {
					_ = c.Send(e.Peer, []byte(`"offer"`))
				}
			}
		})
	}
	all.Wait()
}

func TestStrangersAreRefusedForGood(t *testing.T) {
	t.Parallel()
	secret := rand.Text()
	_, addr := open(t, secret)
	for _, c := range [][2]string{{"", "den"}, {"wrong", "den"}, {secret, "another-room"}} {
		_, err := Dialer{Secret: c[0], Timeout: 30 * time.Second}.Dial(t.Context(), "lan://"+addr+"/"+c[1])
		if _, ok := errors.AsType[*signaling.RefusedError](err); !ok {
			t.Errorf("secret %q, room %s: %v", c[0], c[1], err)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	t.Parallel()
	conn, taken := open(t, rand.Text())
	for _, c := range []struct {
		dialer    Dialer
		url, want string
	}{
		{Dialer{}, "ws://127.0.0.1:1/den", "want lan://"},
		{Dialer{}, "lan://127.0.0.1/den", "want lan://"},
		{Dialer{Addr: "nonsense"}, "lan://" + taken + "/den", "missing port"},
		{Dialer{Addr: taken}, "lan://" + taken + "/den", "in use"},
		{Dialer{Timeout: 300 * time.Millisecond}, "lan://" + freeAddr(t) + "/den", "to open the room"},
	} {
		if _, err := c.dialer.Dial(context.Background(), c.url); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v dials %s: %v, want %q", c.dialer, c.url, err, c.want)
		}
	}
	if err := conn.Send("x", make([]byte, maxSignal+1)); !errors.Is(err, signaling.ErrTooLarge) {
		t.Errorf("a large signal: %v", err)
	}
	_ = conn.Close()
	if _, err := conn.Receive(); !errors.Is(err, signaling.ErrClosed) {
		t.Errorf("Receive after Close: %v", err)
	}
}
