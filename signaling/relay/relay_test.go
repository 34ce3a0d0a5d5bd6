package relay

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/pion/stun/v4"
	"github.com/pion/turn/v5"
	"golang.org/x/time/rate"
)

const secret = "a relay secret"

func start(t *testing.T, config Config) *Server {
	t.Helper()
	config.Addr, config.Secret = "127.0.0.1:0", secret
	s, err := Listen(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func socket(t *testing.T) net.PacketConn {
	t.Helper()
	conn, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func client(t *testing.T, s *Server, secret string, ttl time.Duration) *turn.Client {
	t.Helper()
	return clientOn(t, socket(t), s, secret, ttl)
}

func clientOn(t *testing.T, conn net.PacketConn, s *Server, secret string, ttl time.Duration) *turn.Client {
	t.Helper()
	user, password, _ := turn.GenerateLongTermTURNRESTCredentials(secret, "player", ttl)
	c, err := turn.NewClient(&turn.ClientConfig{
		STUNServerAddr: s.public.String(), TURNServerAddr: s.public.String(),
		Conn: conn, Username: user, Password: password,
	})
	if err == nil {
		err = c.Listen()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func allocate(t *testing.T, c *turn.Client) net.PacketConn {
	t.Helper()
	relayed, err := c.Allocate()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = relayed.Close() })
	return relayed
}

func carry(t *testing.T, from, to net.PacketConn, text string) {
	t.Helper()
	if _, err := from.WriteTo([]byte(text), to.LocalAddr()); err != nil {
		t.Fatal(err)
	}
	_ = to.SetReadDeadline(time.Now().Add(30 * time.Second))
	got := make([]byte, 100)
	if n, _, err := to.ReadFrom(got); err != nil || string(got[:n]) != text {
		t.Fatalf("got %q, %v; want %q", got[:n], err, text)
	}
}

func TestItAnswersSTUNAndRelaysBothWays(t *testing.T) {
	s := start(t, Config{AllowPrivate: true})
	c, target := client(t, s, secret, time.Hour), socket(t)
	if mapped, err := c.SendBindingRequest(); err != nil || !addrPort(mapped).Addr().IsLoopback() {
		t.Errorf("STUN says %v, %v", mapped, err)
	}
	relayed := allocate(t, c)
	carry(t, relayed, target, "there")
	carry(t, target, relayed, "back")
	if s.Allocations() != 1 || s.RelayedBytes() != 9 {
		t.Errorf("%d allocations carried %d bytes, want 1 and 9", s.Allocations(), s.RelayedBytes())
	}
}

func TestItGrantsAPermissionForALoopbackTargetAndCarriesNothing(t *testing.T) {
	s := start(t, Config{})
	relayed, target, marker := allocate(t, client(t, s, secret, time.Hour)), socket(t), port(t, s.ports)
	if _, err := relayed.WriteTo([]byte("out"), target.LocalAddr()); err != nil {
		t.Errorf("the permission was refused, which stalls ICE: %v", err)
	}
	_, _ = target.WriteTo([]byte("in"), relayed.LocalAddr())
	// Each marker is behind the packet that must be dropped.
	carry(t, relayed, marker, "a")
	carry(t, marker, relayed, "b")
	if got := s.RelayedBytes(); got != 4 {
		t.Errorf("%d bytes were counted, want the two markers in and out", got)
	}
}

func TestOnlyPublicAddressesAreReachable(t *testing.T) {
	p := newPorts(Config{PublicIP: netip.MustParseAddr("203.0.113.7")}, netip.Addr{})
	for addr, want := range map[string]bool{"203.0.113.8:9": true, "203.0.113.7:9": false, "10.0.0.1:9": false, "[fd00::1]:9": false} {
		if p.reachable(netip.MustParseAddrPort(addr)) != want {
			t.Errorf("%s: want %v", addr, want)
		}
	}
}

func TestWhichTargetsArePublic(t *testing.T) {
	for want, addrs := range map[bool][]string{
		true: {"203.0.113.7", "172.32.0.1", "::ffff:203.0.113.7", "2001:db8::1"},
		false: {
			"127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "0.1.2.3",
			"224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1",
			"::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::",
		},
	} {
		for _, addr := range addrs {
			if public(netip.MustParseAddr(addr)) != want {
				t.Errorf("public(%s) is %v", addr, !want)
			}
		}
	}
}

// port opens a relayed port without going through TURN.
func port(t *testing.T, p *ports) *relayedPort {
	t.Helper()
	conn, _, err := p.AllocatePacketConn(turn.AllocateListenerConfig{Network: "udp4"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn.(*relayedPort)
}

func TestOnItsOwnAddressItReachesOnlyRelayedPorts(t *testing.T) {
	s := start(t, Config{})
	a, b := port(t, s.ports), port(t, s.ports)
	_, _ = a.WriteTo([]byte("to a service"), socket(t).LocalAddr())
	if s.RelayedBytes() != 0 {
		t.Error("a packet went to another port of this machine")
	}
	carry(t, a, b, "to another client")
}

func TestAPortCarriesNoMoreThanItsBandwidth(t *testing.T) {
	s := start(t, Config{AllowPrivate: true, Bandwidth: 5000})
	p, target := port(t, s.ports), socket(t)
	p.limiter.SetLimit(rate.Every(time.Hour)) // so that the test's own pace is no factor
	for range 20 {
		_, _ = p.WriteTo(make([]byte, 1000), target.LocalAddr())
	}
	if got := s.RelayedBytes(); got != 5000 {
		t.Errorf("%d bytes passed in a burst, want 5000", got)
	}
}

func TestAnAllocationNeedsALiveCredentialAndAFreePlace(t *testing.T) {
	s := start(t, Config{MaxAllocations: 1})
	refused := func(why string, c *turn.Client) {
		if _, err := c.Allocate(); err == nil {
			t.Fatalf("allocated %s", why)
		}
	}
	refused("with another secret", client(t, s, "another", time.Hour))
	refused("with an expired credential", client(t, s, secret, -time.Minute))
	allocate(t, client(t, s, secret, time.Hour))
	refused("past the limit", client(t, s, secret, time.Hour))
}

func TestAnExpiredCredentialKeepsTheAllocationThatItHas(t *testing.T) {
	for method, want := range map[stun.Method]bool{stun.MethodAllocate: false, stun.MethodRefresh: true, stun.MethodChannelBind: true} {
		if _, _, ok := authenticator(secret)(&turn.RequestAttributes{Username: "1:player", Method: method}); ok != want {
			t.Errorf("%v: %v, want %v", method, ok, want)
		}
	}
}

func TestAnAddressHasAQuota(t *testing.T) {
	p := start(t, Config{MaxPerAddress: 1}).ports
	at := func(addr string) net.Addr { return net.UDPAddrFromAddrPort(netip.MustParseAddrPort(addr)) }
	p.tally(at("192.0.2.1:1"), 1)
	if p.withinQuota("", "", at("192.0.2.1:2")) || !p.withinQuota("", "", at("192.0.2.2:1")) {
		t.Error("the quota is not by address")
	}
	p.tally(at("192.0.2.1:1"), -1)
	if !p.withinQuota("", "", at("192.0.2.1:2")) {
		t.Error("the quota was not given back")
	}
}

func TestThirtyPlayersAtOneAddressFitTheDefaultQuota(t *testing.T) {
	const players, links, transports = 30, 16, 3
	p, campus := start(t, Config{}).ports, net.UDPAddrFromAddrPort(netip.MustParseAddrPort("192.0.2.1:1"))
	for i := range players * links * transports {
		if !p.withinQuota("", "", campus) {
			t.Fatalf("allocation %d is refused", i)
		}
		p.tally(campus, 1)
		p.open[uint16(i)] = true
	}
}
