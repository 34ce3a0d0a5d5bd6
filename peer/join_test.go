package peer_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/wire"
	"github.com/dunlin/dunlin/internal/platform/driver"
	"github.com/dunlin/dunlin/internal/platform/live"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/server"
)

func TestJoinSaysThatTheServerIsUnreachable(t *testing.T) {
	web := httptest.NewServer(nil)
	web.Close()
	_, err := peer.Join(t.Context(), "ws"+strings.TrimPrefix(web.URL, "http")+"/meadow", patient)
	fails(t, "join", err, peer.ErrServerUnreachable)
}

// found starts a room on real WebRTC.
func found(t *testing.T, url string, cfg peer.Config) {
	t.Helper()
	p, err := peer.Join(t.Context(), url, cfg)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
}

func TestARoomThatTheServerFindsFullIsFull(t *testing.T) {
	url := serve(t, server.Config{MaxRoomSize: 1})
	found(t, url, patient)
	_, err := peer.Join(t.Context(), url, patient)
	fails(t, "join", err, peer.ErrRoomFull)
	if _, ok := errors.AsType[*signaling.RefusedError](err); !ok || errors.Is(err, peer.ErrServerUnreachable) {
		t.Errorf("%v is not the server's refusal", err)
	}
}

// laterRelease is a driver whose peer greets others with the next protocol version.
type laterRelease struct{ driver.Driver }

func (d laterRelease) Send(link mesh.LinkID, packet []byte) bool {
	if next := wire.Start(wire.Hello).Uint16(wire.Version + 1); packet[0] == next[0] {
		packet = slices.Concat(next, packet[len(next):])
	}
	return d.Driver.Send(link, packet)
}

func TestARoomOfAnotherProtocolVersionSaysSo(t *testing.T) {
	url, later := serve(t, server.Config{}), patient
	later.Driver, later.LeaveTimeout = laterRelease{live.New(live.Config{Loopback: true})}, time.Millisecond
	found(t, url, later)
	_, err := peer.Join(t.Context(), url, patient)
	fails(t, "join", err, peer.ErrVersion)
}

func TestJoinEndsWithItsContext(t *testing.T) {
	url, slow := serve(t, server.Config{}), patient
	slow.FoundAfter = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	fails(t, "join", second(peer.Join(ctx, url, slow)), context.DeadlineExceeded)
}

func TestJoinTimesOutIfNoLinkOpens(t *testing.T) {
	r := newRoom(t, "network: {blocked_pairs: 100%}")
	r.join(peer.Config{})
	err := r.refusal(peer.Config{JoinTimeout: 3 * time.Second})
	fails(t, "join", err, peer.ErrJoinTimeout)
	if err != nil && !strings.Contains(err.Error(), "TURN") {
		t.Errorf("%q does not give the way out", err)
	}
}
