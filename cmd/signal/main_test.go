//go:build unix

package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/front/cli"
	"github.com/dunlin/dunlin/signaling"
)

// TestMain lets the test binary stand in for the command, so that tests can send
// it real signals.
func TestMain(m *testing.M) {
	if os.Getenv("BE_SIGNAL") != "" {
		main()
	}
	os.Exit(m.Run())
}

func command(t *testing.T, line string, env ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, os.Args[0], strings.Fields(line)...)
	cmd.Env = append([]string{"BE_SIGNAL=1"}, env...)
	return cmd
}

// running is a server, and the addresses that its log gave, by message.
type running struct {
	*exec.Cmd
	addrs map[string]string
}

func start(t *testing.T, line string, env ...string) running {
	t.Helper()
	r := running{command(t, line, append(env, "HOST=127.0.0.1:0", "DUNLIN_LOG_FORMAT=json")...), map[string]string{}}
	log, _ := r.StderrPipe()
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Wait() })
	for lines := bufio.NewScanner(log); r.addrs["listening"] == ""; {
		var entry struct{ Msg, Addr string }
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &entry) != nil {
			t.Fatalf("signal %s: %s", line, lines.Text())
		}
		r.addrs[entry.Msg] = entry.Addr
	}
	return r
}

func (r running) room() string { return "ws://" + r.addrs["listening"] + "/room" }

func (r running) admin(t *testing.T, path string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+r.addrs["admin listening"]+path, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(body)
}

func (r running) awaits(t *testing.T, path, want string) {
	t.Helper()
	for !strings.Contains(r.admin(t, path), want) { // until the process is timed out
		time.Sleep(5 * time.Millisecond)
	}
}

