package server

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/signaling/lobby"
)

// FuzzRequest sends any HTTP request to a server that has one lobby. The words CODE, TOKEN,
// TICKET and OWNER stand for the real things, which a fuzzer could never guess.
func FuzzRequest(f *testing.F) {
	for _, seed := range [][2]string{
		{"GET /v1/rooms?name=a&meta.map=marsh&open=true&limit=1&after=0&token=TOKEN"},
		{"GET /v1/rooms/CODE?token=TOKEN"},
		{"GET /v1/rooms/CODE/socket?ticket=TICKET"},
		{"GET /v1/ice"},
		{"GET /v1/ready"},
		{"GET /meadow?next=2&token=a.b.c"},
		{"POST /v1/rooms", `{"name":"é","metadata":{"a":"b"},"max_players":2,"password":"p","friends_only":true,"allow":["ada"]}`},
		{"POST /v1/match", `{"metadata":{"a":"b"},"max_players":2}`},
		{"POST /v1/rooms/CODE/host", `{"ticket":"junk","host":"ada"}`},
		{"GET /meadow?next=2&session=s&pass=oQJ0"},
		{"POST /v1/rooms/CODE/join", `{"password":"guess"}`},
		{"PATCH /v1/rooms/CODE", `{"owner_key":"OWNER","name":"b","metadata":{"map":""},"locked":true,"ban":["guest:1.2"],"unban":["x"]}`},
	} {
		f.Add(seed[0]+" HTTP/1.1\r\nHost: a\r\n\r\n", seed[1])
		f.Add(seed[0]+" HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer TOKEN\r\nOrigin: https://a.example.com\r\nX-Forwarded-For: [::1]:5, 192.0.2.7\r\n\r\n", seed[1])
	}
	token, err := Token{Subject: "ada", Expires: time.Now().Add(24 * time.Hour)}.Sign("secret")
	if err != nil {
		f.Fatal(err)
	}
	shared := newSealer("slow to stretch")
	f.Fuzz(func(t *testing.T, head, body string) {
		s := &site{t: t, Server: New(Config{
			TokenSecret: "secret", AllowGuests: true, Origins: []string{"https://*.example.com"},
			TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}, ICEURLs: []string{"turn:127.0.0.1"}, TURNSecret: "turn",
		})}
		defer s.Close()
		s.sealer = func() *sealer { return shared }
		var made lobby.Status
		if _, answer := s.call("POST", "/v1/rooms", fmt.Sprintf(`{"password":%q}`, token)); json.Unmarshal([]byte(answer), &made) != nil {
			t.Fatal(answer)
		}
		_, ticket, _ := strings.Cut(made.URL, "ticket=")
		fill := strings.NewReplacer("CODE", made.Room.Code, "TOKEN", token, "TICKET", ticket, "OWNER", made.OwnerKey).Replace
		sent, err := http.ReadRequest(bufio.NewReader(strings.NewReader(fill(head))))
		if err != nil {
			return
		}
		r := httptest.NewRequestWithContext(t.Context(), "GET", "/", strings.NewReader(fill(body)))
		r.Method, r.URL, r.Header, r.RemoteAddr = sent.Method, sent.URL, sent.Header, "127.0.0.1:1"
		w := httptest.NewRecorder()
		s.ServeHTTP(w, r)

		answer := w.Body.String()
		switch upgrade := isHandshake(r); { // A recorder cannot be upgraded.
		case w.Code >= 500 && !upgrade:
			t.Errorf("it failed with %d: %s", w.Code, answer)
		case w.Code >= 300 && !upgrade && !json.Valid(w.Body.Bytes()):
			t.Errorf("refusal %d is not JSON: %q", w.Code, answer)
		case strings.Contains(answer, "/"+made.Room.Code+"/socket?ticket=") && !strings.Contains(body, "TOKEN") && !strings.Contains(body, "OWNER") && !strings.Contains(body, "TICKET"):
			t.Errorf("it gave a ticket with no password: %s", answer)
		}
		if c := s.census(); c.members != 0 {
			t.Errorf("a request with no socket left %+v behind", c)
		}
	})
}

func FuzzNodeMessage(f *testing.F) {
	f.Add(note{Summary: &summary{Lobbies: []*lobbyState{nil, {Code: "A"}}}}.encode())
	f.Add(note{Answer: &answer{}}.encode())
	f.Add([]byte("S" + strings.Repeat("x", 40)))
	f.Fuzz(func(t *testing.T, message []byte) {
		s := New(Config{})
		defer s.Close()
		s.hub.others["other"] = &neighbour{link: discard{}}
		s.hub.Receive("other", message)
		s.hub.Lost("other")
		s.sweep(time.UnixMicro(math.MaxInt64))
		if c := s.census(); c.members != 0 || c.rooms != 0 {
			t.Fatalf("a lost node left %+v behind", c)
		}
	})
}

type discard struct{}

func (discard) Send([]byte) bool { return true }
