package doctor

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/transport/v5/vnet"

	"github.com/pion/turn/v5"

	"github.com/dunlin/dunlin/internal/platform/rtc/natlab"
	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/relay"
)

// room is a signal server that offers these servers, or fails with err.
type room struct {
	signaling.Conn
	offers []signaling.ICEServer
	err    error
}

func (r room) Dial(context.Context, string) (signaling.Conn, error) { return r, r.err }
func (r room) ICEServers() []signaling.ICEServer                    { return r.offers }
func (r room) Close() error                                         { return nil }

func expect(t *testing.T, config Config, failures string, phrases ...string) {
	t.Helper()
	config.URL = "ws://signal.test/room?token=hush"
	report, err := Examine(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	text := report.String()
	t.Log("\n" + text)
	if got := strings.Join(report.Failures(), " "); got != failures {
		t.Errorf("the failures are %q, want %q", got, failures)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("it does not say %q", phrase)
		}
	}
	if strings.Contains(text, "hush") || strings.Contains(text, "\x1b") {
		t.Error("it shows the token, or a control character")
	}
}

func TestEachKindOfNetworkIsNamed(t *testing.T) {
	type servers = []signaling.ICEServer
	whole := func(r natlab.Relay, _ *natlab.Internet) servers { return servers{r.ICEServer} }
	for name, c := range map[string]struct {
		nat      natlab.NAT
		offer    func(natlab.Relay, *natlab.Internet) servers
		failures string
		phrases  []string
	}{
		"open":      {natlab.None, whole, "", []string{"NAT     none", "relayed a datagram"}},
		"home":      {natlab.Home, whole, "", []string{"NAT     cone", "sees this machine as 203.0.113.2:"}},
		"symmetric": {natlab.Symmetric, whole, "", []string{"ok    NAT     symmetric", "will use the relay"}},
		"one STUN server": {natlab.Symmetric, func(r natlab.Relay, _ *natlab.Internet) servers {
			return servers{{URLs: r.URLs[:1]}}
		}, "", []string{"NAT     present", "warn  TURN    no server"}},
		"symmetric with no relay": {natlab.Symmetric, func(r natlab.Relay, world *natlab.Internet) servers {
			return servers{{URLs: []string{r.URLs[0], world.Relay().URLs[0]}}}
		}, "", []string{"warn  NAT     symmetric", "Set up TURN"}},
		"nothing offered": {natlab.Home, func(natlab.Relay, *natlab.Internet) servers { return nil }, "", []string{"--turn-addr", "NAT     unknown"}},
		"wrong password": {natlab.Home, func(r natlab.Relay, _ *natlab.Internet) servers {
			r.Credential = "hush"
			return servers{r.ICEServer}
		}, "TURN", []string{"ok    STUN", "Check the user name and password"}},
		"no UDP": {natlab.Home, func(r natlab.Relay, world *natlab.Internet) servers {
			world.Filter(func(vnet.Chunk) bool { return false })
			return servers{r.ICEServer}
		}, "STUN TURN", []string{"no answer", "Open UDP port 3478"}},
		"relayed ports are shut": {natlab.Home, func(r natlab.Relay, world *natlab.Internet) servers {
			world.Filter(func(c vnet.Chunk) bool {
				return strings.Contains(c.SourceAddr().String()+c.DestinationAddr().String(), ":3478")
			})
			return servers{r.ICEServer}
		}, "", []string{"nothing sent there came through", "range of UDP ports"}},
		"bad URLs": {natlab.Home, func(r natlab.Relay, _ *natlab.Internet) servers {
			return servers{{URLs: []string{"stun:[::1]x", "\x1b[2J", "turn:203.0.113.1"}}, r.ICEServer}
		}, "", []string{"the scheme must be", "needs a user name", "NAT     cone"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				world := natlab.New(t, 20*time.Millisecond)
				server := world.Relay()
				machine := world.Behind(c.nat)
				expect(t, Config{Dialer: room{offers: c.offer(server, world)}, Net: machine}, c.failures, c.phrases...)
				time.Sleep(time.Second)
				if server.Allocations() != 0 {
					t.Error("the doctor kept an allocation")
				}
			})
		})
	}
}

func TestNamedServersAreCheckedThoughTheSignalServerFails(t *testing.T) {
	world := natlab.New(t, 0)
	config := Config{Dialer: room{err: errors.New("connection refused")}, Net: world.Behind(natlab.Home)}
	expect(t, config, "server", "signal.test: connection refused", "that the server is running")

	config.Dialer = room{err: &signaling.RefusedError{Status: 401, Reason: "bad token"}}
	config.ICEServers = []signaling.ICEServer{world.Relay().ICEServer}
	expect(t, config, "server", "--token", "NAT     cone")

	config.Loopback = true
	world.Filter(func(c vnet.Chunk) bool {
		if strings.HasPrefix(string(c.UserData()), "\x00\x01") {
			t.Error("a STUN request left the machine")
		}
		return true
	})
	expect(t, config, "server", "because of --loopback")
}

// The virtual network has no TCP, so this test has a relay on loopback.
func TestARelayIsCheckedOverUDPAndTCP(t *testing.T) {
	const secret = "a secret for the relay"
	server, err := relay.Listen(t.Context(), relay.Config{Addr: "127.0.0.1:0", Secret: secret})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	offer := signaling.ICEServer{URLs: server.URLs()}
	offer.Username, offer.Credential, err = turn.GenerateLongTermTURNRESTCredentials(secret, "player", time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	config := Config{Dialer: room{offers: []signaling.ICEServer{offer}}, Timeout: 30 * time.Second}
	expect(t, config, "", "transport=udp gave", "transport=tcp gave", "NAT     none")

	offer.URLs = offer.URLs[2:]
	config.Dialer = room{offers: []signaling.ICEServer{offer}}
	expect(t, config, "", "transport=tcp gave", "will use the relay")
}
