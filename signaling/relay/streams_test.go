package relay

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/pion/turn/v5"
)

func connect(t *testing.T, s *Server) net.Conn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.public.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func awaitClose(t *testing.T, conn net.Conn) {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(30 * time.Second))
	if _, err := conn.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the connection stayed open: %v", err)
	}
}

func TestItRelaysOverTCPAndTLSOnItsOwnPort(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	defer web.Close()
	trust := web.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	trust.ServerName = "127.0.0.1"
	s := start(t, Config{AllowPrivate: true, TLS: web.TLS})
	at := s.public.String()
	if want := []string{"turn:" + at + "?transport=tcp", "turns:" + at + "?transport=tcp"}; !slices.Equal(s.URLs()[2:], want) {
		t.Errorf("it offers %v", s.URLs())
	}
	for _, conn := range []net.Conn{connect(t, s), tls.Client(connect(t, s), trust)} {
		relayed, target := allocate(t, clientOn(t, turn.NewSTUNConn(conn), s, secret, time.Hour)), socket(t)
		carry(t, relayed, target, "there")
		carry(t, target, relayed, "and back")
		_ = conn.Close()
	}
	for deadline := time.Now().Add(30 * time.Second); s.Allocations() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("an allocation outlived its connection")
		}
	}
}

func TestConnectionsAreBoundedAndEndWithTheRelay(t *testing.T) {
	s := start(t, Config{MaxAllocations: 1})
	first := connect(t, s)
	awaitClose(t, connect(t, s))
	_ = s.Close()
	awaitClose(t, first)
}

func TestItServesUDPAloneIfAnotherProgramHasItsTCPPort(t *testing.T) {
	other := start(t, Config{})
	taken := other.public.String()
	_ = other.Close()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", taken)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s, err := Listen(t.Context(), Config{Addr: taken, Secret: secret})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	allocate(t, client(t, s, secret, time.Hour))
	if len(s.URLs()) != 2 {
		t.Errorf("it offers %v", s.URLs())
	}
}
