package signaling

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dunlin/dunlin/lan"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/lobby"
	"github.com/dunlin/dunlin/signaling/relay"
	"github.com/dunlin/dunlin/signaling/server"
	"github.com/dunlin/dunlin/test/internal/party"
)

// site is an address whose server can be restarted.
type site struct {
	url     string
	config  server.Config
	current atomic.Pointer[server.Server]
}

func host(t *testing.T, config server.Config) *site {
	t.Helper()
	s := &site{config: config}
	s.current.Store(server.New(config))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.current.Load().ServeHTTP(w, r) }))
	t.Cleanup(func() {
		_ = s.current.Load().Close()
		web.Close()
	})
	s.url = "ws" + strings.TrimPrefix(web.URL, "http")
	return s
}

func (s *site) restart() { _ = s.current.Swap(server.New(s.config)).Close() }

// counted is a WebSocket dialer that counts its dials.
type counted struct{ dials atomic.Int32 }

func (c *counted) Dial(ctx context.Context, url string) (signaling.Conn, error) {
	c.dials.Add(1)
	return signaling.WebSocket{}.Dial(ctx, url)
}

func TestARefusalIsFinalForAPeer(t *testing.T) {
	t.Parallel()
	full := host(t, server.Config{MaxRoomSize: 1})
	party.New(t).Join(full.url, peer.Config{})
	for url, status := range map[string]int{full.url: 409, host(t, server.Config{TokenSecret: "s"}).url + "/r?token=sesame": 401} {
		var dialer counted
		_, err := peer.Join(t.Context(), url, peer.Config{Signaling: &dialer, Loopback: true})
		refused, ok := errors.AsType[*signaling.RefusedError](err)
		if !ok || refused.Status != status || dialer.dials.Load() != 1 || strings.Contains(err.Error(), "sesame") {
			t.Errorf("after %d dials: %v; want one dial and HTTP %d", dialer.dials.Load(), err, status)
		}
	}
}

func TestPeersConnectThroughTheRelayAlone(t *testing.T) {
	t.Parallel()
	turn, err := relay.Listen(t.Context(), relay.Config{Addr: "127.0.0.1:0", Secret: "s", AllowPrivate: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = turn.Close() })
	s := host(t, server.Config{ICEURLs: turn.URLs(), TURNSecret: "s"})

	guests := party.New(t)
	for range 2 {
		guests.Join(s.url, peer.Config{RelayOnly: true}) // they fetch their own credentials
	}
	carried := turn.RelayedBytes()
	guests.Until("the link's traffic passes through the relay", func() bool { return turn.RelayedBytes() > carried+1000 })
	if got := turn.Allocations(); got < 2 {
		t.Errorf("%d allocations, want one for each end", got)
	}
}

func TestMembersOfAProtectedLobbyGetBackInAfterARestart(t *testing.T) {
	t.Parallel()
	s := host(t, server.Config{Secret: rand.Text()})
	lobbies := lobby.Client{URL: s.url}
	owner, err := lobbies.Create(t.Context(), lobby.Settings{Password: "sesame"})
	if err != nil {
		t.Fatal(err)
	}
	code, guests := owner.Room.Code, party.New(t)
	join := func() {
		ticket, err := lobbies.Join(t.Context(), code, "sesame")
		if err != nil {
			t.Fatal(err)
		}
		guests.Join(ticket.URL, peer.Config{})
	}
	guests.Join(owner.URL, peer.Config{Signaling: owner.Dialer(signaling.WebSocket{})})
	join()

	s.restart()
	bare, _, _ := strings.Cut(owner.URL, "?")
	_, err = peer.Join(t.Context(), bare, peer.Config{Loopback: true})
	if refused, ok := errors.AsType[*signaling.RefusedError](err); !ok || refused.Status != http.StatusUnauthorized {
		t.Errorf("a peer with no ticket: %v", err)
	}
	guests.Until("both have redialled", func() bool {
		room, _ := lobbies.Get(t.Context(), code)
		return room.Players == 2
	})
	if _, err := lobbies.Join(t.Context(), code, "barley"); !errors.Is(err, lobby.ErrWrongPassword) {
		t.Errorf("a wrong password: %v", err)
	}
	join()
}

func TestAMeshFormsOverTheLAN(t *testing.T) {
	t.Parallel()
	secret, guests := rand.Text(), party.New(t)
	via := ""
	for range 4 { // each comes in by the one before
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		own := l.Addr().String()
		_ = l.Close()
		guests.Join("lan://"+cmp.Or(via, own)+"/den", peer.Config{Signaling: lan.Dialer{Addr: own, Secret: secret}})
		via = own
	}
}
