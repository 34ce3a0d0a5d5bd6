//go:build !js

package signaling_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func host(t *testing.T, handler http.Handler) string {
	t.Helper()
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return "ws" + strings.TrimPrefix(web.URL, "http") + "/room"
}

func realServer(t *testing.T, config server.Config) *server.Server {
	t.Helper()
	s := server.New(config)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// scripted is a server that sends these frames, and then neither reads nor closes.
func scripted(t *testing.T, frames ...string) string {
	t.Helper()
	return host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer ws.Close()
		for _, frame := range frames {
			_ = ws.WriteMessage(websocket.TextMessage, []byte(frame))
		}
		<-t.Context().Done()
	}))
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

func TestSocketsMeetAndCloseDeliversWhatWasSent(t *testing.T) {
	url := host(t, realServer(t, server.Config{ICEURLs: []string{"turn:127.0.0.1:1"}, TURNSecret: "s"}))
	a, b := dial(t, signaling.WebSocket{}, url), dial(t, signaling.WebSocket{}, url)
	if ice := a.ICEServers(); len(ice) != 1 || ice[0].Credential == "" {
		t.Errorf("ICE servers are %+v", ice)
	}
	_ = b.Send(a.ID(), []byte(`{"n":1}`))
	_ = b.Close()
	for _, want := range []signaling.Event{{Kind: signaling.NewPeer}, {Kind: signaling.Signal, Data: []byte(`{"n":1}`)}, {Kind: signaling.PeerLeft}} {
		if e, err := a.Receive(); err != nil || e.Kind != want.Kind || e.Peer != b.ID() || string(e.Data) != string(want.Data) {
			t.Fatalf("got %+v, %v; want %+v", e, err, want)
		}
	}
	if _, err := b.Receive(); !errors.Is(err, signaling.ErrClosed) || !errors.Is(b.Send(a.ID(), []byte("1")), signaling.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestOnlyAnAnswerThatWillNotChangeIsARefusal(t *testing.T) {
	for status, final := range map[int]bool{400: true, 401: true, 403: true, 404: true, 409: true, 408: false, 429: false, 502: false, 503: false} {
		url := host(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "go\x1b away", status) }))
		_, err := signaling.WebSocket{}.Dial(t.Context(), url+"?token=sesame")
		refused, ok := errors.AsType[*signaling.RefusedError](err)
		if ok != final || ok && refused.Status != status || !strings.Contains(err.Error(), "go away") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("HTTP %d: %#v", status, err)
		}
	}
}

func TestBeingReplacedIsARefusal(t *testing.T) {
	web := httptest.NewTLSServer(realServer(t, server.Config{TokenSecret: "s"}))
	defer web.Close()
	url := "wss" + strings.TrimPrefix(web.URL, "https")
	d := signaling.WebSocket{
		TLS: web.Client().Transport.(*http.Transport).TLSClientConfig,
		Token: func(context.Context) (string, error) {
			return server.Token{Subject: "alice", Expires: time.Now().Add(time.Hour)}.Sign("s")
		},
	}
	first := dial(t, d, url)
	dial(t, d, url)
	var err error
	for err == nil {
		_, err = first.Receive()
	}
	if refused, ok := errors.AsType[*signaling.RefusedError](err); !ok || refused.Status != http.StatusConflict {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestATLSConfigMayBeSharedWithAnHTTP2Client(t *testing.T) {
	web := httptest.NewUnstartedServer(realServer(t, server.Config{}))
	web.EnableHTTP2 = true
	web.StartTLS()
	defer web.Close()
	shared := web.Client().Transport.(*http.Transport).TLSClientConfig
	shared.NextProtos = []string{"h2", "http/1.1"}
	dial(t, signaling.WebSocket{TLS: shared}, "wss"+strings.TrimPrefix(web.URL, "https"))
}

func TestAClosedSocketCanBeReadForEver(t *testing.T) {
	c := dial(t, signaling.WebSocket{}, scripted(t, `{"IdAssigned":"me"}`))
	_ = c.Close()
	for range 2000 {
		if _, err := c.Receive(); !errors.Is(err, signaling.ErrClosed) {
			t.Fatal(err)
		}
	}
}

func TestABadDialSaysWhy(t *testing.T) {
	for url, want := range map[string]string{
		"http://127.0.0.1/room":                                "want ws://",
		strings.Replace(scripted(t), "//", "//ada:sesame@", 1): "want ws://",
		"ws://127.0.0.1:1/table#1":                             "%23",
		"ws://[oops/r?token=sesame":                            "bad signaling URL",
		scripted(t, `{"Hello":"x"}`):                           "not a matchbox server",
	} {
		if _, err := (signaling.WebSocket{}).Dial(t.Context(), url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: %v, want %q", url, err, want)
		}
	}
}

func TestADialEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := host(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		cancel()
		<-t.Context().Done()
	}))
	if _, err := (signaling.WebSocket{Timeout: time.Hour}).Dial(ctx, url); !errors.Is(err, context.Canceled) {
		t.Errorf("during the upgrade: %v", err)
	}
	if _, err := (signaling.WebSocket{Timeout: 50 * time.Millisecond}).Dial(t.Context(), scripted(t)); err == nil {
		t.Error("a server that never greets was joined")
	}
}

func TestUnknownFramesAreSkippedAndCredentialsRenewed(t *testing.T) {
	c := dial(t, signaling.WebSocket{}, scripted(t,
		`{"IdAssigned":"me"}`, "junk", `{"Future":1}`, `{"IdAssigned":"other"}`, `{"IceServers":[{"urls":["stun:x"]}]}`, `{"NewPeer":"you"}`))
	if e, err := c.Receive(); err != nil || e.Peer != "you" || c.ID() != "me" || len(c.ICEServers()) != 1 {
		t.Errorf("%s got %+v, %v, and has %v", c.ID(), e, err, c.ICEServers())
	}
}

func TestASilentServerCountsAsGone(t *testing.T) {
	for _, greeting := range []string{`{"IdAssigned":"me"}`, `{"IdAssigned":"me","Echo":true}`} {
		c := dial(t, signaling.WebSocket{KeepAlive: 100 * time.Millisecond}, scripted(t, greeting))
		if _, err := c.Receive(); err == nil || !strings.Contains(err.Error(), "timeout") {
			t.Errorf("after %s: got %v, want a timeout", greeting, err)
		}
	}
}

func TestSendIsBoundedAndNeverBlocks(t *testing.T) {
	c := dial(t, signaling.WebSocket{KeepAlive: time.Hour}, scripted(t, `{"IdAssigned":"me"}`))
	if err := c.Send("you", []byte("{")); err == nil {
		t.Error("broken JSON was sent")
	}
	if err := c.Send("you", fmt.Appendf(nil, `"%065536d"`, 0)); !errors.Is(err, signaling.ErrTooLarge) {
		t.Errorf("a large signal: %v", err)
	}
	var err error
	for data := fmt.Appendf(nil, `"%04000d"`, 0); err == nil; {
		err = c.Send("you", data)
	}
	if !errors.Is(err, signaling.ErrQueueFull) {
		t.Errorf("sending to a server that does not read: %v", err)
	}
}

func TestTheBrowserBuildLinksNoHTTPStack(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", ".")
	list.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	deps, err := list.Output()
	if err != nil || !strings.Contains(string(deps), "syscall/js") {
		t.Fatalf("go list: %v\n%s", err, deps)
	}
	for _, heavy := range []string{"net/http", "crypto/tls", "gorilla"} {
		if strings.Contains(string(deps), heavy) {
			t.Errorf("the js build imports %s", heavy)
		}
	}
}
