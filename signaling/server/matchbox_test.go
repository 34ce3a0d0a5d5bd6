package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/signaling/internal/roster"
)

func TestAPlainSocketSeesOnlyTheStockFrames(t *testing.T) {
	s := serve(t, Config{ICEURLs: []string{"stun:127.0.0.1:1"}})
	a, b := s.dial("/"), s.dial("/")
	if want := `{"IdAssigned":"` + uuid.MustParse(a.id).String() + `"}`; a.greeting != want {
		t.Errorf("greeting is %s, want %s", a.greeting, want)
	}
	a.expect(newPeer(b))
	a.write(`"KeepAlive"`)
	a.signal(b, `{"Offer":"v=0\r\n"}`)
	b.expect(signalFrom(a, `{"Offer":"v=0\r\n"}`))
	b.close()
	a.expect(peerLeft(b))
}

// joinTogether dials a room many times at once, spread over the sites.
func joinTogether(t *testing.T, count int, path string, sites ...*site) (admitted []*client) {
	t.Helper()
	var mu sync.Mutex
	var dials sync.WaitGroup
	for i := range count {
		dials.Go(func() {
			c, refused := sites[i%len(sites)].try(path)
			mu.Lock()
			defer mu.Unlock()
			if refused == nil {
				admitted = append(admitted, c.listen())
			} else if refused.Status != http.StatusConflict {
				t.Errorf("dial: %v", refused)
			}
		})
	}
	dials.Wait()
	return admitted
}

// introductions closes the sites, and returns each (told, newcomer) pair.
func introductions(t *testing.T, room roster.Room, clients []*client, sites ...*site) map[[2]string]bool {
	t.Helper()
	for _, s := range sites {
		eventually(t, "every node knows every socket", func() bool { return len(s.hub.seating(room).Present) == len(clients) })
	}
	for _, s := range sites {
		s.stop()
	}
	pairs := map[[2]string]bool{}
	for _, c := range clients {
		for frame := range c.frames {
			var event struct{ NewPeer string }
			if json.Unmarshal([]byte(frame), &event) != nil || event.NewPeer == "" {
				continue
			}
			if pairs[[2]string{c.id, event.NewPeer}] || pairs[[2]string{event.NewPeer, c.id}] {
				t.Errorf("%s and %s were introduced twice", c.id, event.NewPeer)
			}
			pairs[[2]string{c.id, event.NewPeer}] = true
		}
	}
	return pairs
}

func TestTwentySimultaneousJoinsGive190Introductions(t *testing.T) {
	s := serve(t, Config{})
	if got := len(introductions(t, roster.Room{Name: "room"}, joinTogether(t, 20, "/room", s), s)); got != 190 {
		t.Errorf("%d NewPeer events, want 190", got)
	}
}

func TestPeerLeftReachesItsOwnSealedGroupOnly(t *testing.T) {
	s := serve(t, Config{})
	a, b, waiter := s.dial("/r?next=2"), s.dial("/r?next=2"), s.dial("/r?next=2")
	a.signal(waiter, `"across groups"`)
	a.close()
	b.expect(peerLeft(a))

	partner := s.dial("/r?next=2") // a's seat is not given out again
	waiter.expect(newPeer(partner))
	waiter.signal(partner, "1")
	partner.expect(signalFrom(waiter, "1"))
	s.stop()
	for frame := range b.frames {
		t.Errorf("the sealed group was sent %s", frame)
	}
}

func TestAWaiterWhoLeavesFreesItsSeat(t *testing.T) {
	s := serve(t, Config{})
	a, quitter := s.dial("/r?next=3"), s.dial("/r?next=3")
	quitter.close()
	a.expect(newPeer(quitter), peerLeft(quitter))
	b, c := s.dial("/r?next=3"), s.dial("/r?next=3")
	s.dial("/r?next=3")
	c.close()
	a.expect(newPeer(b), newPeer(c), peerLeft(c))
}

func TestWhatNamesTheSameRoom(t *testing.T) {
	s := serve(t, Config{})
	for _, paths := range [][2]string{
		{"/a", "/a?next=soon"}, {"/b", "/b?next=0"}, {"/c", "/c?next=-2"}, {"/d", "/d?next=99999999999999999999"},
		{"/e%20f", "/%65%20f"}, {"/g%2Fh", "/g%2fh"}, {"/v1", "/v1"}, {"/metrics", "/metrics?other=1"},
	} {
		first := s.dial(paths[0])
		first.expect(newPeer(s.dial(paths[1])))
	}
	for _, path := range []string{"/two/segments", "//v1/ice", "/v1/rooms/../ice"} {
		s.refuses(404, "no_route", path)
	}
	s.refuses(400, "bad_request", "/"+strings.Repeat("x", 257))
	s.refuses(400, "bad_request", "/%ff")
}

