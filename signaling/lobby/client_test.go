package lobby_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/lobby"
	"github.com/dunlin/dunlin/signaling/server"
)

func listen(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return web.URL
}

func signal(t *testing.T) http.HandlerFunc {
	t.Helper()
	s := server.New(server.Config{})
	t.Cleanup(func() { _ = s.Close() })
	return s.ServeHTTP
}

func TestARedirectGivesATicketThatWorksOrAnError(t *testing.T) {
	target := listen(t, signal(t))
	for status, works := range map[int]bool{301: false, 302: false, 303: false, 307: true, 308: true} {
		c := lobby.Client{URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, target+r.URL.RequestURI(), status)
		})}
		owner, err := c.Create(t.Context(), lobby.Settings{})
		if !works {
			if err == nil || !strings.Contains(err.Error(), "redirects to "+target) {
				t.Errorf("%d: %v", status, err)
			}
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		conn, err := signaling.WebSocket{}.Dial(t.Context(), owner.URL)
		if err != nil {
			t.Fatalf("%d: %v", status, err)
		}
		_ = conn.Close()
	}
}

func TestSomeOtherSitesAnswerIsAnError(t *testing.T) {
	for _, body := range []string{"", "{}", "null", "<html>"} {
		c := lobby.Client{URL: listen(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })}
		_, created := c.Create(t.Context(), lobby.Settings{})
		_, matched := c.Match(t.Context(), lobby.Wish{})
		_, listed := c.List(t.Context(), lobby.Filter{})
		_, got := c.Get(t.Context(), "A")
		if created == nil || matched == nil || listed == nil || got == nil {
			t.Errorf("%q: %v, %v, %v, %v", body, created, matched, listed, got)
		}
	}
}

func TestACallOutlastsAShortOutage(t *testing.T) {
	var calls atomic.Int32
	s := signal(t)
	c := lobby.Client{URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		if n := calls.Add(1); n <= 2 {
			w.WriteHeader([]int{503, 429}[n-1])
			return
		}
		s(w, r)
	})}
	if ticket, err := c.Match(t.Context(), lobby.Wish{MaxPlayers: 2}); err != nil || ticket.Room.MaxPlayers != 2 {
		t.Errorf("%+v, %v", ticket.Room, err)
	}
}

type dialFunc func(url string) error

func (f dialFunc) Dial(_ context.Context, url string) (signaling.Conn, error) { return nil, f(url) }

func TestAnOwnerDialsWithTheTicketThatItHasJustBeenGiven(t *testing.T) {
	owner, err := lobby.Client{URL: listen(t, signal(t))}.Create(t.Context(), lobby.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	door, _, _ := strings.Cut(owner.URL, "?")
	expired := door + "?ticket=expired&mine=1"
	_, err = signaling.WebSocket{}.Dial(t.Context(), expired)
	if _, refused := errors.AsType[*signaling.RefusedError](err); !refused {
		t.Fatalf("the old ticket: %v", err)
	}
	_, err = owner.Dialer(dialFunc(func(url string) error {
		conn, err := signaling.WebSocket{}.Dial(t.Context(), url)
		if err != nil || !strings.HasSuffix(url, "&mine=1") {
			return errors.Join(err, errors.New(url))
		}
		return conn.Close()
	})).Dial(t.Context(), expired)
	if err != nil {
		t.Error(err)
	}
}
