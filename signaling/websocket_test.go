//go:build !js

package signaling_test

import (
	"net/http/httptest"
	"testing"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/server"
)

func TestSocketsMeetAndSignal(t *testing.T) {
	s := server.New(server.Config{})
	defer s.Close()
	h := httptest.NewServer(s)
	defer h.Close()
	a, err := signaling.WebSocket{}.Dial(t.Context(), "ws"+h.URL[4:]+"/r")
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	b, _ := signaling.WebSocket{}.Dial(t.Context(), "ws"+h.URL[4:]+"/r")
	_ = b.Send(a.ID(), []byte("1"))
	b.Close()
	for _, want := range []signaling.EventKind{signaling.NewPeer, signaling.Signal, signaling.PeerLeft} {
		if e, err := a.Receive(); err != nil || e.Kind != want || e.Peer != b.ID() {
			t.Fatalf("got %+v, %v; want kind %d", e, err, want)
		}
	}
}