func TestNoSignalCrossesRooms(t *testing.T) {
	s := serve(t, Config{})
	target := s.dial("/r")
	for _, path := range []string{"/other", "/R", "/r?next=2", "/r?next=1", "/"} {
		outsider := s.dial(path)
		outsider.signal(target, `"leak"`)
		outsider.write(`{"Signal":{"receiver":"` + uuid.NewString() + `","data":1}}`)
	}
	eventually(t, "all are dropped", func() bool { return s.metric("skipped_total", "unknown_receiver") == 10 })
	target.expect(newPeer(s.dial("/r")))
}

func TestAFrameThatIsNotASignalIsSkipped(t *testing.T) {
	s := serve(t, Config{})
	a, b := s.dial("/r"), s.dial("/r")
	bad := []string{
		"", "not json", "{", "null", "[]", `{"Signal":7}`, `{"Signal":{"receiver":"nobody","data":1}}`,
		`{"Signal":{"receiver":"` + b.id + `"}}`, signalTo(b, ""), signalTo(b, `{"open":`), signalTo(b, "\"\xff\""),
	}
	for _, frame := range bad {
		a.write(frame)
	}
	_ = a.ws.WriteMessage(websocket.BinaryMessage, []byte(signalTo(b, "0")))
	a.write(` { "Signal": {"data": [1, 2], "receiver": "` + b.id + `"} }`)
	a.signal(b, `null,"sender":"forged"`)
	b.expect(signalFrom(a, "[1, 2]"), signalFrom(a, "null"))
	if got := s.metric("skipped_total", "malformed"); got != len(bad)+1 {
		t.Errorf("%d frames counted as malformed, want %d", got, len(bad)+1)
	}
}

func TestSignalsOfEverySizeArriveWholeAndInOrder(t *testing.T) {
	s := serve(t, Config{MaxMessage: 128 << 10})
	a, b := s.dial("/r"), s.dial("/r")
	overhead := len(signalFrom(a, `""`))
	var want []string
	for _, size := range []int{overhead, 125, 126, 127, 4096, 65535, 65536, 100_000} {
		data := `"` + strings.Repeat("x", size-overhead) + `"`
		a.signal(b, data)
		want = append(want, signalFrom(a, data))
	}
	for i := range 2000 {
		a.signal(b, fmt.Sprint(i))
		want = append(want, signalFrom(a, fmt.Sprint(i)))
	}
	a.write(`"KeepAlive"`)
	_ = a.ws.WriteMessage(websocket.CloseMessage, nil)
	b.expect(append(want, peerLeft(a))...)
	a.closedWith(websocket.CloseNormalClosure)
}

func TestClientServerTopology(t *testing.T) {
	s := serve(t, Config{ClientServer: true})
	host, a, b := s.dial("/r"), s.dial("/r"), s.dial("/r")
	host.expect(newPeer(a), newPeer(b))
	b.signal(a, `"sideways"`)
	b.signal(host, "1")
	host.expect(signalFrom(b, "1"))
	b.close()
	host.expect(peerLeft(b))
	host.signal(a, "2")
	host.close()
	a.expect(signalFrom(host, "2"), peerLeft(host))

	successor := s.dial("/r")
	successor.expect(newPeer(s.dial("/r")))
}

func TestChurnLeavesNoRoomOrGoroutineBehind(t *testing.T) {
	s := serve(t, Config{LimitLoopback: true, RequestRate: 1000, MaxPerAddress: 1000})
	before := goleak.IgnoreCurrent()
	var churn sync.WaitGroup
	for worker := range 8 {
		churn.Go(func() {
			for i := range 40 {
				c, refused := s.try(fmt.Sprintf("/r%d?next=%d", i%7, worker%4))
				if refused != nil {
					t.Error(refused)
					return
				}
				if i%2 == 0 {
					_ = c.ws.WriteMessage(websocket.CloseMessage, nil)
				}
				c.close()
			}
		})
	}
	churn.Wait()
	eventually(t, "all is forgotten", func() bool { return s.census() == census{nodes: 1} })
	s.sweep(later())
	if left := len(s.addresses.usage); left != 0 {
		t.Errorf("%d addresses remembered", left)
	}
	goleak.VerifyNone(t, before)
}

func TestARequestThatCannotUpgradeTakesNoSeat(t *testing.T) {
	s := serve(t, Config{})
	waiter := s.dial("/r?next=2")
	if status, _ := s.call("GET", "/r?next=2", ""); status != http.StatusUpgradeRequired {
		t.Errorf("a plain GET got %d", status)
	}
	waiter.expect(newPeer(s.dial("/r?next=2")))
}

func TestHealthAndCORS(t *testing.T) {
	s := serve(t, Config{TokenSecret: "s"})
	for method, path := range map[string]string{"GET": "/health", "OPTIONS": "/v1/rooms"} {
		w := httptest.NewRecorder()
		s.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), method, path, nil))
		if w.Code/100 != 2 || w.Header().Get("Access-Control-Allow-Origin") != "*" {
			t.Errorf("%s %s: %d %v", method, path, w.Code, w.Header())
		}
	}
}
