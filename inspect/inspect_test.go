package inspect

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/dunlin/dunlin/internal/front/cborjson"
	"github.com/dunlin/dunlin/peer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// source is a peer that sends 1,000 bytes a second, and whose entity 7 changes hands every second.
type source struct {
	start time.Time
	trace func(peer.PacketTrace)
	mu    sync.Mutex
	looks int
}

func (s *source) Trace(f func(peer.PacketTrace)) { s.trace = f }

func (s *source) Stats() peer.Stats {
	return peer.Stats{
		BytesSent:   uint64(time.Since(s.start).Milliseconds()),
		StreamsSent: 3 * uint64(time.Since(s.start).Milliseconds()), StreamsDeferred: uint64(time.Since(s.start).Milliseconds()), Confirming: 2,
		Links: []peer.LinkStats{{Domain: 2, ClockOffset: -1500 * time.Microsecond}},
	}
}

func (s *source) Inspect() peer.Inspection {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.looks++
	seconds := time.Since(s.start) / time.Second
	id, _ := cborjson.FromJSON([]byte(`9007199254740993`))
	text, _ := cborjson.FromJSON([]byte(`"` + strings.Repeat("é", 100_000) + `"`))
	return peer.Inspection{Tick: peer.Tick(seconds * 60), Entities: []peer.EntityState{{
		Entity: 7, Info: peer.Info{Holder: peer.Domain(1 + seconds%2)}, Position: &peer.Vec{X: math.NaN()},
		Components: map[string]peer.Raw{"id": id, "text": text},
	}}}
}

func watch(t *testing.T) (*Inspector, *source) {
	s := &source{start: time.Now()}
	i := New(s)
	t.Cleanup(i.Close)
	return i, s
}

func ask(i *Inspector, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	i.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func get[T any](t *testing.T, i *Inspector, target string) (v T) {
	t.Helper()
	if err := json.Unmarshal(ask(i, http.MethodGet, target).Body.Bytes(), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestHistoryIsKeptWithNobodyWatchingAndIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, s := watch(t)
		time.Sleep(300 * time.Second)
		synctest.Wait()
		for range 100 {
			get[state](t, i, "/any/path?state")
		}
		got := get[state](t, i, "/?state")
		if len(got.History) != maxHistory || len(got.Handoffs) != maxHandoffs || s.looks != 301 {
			t.Fatalf("%d moments and %d handoffs from %d looks", len(got.History), len(got.Handoffs), s.looks)
		}
		if diff := cmp.Diff(moment{Sent: 1000, Offsets: map[peer.Domain]float64{2: -1.5}}, got.History[0]); diff != "" {
			t.Error(diff)
		}
		if diff := cmp.Diff(handoff{Tick: 18000, Entity: 7, From: 2, To: 1}, got.Handoffs[maxHandoffs-1]); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAnEntityKeepsItsOwnHandoffsInABusyRoom(t *testing.T) {
	var r record
	for tick := range peer.Tick(2 * maxHandoffs) {
		r.add(time.Time{}, peer.Inspection{Tick: tick, Entities: []peer.EntityState{
			{Entity: 1, Info: peer.Info{Holder: peer.Domain(min(tick, 1))}}, {Entity: 2, Info: peer.Info{Holder: peer.Domain(tick % 2)}},
		}}, peer.Stats{})
	}
	quiet, _ := detailOf(r, 1)
	busy, _ := detailOf(r, 2)
	if diff := cmp.Diff([]handoff{{Tick: 1, Entity: 1, To: 1}}, quiet.Handoffs); diff != "" || len(busy.Handoffs) != maxOwn {
		t.Errorf("the busy entity has %d, and the quiet one %s", len(busy.Handoffs), diff)
	}
}

func TestAPausedPageIsShownEntitiesAsTheyWere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, _ := watch(t)
		time.Sleep(2100 * time.Millisecond)
		paused := get[state](t, i, "/?state")
		if paused.HeldBack != 0.25 || paused.Confirming != 2 {
			t.Errorf("%v of streams are held back and %d confirmations pending", paused.HeldBack, paused.Confirming)
		}
		time.Sleep(time.Second)
		target := fmt.Sprint("/?entity=7&tick=", paused.Tick)
		if then, now := get[entityDetail](t, i, target), get[entityDetail](t, i, "/?entity=7"); then.Holder != 1 || now.Holder != 2 {
			t.Errorf("it was held by %d, and is by %d", then.Holder, now.Holder)
		}
		for range maxServed {
			get[state](t, i, "/?state")
		}
		if code := ask(i, http.MethodGet, target).Code; code != http.StatusGone {
			t.Errorf("a forgotten tick gets %d", code)
		}
	})
}

func TestPacketsAreSummedByTickAndKind(t *testing.T) {
	i, s := watch(t)
	for tick := range peer.Tick(200) {
		for _, sent := range []bool{true, true, false} {
			s.trace(peer.PacketTrace{Tick: tick, Sent: sent, Size: 50, Messages: []peer.MessageTrace{{Kind: "stream", Size: 30}, {Kind: "ping", Size: 9}}})
		}
	}
	got := get[state](t, i, "/?state").Ticks
	want := tickTraffic{80, flow{2, 100, []cargo{{"stream", 2, 60}, {"ping", 2, 18}}}, flow{1, 50, []cargo{{"stream", 1, 30}, {"ping", 1, 9}}}}
	if diff := cmp.Diff(want, got[0]); diff != "" || len(got) != maxTicks {
		t.Errorf("%d ticks: %s", len(got), diff)
	}
	if i.Close(); s.trace != nil {
		t.Error("Close left the trace on")
	}
}

func TestComponentsAreExactOrCutShort(t *testing.T) {
	i, _ := watch(t)
	got := get[struct{ Components []component }](t, i, "/?entity=7").Components
	if got[0].Value != "9007199254740993" || got[1].Bytes < 200_000 || len(got[1].Value) > maxShown+3 || !strings.HasSuffix(got[1].Value, "é…") {
		t.Errorf("%.100v", got)
	}
	for target, want := range map[string]int{"/?entity=8": 204, "/?entity=x": 400} {
		if code := ask(i, http.MethodGet, target).Code; code != want {
			t.Errorf("%s gave %d", target, code)
		}
	}
	if code := ask(i, http.MethodPost, "/").Code; code != http.StatusMethodNotAllowed {
		t.Errorf("POST gave %d", code)
	}
}

func TestThePageLoadsNothingAndWritesNoHTML(t *testing.T) {
	i, _ := watch(t)
	w := ask(i, http.MethodGet, "/")
	if found := regexp.MustCompile(`https?://|src=|innerHTML|insertAdjacentHTML`).FindString(w.Body.String()); found != "" {
		t.Errorf("the page has %q", found)
	}
	if policy := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestItListensOnLoopbackAndAnswersOnlyToItsOwnName(t *testing.T) {
	i, _ := watch(t)
	listener, err := Listen(":0")
	if err != nil || !strings.HasPrefix(listener.Addr().String(), "127.0.0.1:") {
		t.Fatal(listener, err)
	}
	served := make(chan error)
	go func() { served <- i.Serve(listener) }()
	for host, want := range map[string]int{"127.0.0.1:1": 200, "localhost": 200, "[::1]:1": 200, "game.example": 403} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String(), nil)
		request.Host, request.Close = host, true
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = answer.Body.Close(); answer.StatusCode != want {
			t.Errorf("Host %s gave %d", host, answer.StatusCode)
		}
	}
	i.Close()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
