//go:build interop

package interop

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pion/turn/v5"

	"github.com/dunlin/dunlin/signaling"
)

func TestCoturnTakesTheCredentials(t *testing.T) {
	if _, err := exec.LookPath("turnserver"); err != nil {
		t.Skip("coturn is not installed")
	}
	addr, dir := freeAddr(t), t.TempDir()
	_, port, _ := net.SplitHostPort(addr)
	start(t, "turnserver", "-n", "--no-cli", "--no-tls", "--no-dtls", "--listening-ip=127.0.0.1", "--listening-port="+port,
		"--use-auth-secret", "--static-auth-secret=shared", "--realm=example",
		"--log-file=stdout", "--pidfile="+filepath.Join(dir, "pid"), "--db="+filepath.Join(dir, "db"))

	for secret, want := range map[string]bool{"shared": true, "another": false} {
		url, _ := serve(t, "signal", "--ice-urls", "turn:"+addr, "--turn-secret", secret)
		conn, err := signaling.WebSocket{}.Dial(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if err := allocate(t, addr, conn.ICEServers()[0]); (err == nil) != want {
			t.Errorf("with the secret %q: %v", secret, err)
		}
	}
}

func allocate(t *testing.T, addr string, ice signaling.ICEServer) error {
	t.Helper()
	udp, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	client, err := turn.NewClient(&turn.ClientConfig{TURNServerAddr: addr, Conn: udp, Username: ice.Username, Password: ice.Credential})
	if err != nil || client.Listen() != nil {
		t.Fatal("no TURN client: ", err)
	}
	defer client.Close()
	_, err = client.Allocate()
	return err
}