func dial(t *testing.T, d signaling.WebSocket, url string) signaling.Conn {
	t.Helper()
	conn, err := d.Dial(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func expect(t *testing.T, c signaling.Conn, kind signaling.EventKind, from signaling.Conn) {
	t.Helper()
	if e, err := c.Receive(); err != nil || e.Kind != kind || e.Peer != from.ID() {
		t.Fatalf("got %+v, %v; want kind %d from %s", e, err, kind, from.ID())
	}
}

func TestSIGTERMDrains(t *testing.T) {
	s := start(t, "--admin-addr 127.0.0.1:0 --drain-timeout 1h")
	a, b := dial(t, signaling.WebSocket{}, s.room()), dial(t, signaling.WebSocket{}, s.room())
	s.awaits(t, "/ready", "200")
	s.awaits(t, "/metrics", "dunlin_signal_sockets 2")
	s.awaits(t, "/debug/pprof/cmdline", "404")

	_ = s.Process.Signal(syscall.SIGTERM)
	s.awaits(t, "/ready", "503")
	if _, err := (signaling.WebSocket{}).Dial(t.Context(), s.room()); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("a dial during the drain: %v", err)
	}
	_ = a.Send(b.ID(), []byte("1"))
	expect(t, b, signaling.Signal, a)
	_, _ = a.Close(), b.Close()
	if err := s.Wait(); err != nil {
		t.Error(err)
	}
}

func TestItStopsCleanlyAtTheDeadlineOrOnSIGINT(t *testing.T) {
	for signal, drain := range map[syscall.Signal]string{syscall.SIGTERM: "50ms", syscall.SIGINT: "1h"} {
		s := start(t, "", "DUNLIN_DRAIN_TIMEOUT="+drain)
		c := dial(t, signaling.WebSocket{}, s.room())
		_ = s.Process.Signal(signal)
		if _, err := c.Receive(); err == nil || !strings.Contains(err.Error(), "shutting down") {
			t.Errorf("%v: the socket ended with %v", signal, err)
		}
		if err := s.Wait(); err != nil {
			t.Errorf("%v: %v", signal, err)
		}
	}
}

func TestARoomOutlivesAKilledProcess(t *testing.T) {
	t.Parallel()
	flags := "--admin-addr 127.0.0.1:0 --cluster-addr 127.0.0.1:0 --cluster-secret " + rand.Text()
	nodes := []running{start(t, flags)}
	for range 2 {
		nodes = append(nodes, start(t, flags+" --cluster-join "+nodes[0].addrs["cluster listening"]))
	}
	var sockets []signaling.Conn
	for _, node := range nodes {
		node.awaits(t, "/metrics", "dunlin_signal_nodes 3")
		c := dial(t, signaling.WebSocket{}, node.room())
		for _, earlier := range sockets {
			expect(t, earlier, signaling.NewPeer, c)
		}
		sockets = append(sockets, c)
	}
	_ = nodes[2].Process.Kill()
	expect(t, sockets[0], signaling.PeerLeft, sockets[2])
	expect(t, sockets[1], signaling.PeerLeft, sockets[2])
	_ = sockets[0].Send(sockets[1].ID(), []byte("1"))
	expect(t, sockets[1], signaling.Signal, sockets[0])
}

// certificateFiles writes out httptest's certificate, which is good for loopback.
func certificateFiles(t *testing.T) (certFile, keyFile string, client *tls.Config) {
	t.Helper()
	web := httptest.NewTLSServer(nil)
	defer web.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	if err := errors.Join(
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return certFile, keyFile, web.Client().Transport.(*http.Transport).TLSClientConfig
}

func TestTLSAMintedTokenAndTheRelay(t *testing.T) {
	const secret = "DUNLIN_TOKEN_SECRET=sesame"
	certFile, keyFile, roots := certificateFiles(t)
	s := start(t, "--turn-addr 127.0.0.1:0 --tls-cert "+certFile+" --tls-key "+keyFile, secret)
	url, d := "wss://"+s.addrs["listening"]+"/den", signaling.WebSocket{TLS: roots}
	if _, err := d.Dial(t.Context(), url); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("a dial with no token: %v", err)
	}
	token, err := command(t, "token --subject alice --room den", secret).Output()
	if err != nil {
		t.Fatal(err)
	}
	if ice := dial(t, d, url+"?token="+strings.TrimSpace(string(token))).ICEServers(); len(ice) != 2 || len(ice[1].URLs) != 3 {
		t.Errorf("offered %+v, want STUN, and TURN over UDP, TCP and TLS", ice)
	}
}

func TestTheRelaysNameIsOneThatItsCertificateHas(t *testing.T) {
	for _, c := range []struct{ names, flag, want string }{
		{"*.example.com signal.example.com", "", "signal.example.com"},
		{"*.example.com", "", ""},
		{"*.example.com", "node1.example.com", "node1.example.com"},
		{"signal.example.com", "node1.example.com", ""},
	} {
		flags := serve{TURNAddr: "127.0.0.1:0", TURNHost: c.flag}
		if got, err := flags.relayName(&x509.Certificate{DNSNames: strings.Fields(c.names)}); got != c.want || (err == nil) == (got == "") {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
}

func TestACertificateIsReloadedUnlessItIsBroken(t *testing.T) {
	certFile, keyFile, _ := certificateFiles(t)
	c, err := loadCertificate(certFile, keyFile, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	aMinuteLater := func() *tls.Certificate {
		c.read = c.read.Add(-reloadEvery)
		got, _ := c.get(nil)
		return got
	}
	first, _ := c.get(nil)
	second := aMinuteLater()
	_ = os.Remove(keyFile)
	if second == first || aMinuteLater() != second {
		t.Error("want a reload, and then no change")
	}
}

func TestBadUsageIsNamed(t *testing.T) {
	t.Setenv("HOST", "127.0.0.1:0")
	for line, want := range map[string]string{
		"3536":                              "want host:port",
		"--max-connections 0":               "--max-connections must be more than zero",
		"--idle-timeout=-1s":                "--idle-timeout must be more than zero",
		"--log-format xml":                  "--log-format",
		"--log-level loud":                  "--log-level",
		"--cluster-addr 127.0.0.1:0":        "needs --cluster-secret",
		"--cluster-join 127.0.0.1:1":        "needs --cluster-addr",
		"--allow-guests":                    "needs --token-secret",
		"--origins example.com":             "not an origin",
		"--trusted-proxies nginx":           "not an address or a block",
		"--ice-urls turn:127.0.0.1:1":       "needs --turn-secret",
		"--ice-urls http://x":               "not like stun:",
		"--turn-addr :0":                    "needs --turn-public-ip",
		"--turn-ports 9-1":                  "not a range",
		"--tls-cert c":                      "--tls-key",
		"--tls-cert nofile --tls-key nokey": "nofile",
	} {
		// A server that wrongly starts stops again at once, with status 0.
		stopped, cancel := context.WithCancel(t.Context())
		cancel()
		var stderr strings.Builder
		status := serverProgram().Run(stopped, strings.Fields(line), cli.Streams{Out: io.Discard, Err: &stderr})
		if status != cli.ExitUsage || !strings.Contains(stderr.String(), want) {
			t.Errorf("signal %s: status %d, %q; want %q", line, status, &stderr, want)
		}
	}
}

func TestASecretThatIsSetAndEmptyIsBadUsage(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(file, []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	refused := func(line string, env ...string) {
		cmd := command(t, line, append(env, "HOST=127.0.0.1:0")...)
		if said, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != cli.ExitUsage || !strings.Contains(string(said), "empty") {
			t.Errorf("signal %s with %q: %v: %s", line, env, cmd.ProcessState, said)
		}
	}
	for _, name := range []string{"token-secret", "secret", "cluster-secret", "turn-secret"} {
		variable := "DUNLIN_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		refused("", variable+"=")
		refused("", variable+"= \n")
		refused("--" + name + "=")
	}
	refused("--secret-file " + file)
	refused("token", "DUNLIN_TOKEN_SECRET= ")
}

func TestABusyPortIsAFailure(t *testing.T) {
	second := command(t, start(t, "").addrs["listening"])
	if said, _ := second.CombinedOutput(); second.ProcessState.ExitCode() != cli.ExitFailed || !strings.Contains(string(said), "in use") {
		t.Errorf("%v: %s", second.ProcessState, said)
	}
}
