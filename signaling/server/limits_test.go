package server

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/prometheus/client_golang/prometheus"
)

// metric reads a counter or a gauge as Prometheus would.
func (s *site) metric(name, label string) int {
	s.t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(s.Metrics())
	families, err := registry.Gather()
	if err != nil {
		s.t.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == "dunlin_signal_"+name && (label == "" || m.GetLabel()[0].GetValue() == label) {
				return int(m.GetCounter().GetValue() + m.GetGauge().GetValue())
			}
		}
	}
	return 0
}

func later() time.Time { return time.Now().Add(time.Hour) }

func TestAnOversizedFrameClosesItsSenderAlone(t *testing.T) {
	s := serve(t, Config{MaxMessage: 1000})
	a, b, sender := s.dial("/r"), s.dial("/r"), s.dial("/r")
	fits := `"` + strings.Repeat("x", 1000-len(signalTo(a, `""`))) + `"`
	sender.signal(a, fits)
	sender.signal(a, fits+" ")
	sender.closedWith(websocket.CloseMessageTooBig)
	sender.close()
	a.expect(newPeer(b), newPeer(sender), signalFrom(sender, fits), peerLeft(sender))
	b.signal(a, "1")
	a.expect(signalFrom(b, "1"))
}

func TestCapacity(t *testing.T) {
	s := serve(t, Config{MaxConnections: 4, MaxRoomSize: 2, MaxRooms: 2})
	a, b := s.dial("/r"), s.dial("/r")
	s.refuses(409, "room_full", "/r")
	if status, body := s.call("GET", "/r", ""); status != 409 || !strings.Contains(body, "room is full (2 of 2)") {
		t.Errorf("a browser that asks why is told %d %s", status, body)
	}
	s.dial("/second")
	s.refuses(503, "too_many_rooms", "/third")
	s.dial("/second")
	s.refuses(503, "at_capacity", "/r")
	if s.Ready() == nil {
		t.Error("a full server is ready")
	}

	b.close()
	a.expect(newPeer(b), peerLeft(b))
	a.expect(newPeer(s.dial("/r")))
}

func TestRoomSizeHoldsUnderARushAndCountsOneGroup(t *testing.T) {
	s := serve(t, Config{MaxRoomSize: 5})
	if got := len(joinTogether(t, 20, "/r", s)); got != 5 {
		t.Errorf("%d got into a room for 5", got)
	}
	if got := len(joinTogether(t, 20, "/r?next=5", s)); got != 20 {
		t.Errorf("%d of 20 got into groups of 5", got)
	}
}

func TestAClientThatOnlyAnswersPingsStays(t *testing.T) {
	t.Parallel()
	s := serve(t, Config{IdleTimeout: 1500 * time.Millisecond})
	quiet := s.mute("/r")
	var pings atomic.Int32
	answer := quiet.ws.PingHandler()
	quiet.ws.SetPingHandler(func(payload string) error {
		pings.Add(1)
		return answer(payload)
	})
	quiet.listen()
	eventually(t, "the timeout has long passed", func() bool { return pings.Load() > 4 })
	quiet.expect(newPeer(s.dial("/r")))
}

func TestADeadWaiterIsEvictedAndDoesNotSpoilTheNextGroup(t *testing.T) {
	t.Parallel()
	s := serve(t, Config{IdleTimeout: 1500 * time.Millisecond})
	began := time.Now()
	dead := s.mute("/r?next=2")
	eventually(t, "it is evicted", func() bool { return s.metric("sockets_closed_total", "idle") == 1 })
	if waited := time.Since(began); waited < s.config.IdleTimeout {
		t.Errorf("evicted after only %v", waited)
	}
	a := s.dial("/r?next=2")
	a.expect(newPeer(s.dial("/r?next=2")))
	dead.ws.SetPingHandler(func(string) error { return nil })
	dead.listen().closedWith(websocket.ClosePolicyViolation)
}

func TestAPingIsAnswered(t *testing.T) {
	c := serve(t, Config{LimitLoopback: true}).mute("/r")
	pong := errors.New("pong")
	c.ws.SetPongHandler(func(payload string) error { return fmt.Errorf("%w %s", pong, payload) })
	_ = c.ws.WriteMessage(websocket.PingMessage, []byte("echo"))
	if _, _, err := c.ws.ReadMessage(); err == nil || err.Error() != "pong echo" {
		t.Errorf("got %v, want a pong", err)
	}
}

