//go:build !js

package live_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/internal/platform/live"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// machine links to the one other socket in its room, and records its inputs.
type machine struct {
	*live.Driver
	id, other  string
	answered   bool
	left       bool
	err        error
	final      bool
	binding    []byte
	packets    []string
	linkClosed bool
	onPacket   func()
	deadline   time.Duration
	advanced   []time.Duration
}

func (m *machine) SocketOpened(_ time.Duration, id string)             { m.id = id }
func (m *machine) SocketClosed(_ time.Duration, err error, final bool) { m.err, m.final = err, final }
func (m *machine) SocketLeft(time.Duration, string)                    { m.left = true }
func (m *machine) LinkClosed(time.Duration, mesh.LinkID)               { m.linkClosed = true }
func (m *machine) Deadline() time.Duration                             { return m.deadline }

func (m *machine) SocketJoined(_ time.Duration, id string) {
	m.other, m.answered = id, true
	m.Offer(1)
}

func (m *machine) SocketData(_ time.Duration, from string, data []byte) {
	if !m.answered {
		m.other, m.answered = from, true
		m.Answer(1)
	}
	var signal mesh.Signal
	_ = json.Unmarshal(data, &signal)
	m.Apply(1, signal)
}

func (m *machine) LinkSignal(_ time.Duration, _ mesh.LinkID, signal mesh.Signal) {
	data, _ := json.Marshal(signal)
	m.Tell(m.other, data)
	clear(data)
}

func (m *machine) LinkOpened(_ time.Duration, link mesh.LinkID, binding []byte, _ int) {
	m.binding = slices.Clone(binding)
	hello := []byte(m.id)
	m.Send(link, hello)
	clear(hello)
}

func (m *machine) Packet(_ time.Duration, _ mesh.LinkID, packet []byte) {
	m.packets = append(m.packets, string(packet))
	if m.onPacket != nil {
		m.onPacket()
	}
}

func (m *machine) Advance(now time.Duration) {
	m.advanced = append(m.advanced, now)
	m.deadline = math.MaxInt64
}

func (m *machine) do(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
}

func (m *machine) until(t *testing.T, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if err := m.Wait(ctx, done); err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, config live.Config) *machine {
	m := &machine{Driver: live.New(config), deadline: math.MaxInt64}
	m.Start(m)
	t.Cleanup(m.Stop)
	return m
}

func dial(t *testing.T, url string) *machine {
	m := start(t, live.Config{Loopback: true})
	m.do(func() { m.Target(url); m.Dial() })
	m.until(t, func() bool { return m.id != "" || m.err != nil })
	return m
}

func serve(t *testing.T, config server.Config) (url string, stop func()) {
	s := server.New(config)
	h := httptest.NewServer(s)
	stop = func() { _ = s.Close(); h.Close() }
	t.Cleanup(stop)
	return "ws" + strings.TrimPrefix(h.URL, "http") + "/room", stop
}

func linked(t *testing.T, url string) (a, b *machine) {
	a, b = dial(t, url), dial(t, url)
	a.until(t, func() bool { return len(a.packets) > 0 })
	b.until(t, func() bool { return len(b.packets) > 0 })
	return a, b
}

func TestTwoMachinesLinkThroughTheServer(t *testing.T) {
	url, _ := serve(t, server.Config{})
	a, b := linked(t, url)
	if a.packets[0] != b.id || b.packets[0] != a.id || !bytes.Equal(a.binding, b.binding) {
		t.Fatalf("packets %q and %q, bindings %x and %x", a.packets, b.packets, a.binding, b.binding)
	}
	b.Stop()
	a.until(t, func() bool { return a.left && a.linkClosed })
	if b.linkClosed || b.err != nil {
		t.Error("a stopped machine got input")
	}
}

func TestALinkOutlivesTheServer(t *testing.T) {
	url, stop := serve(t, server.Config{})
	a, b := linked(t, url)
	stop()
	a.until(t, func() bool { return a.err != nil && !a.final })
	a.do(func() { a.Send(1, []byte("still here")) })
	b.until(t, func() bool { return slices.Contains(b.packets, "still here") })
}

func TestAClosedLinkGivesNoMoreInput(t *testing.T) {
	url, _ := serve(t, server.Config{})
	a, b := linked(t, url)
	b.do(func() { b.onPacket = func() { b.Close(1) } })
	a.do(func() {
		for range 20 {
			a.Send(1, []byte("more"))
		}
	})
	a.until(t, func() bool { return a.linkClosed })
	b.Stop()
	if len(b.packets) != 2 || b.linkClosed {
		t.Fatalf("after Close: %d packets, LinkClosed %v", len(b.packets)-2, b.linkClosed)
	}
}

func TestOnlyARefusalIsFinal(t *testing.T) {
	url, stop := serve(t, server.Config{MaxRoomSize: 1})
	dial(t, url)
	m := dial(t, url)
	if refused, ok := errors.AsType[*signaling.RefusedError](m.err); !ok || refused.Status != 409 || !m.final {
		t.Errorf("a full room gave %v, final %v", m.err, m.final)
	}
	stop()
	if m = dial(t, url); m.err == nil || m.final {
		t.Errorf("a stopped server gave %v, final %v", m.err, m.final)
	}
}

type stalledDialer struct{}

func (stalledDialer) Dial(ctx context.Context, _ string) (signaling.Conn, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestStopEndsAStalledDialAndAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t, live.Config{Dialer: stalledDialer{}})
		m.do(m.Dial)
		m.do(m.Dial)
		time.AfterFunc(time.Second, m.Stop)
		if err := m.Wait(t.Context(), func() bool { return m.err != nil }); !errors.Is(err, live.ErrStopped) {
			t.Fatalf("Wait gave %v, and the machine heard %v", err, m.err)
		}
	})
}

func TestTheMachineAdvancesAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t, live.Config{})
		for _, step := range []struct{ deadline, wait time.Duration }{
			{time.Hour, time.Second},          // not yet
			{3 * time.Second, time.Minute},    // moved nearer
			{0, time.Second},                  // moved into the past
			{10 * time.Minute, 2 * time.Hour}, // beyond one sleep
		} {
			m.do(func() { m.deadline = step.deadline })
			time.Sleep(step.wait)
		}
		m.Stop()
		if want := []time.Duration{3 * time.Second, 61 * time.Second, 10 * time.Minute}; !slices.Equal(m.advanced, want) {
			t.Fatalf("advanced at %v, want %v", m.advanced, want)
		}
	})
}
