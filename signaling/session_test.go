//go:build !js

package signaling_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/server"
)

func named(subject string) signaling.WebSocket {
	return signaling.WebSocket{Token: func(context.Context) (string, error) {
		return server.Token{Subject: subject, Expires: time.Now().Add(time.Hour)}.Sign("s")
	}}
}

func enter(t *testing.T, s *signaling.Session, url string) signaling.Conn {
	t.Helper()
	conn, err := s.Dial(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestASessionLearnsThatTheServerHasJustStarted(t *testing.T) {
	for settle, young := range map[time.Duration]bool{time.Minute: true, time.Nanosecond: false, -1: false} {
		s := signaling.NewSession(named("ada"))
		enter(t, s, host(t, realServer(t, server.Config{Settle: settle, TokenSecret: "s"})))
		if g := s.Greeting(); (g.Settling > 0) != young || g.Subject != "ada" {
			t.Errorf("with Settle %v, the greeting is %+v", settle, g)
		}
	}
}

func TestASignalCarriesTheServersWordForItsSender(t *testing.T) {
	url := host(t, realServer(t, server.Config{TokenSecret: "s", AllowGuests: true}))
	ada, guest := dial(t, named(`"ada"`), url), dial(t, signaling.WebSocket{}, url)
	_, _ = ada.Receive() // NewPeer
	_ = ada.Send(guest.ID(), []byte(`1`))
	if e, err := guest.Receive(); err != nil || e.Subject != `"ada"` {
		t.Errorf("from a named player: %+v, %v", e, err)
	}
	_ = guest.Send(ada.ID(), []byte(`{"subject":"root"}`))
	if e, err := ada.Receive(); err != nil || e.Kind != signaling.Signal || e.Subject != "" {
		t.Errorf("from a guest: %+v, %v", e, err)
	}
}

func TestOnlyTheServersOwnVerdictEndsASession(t *testing.T) {
	for _, answer := range []struct {
		status int
		body   string
		final  bool
	}{
		{404, "404 page not found", false},
		{404, `{"error":"not_found","message":"no route"}`, false},
		{403, "<html>Forbidden</html>", false},
		{401, `{"message":"Unauthorized"}`, false},
		{409, `{"error":"room_full","message":"room is full"}`, false},
		{403, `{"error":"banned","message":"banned"}`, true},
		{401, `{"error":"token_expired","message":"expired"}`, true},
	} {
		var down atomic.Bool
		signal := realServer(t, server.Config{})
		url := host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !down.Load() {
				signal.ServeHTTP(w, r)
				return
			}
			w.WriteHeader(answer.status)
			_, _ = io.WriteString(w, answer.body)
		}))
		member, newcomer := signaling.NewSession(signaling.WebSocket{}), signaling.NewSession(signaling.WebSocket{})
		enter(t, member, url)
		down.Store(true)

		_, err := member.Dial(t.Context(), url)
		_, final := errors.AsType[*signaling.RefusedError](err)
		_, later := errors.AsType[*signaling.UnavailableError](err)
		if final != answer.final || later == final {
			t.Errorf("a member who is told %d %s gets %#v", answer.status, answer.body, err)
		}
		_, err = newcomer.Dial(t.Context(), url)
		if answer.body == "404 page not found" { // a newcomer gives that a few dials to pass
			if _, later := errors.AsType[*signaling.UnavailableError](err); !later {
				t.Errorf("a proxy's first 404 is %#v", err)
			}
			for range 4 {
				_, err = newcomer.Dial(t.Context(), url)
			}
		}
		if _, final := errors.AsType[*signaling.RefusedError](err); !final {
			t.Errorf("a newcomer who is told %d %s gets %#v", answer.status, answer.body, err)
		}
	}
}