func TestASlowReaderIsDroppedAndDelaysNobody(t *testing.T) {
	s := serve(t, Config{MaxQueue: 256 << 10, IdleTimeout: time.Hour})
	healthy, slow, sender := s.dial("/r"), s.mute("/r"), s.dial("/r")
	healthy.expect(newPeer(slow), newPeer(sender))
	bulk := `"` + strings.Repeat("x", 60_000) + `"`
	for i := 0; ; i++ {
		if i == 2000 {
			t.Fatal("120 MB was queued for a socket that reads nothing")
		}
		sender.signal(slow, bulk)
		sender.signal(healthy, fmt.Sprint(i))
		frame := healthy.next()
		if frame == peerLeft(slow) {
			break
		}
		if frame != signalFrom(sender, fmt.Sprint(i)) {
			t.Fatalf("round %d: got %s", i, frame)
		}
	}
	eventually(t, "its socket is closed", func() bool { return s.metric("sockets_closed_total", "slow_reader") == 1 })
}

func TestAReaderThatCatchesUpLosesNothing(t *testing.T) {
	s := serve(t, Config{MaxQueue: 32 << 20})
	late, sender := s.mute("/r"), s.dial("/r")
	want := []string{newPeer(sender)}
	for i := range 150 { // more than the kernel buffers, so writes are cut short
		data := fmt.Sprintf(`"%060000d"`, i)
		sender.signal(late, data)
		want = append(want, signalFrom(sender, data))
	}
	late.listen().expect(want...)
}

func TestAFastSenderIsSlowedAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, Config{MessageRate: 50, LimitLoopback: true})
	a, b := s.dial("/r"), s.dial("/r")
	began := time.Now()
	const count = 10*50 + 25
	for i := range count {
		a.signal(b, fmt.Sprint(i))
	}
	for i := range count {
		b.expect(signalFrom(a, fmt.Sprint(i)))
	}
	if took := time.Since(began); took < 490*time.Millisecond {
		t.Errorf("half a second's worth past the burst took %v", took)
	}
}

func TestLimitsOnAnAddress(t *testing.T) {
	const forwarded = "X-Forwarded-For"
	s := serve(t, Config{MaxPerAddress: 2, RequestRate: 1, TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
	first, second := s.dial("/r", forwarded, "2001:db8::1"), s.dial("/r", forwarded, "2001:db8::2")
	s.refuses(429, "too_many_connections", "/other", forwarded, "2001:db8::3")
	second.close()
	first.expect(newPeer(second), peerLeft(second))
	s.dial("/other", forwarded, "2001:db8::3")
	s.dial("/other", forwarded, "2001:db8:0:1::1")

	for range 20 { // loopback itself is exempt
		s.dial("/crowd")
	}
	for tries := 0; ; tries++ {
		if _, refused := s.try("/no/route", forwarded, "192.0.2.1"); refused.Code == "rate_limited" && tries >= 10 {
			break
		} else if refused.Code != "no_route" || tries > 100 {
			t.Fatalf("request %d of a burst of 10 got %v", tries, refused)
		}
	}
}

func TestOnlyTrustedProxiesNameTheClient(t *testing.T) {
	trusted := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	for _, c := range []struct{ remote, header, want string }{
		{"192.0.2.1:5", "127.0.0.1", "192.0.2.1"},
		{"10.0.0.1:5", "", "10.0.0.1"},
		{"10.0.0.1:5", "192.0.2.1", "192.0.2.1"},
		{"10.0.0.1:5", "127.0.0.1, 192.0.2.1, 10.0.0.2", "192.0.2.1"},
		{"10.0.0.1:5", "192.0.2.1, junk", "10.0.0.1"},
		{"[::ffff:10.0.0.1]:5", "[2001:db8::1]:77", "2001:db8::1"},
	} {
		r := httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)
		r.RemoteAddr = c.remote
		r.Header.Set("X-Forwarded-For", c.header)
		if got := clientAddr(r, trusted).String(); got != c.want {
			t.Errorf("from %s for %q: client is %s, want %s", c.remote, c.header, got, c.want)
		}
	}
}

func TestADrainTakesNoNewSocketsAndKeepsTheOld(t *testing.T) {
	s := serve(t, Config{})
	a, b := s.dial("/r"), s.dial("/r")
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Drain(expired); !errors.Is(err, context.Canceled) {
		t.Fatalf("Drain with sockets open: %v", err)
	}
	s.refuses(503, "draining", "/r")
	for path, want := range map[string]int{"/health": 200, "/v1/ready": 503} {
		if got, _ := s.call("GET", path, ""); got != want {
			t.Errorf("%s: %d, want %d", path, got, want)
		}
	}
	a.signal(b, "1")
	b.expect(signalFrom(a, "1"))
	a.close()
	b.close()
	if err := s.Drain(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestCloseSaysGoingAwayAndNotThatPeersLeft(t *testing.T) {
	s := serve(t, Config{})
	clients := joinTogether(t, 10, "/r", s)
	s.stop()
	for _, c := range clients {
		for frame := range c.frames {
			if strings.Contains(frame, "PeerLeft") {
				t.Errorf("got %s", frame)
			}
		}
		c.closedWith(websocket.CloseGoingAway)
	}
}
