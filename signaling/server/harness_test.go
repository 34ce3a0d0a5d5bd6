package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/signaling/lobby"
)

// patience is only ever spent by a failing test.
const patience = 30 * time.Second

func TestMain(m *testing.M) {
	// memberlist has no way to cut a probe short. One ends within seconds.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/hashicorp/memberlist.(*Memberlist).probeNode"))
}

// site is a server on a loopback port.
type site struct {
	*Server
	t   *testing.T
	web *httptest.Server
}

func serve(t *testing.T, config Config) *site {
	t.Helper()
	s := &site{Server: New(config), t: t}
	s.web = httptest.NewServer(s.Server)
	t.Cleanup(s.stop)
	return s
}

func (s *site) stop() {
	_ = s.Close()
	s.web.Close()
}

// try opens a socket, or returns the refusal. A URL of another site counts for
// its path alone. header is pairs of names and values.
func (s *site) try(path string, header ...string) (*client, *lobby.Error) {
	if rest, absolute := strings.CutPrefix(path, "ws://"); absolute {
		_, rest, _ = strings.Cut(rest, "/")
		path = "/" + rest
	}
	h := http.Header{}
	for pair := range slices.Chunk(header, 2) {
		h.Add(pair[0], pair[1])
	}
	ws, response, err := websocket.DefaultDialer.Dial("ws"+s.web.URL[len("http"):]+path, h)
	if response == nil {
		return nil, &lobby.Error{Message: err.Error()}
	}
	defer response.Body.Close()
	if err != nil {
		refused := &lobby.Error{Status: response.StatusCode}
		_ = json.NewDecoder(response.Body).Decode(refused)
		return nil, refused
	}
	s.t.Cleanup(func() { _ = ws.Close() })
	c := &client{t: s.t, ws: ws}
	_ = ws.SetReadDeadline(time.Now().Add(patience))
	_, greeting, _ := ws.ReadMessage()
	c.greeting = string(greeting)
	var fields struct{ IDAssigned string }
	if json.Unmarshal(greeting, &fields) != nil || fields.IDAssigned == "" {
		return nil, &lobby.Error{Message: "bad greeting " + c.greeting}
	}
	c.id = fields.IDAssigned
	return c, nil
}

// mute opens a socket that reads nothing after its greeting.
func (s *site) mute(path string, header ...string) *client {
	s.t.Helper()
	c, refused := s.try(path, header...)
	if refused != nil {
		s.t.Fatalf("dial %s: %v", path, refused)
	}
	return c
}

func (s *site) dial(path string, header ...string) *client {
	s.t.Helper()
	return s.mute(path, header...).listen()
}

func (s *site) refuses(status int, code, path string, header ...string) {
	s.t.Helper()
	if _, got := s.try(path, header...); got == nil || got.Status != status || got.Code != code {
		s.t.Errorf("dial %.60s: got %#v, want %d %s", path, got, status, code)
	}
}

// call makes a plain request, and returns the status and the body.
func (s *site) call(method, path, body string) (int, string) {
	s.t.Helper()
	w := httptest.NewRecorder()
	r := httptest.NewRequestWithContext(s.t.Context(), method, path, strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:1"
	s.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

// client is a raw socket, so that tests see exactly what a stock client would.
type client struct {
	t            *testing.T
	ws           *websocket.Conn
	id, greeting string
	frames       chan string
	err          error // set before frames is closed
}

func (c *client) listen() *client {
	c.frames = make(chan string, 4096)
	_ = c.ws.SetReadDeadline(time.Time{})
	go func() {
		defer close(c.frames)
		for {
			_, frame, err := c.ws.ReadMessage()
			if c.err = err; err != nil {
				return
			}
			c.frames <- string(frame)
		}
	}()
	return c
}

func (c *client) write(frame string) {
	c.t.Helper()
	if err := c.ws.WriteMessage(websocket.TextMessage, []byte(frame)); err != nil {
		c.t.Fatalf("write: %v", err)
	}
}

func (c *client) signal(to *client, data string) {
	c.t.Helper()
	c.write(signalTo(to, data))
}

func (c *client) close() { _ = c.ws.Close() }

func (c *client) next() string {
	c.t.Helper()
	select {
	case frame, open := <-c.frames:
		if !open {
			c.t.Fatalf("socket closed: %v", c.err)
		}
		return frame
	case <-time.After(patience):
		c.t.Fatal("no frame came")
		return ""
	}
}

// expect demands exactly these frames next. A test shows that something was
// not sent by expecting what was caused after it.
func (c *client) expect(frames ...string) {
	c.t.Helper()
	for _, want := range frames {
		if got := c.next(); got != want {
			c.t.Fatalf("got %.200s, want %.200s", got, want)
		}
	}
}

// closedWith skips any frames, and checks the close code.
func (c *client) closedWith(code int) {
	c.t.Helper()
	for timeout := time.After(patience); ; {
		select {
		case _, open := <-c.frames:
			if open {
				continue
			}
			if closed, ok := errors.AsType[*websocket.CloseError](c.err); !ok || closed.Code != code {
				c.t.Fatalf("socket ended with %v, want code %d", c.err, code)
			}
			return
		case <-timeout:
			c.t.Fatal("socket stayed open")
		}
	}
}

func newPeer(c *client) string  { return `{"NewPeer":"` + c.id + `"}` }
func peerLeft(c *client) string { return `{"PeerLeft":"` + c.id + `"}` }

func signalTo(c *client, data string) string {
	return fmt.Sprintf(`{"Signal":{"receiver":%q,"data":%s}}`, c.id, data)
}

func signalFrom(c *client, data string) string {
	return fmt.Sprintf(`{"Signal":{"sender":%q,"data":%s}}`, c.id, data)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
