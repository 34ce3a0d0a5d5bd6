package server

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dunlin/dunlin/signaling/lobby"
)

// origin is where a request seems to come from: its peer, and that peer's
// X-Forwarded-For if it is a proxy. No packet goes to either.
type origin struct{ remote, forwarded string }

func (s *site) joinFrom(from origin, code, password string) (int, lobby.Ticket) {
	w := httptest.NewRecorder()
	r := httptest.NewRequestWithContext(s.t.Context(), "POST", "/v1/rooms/"+code+"/join", strings.NewReader(fmt.Sprintf(`{"password":%q}`, password)))
	r.RemoteAddr = from.remote + ":1"
	if from.forwarded != "" {
		r.Header.Set("X-Forwarded-For", from.forwarded)
	}
	s.ServeHTTP(w, r)
	var ticket lobby.Ticket
	_ = json.Unmarshal(w.Body.Bytes(), &ticket) // a refusal leaves it empty
	return w.Code, ticket
}

func TestAGuestsBanFallsOnItsAddressOnlyIfThatIsItsOwn(t *testing.T) {
	for _, c := range []struct {
		name        string
		troll, next origin
		housemate   bool
		want        int
	}{
		{"the same home", origin{"192.0.2.1", ""}, origin{"192.0.2.1", ""}, false, 403},
		{"with a made-up header", origin{"192.0.2.1", ""}, origin{"192.0.2.1", "192.0.2.9"}, false, 403},
		{"the same home, by a local proxy", origin{"127.0.0.1", "192.0.2.1"}, origin{"127.0.0.1", "192.0.2.1"}, false, 403},
		{"another home, by a local proxy", origin{"127.0.0.1", "192.0.2.1"}, origin{"127.0.0.1", "192.0.2.2"}, false, 200},
		{"a local proxy that names nobody", origin{"127.0.0.1", ""}, origin{"127.0.0.1", ""}, false, 200},
		{"a proxy that is not trusted", origin{"10.0.0.1", "192.0.2.1"}, origin{"10.0.0.1", "192.0.2.2"}, false, 200},
		{"a LAN party", origin{"192.0.2.1", ""}, origin{"192.0.2.1", ""}, true, 200},
	} {
		s := serve(t, Config{})
		owner := s.create("", lobby.Settings{})
		code := owner.Room.Code
		if c.housemate {
			_, ticket := s.joinFrom(c.troll, code, "")
			s.dial(ticket.URL)
		}
		_, troll := s.joinFrom(c.troll, code, "")
		update(t, owner, lobby.Change{Ban: []string{troll.Player}})
		s.refuses(403, "banned", troll.URL)
		if got, _ := s.joinFrom(c.next, code, ""); got != c.want {
			t.Errorf("%s: the next guest gets %d, want %d", c.name, got, c.want)
		}
	}
}

func TestACampusGetsIntoALobbyWhileOneOfThemGuessesAtAnother(t *testing.T) {
	s := serve(t, Config{})
	campus := origin{"127.0.0.1", "192.0.2.1"}
	ours, theirs := s.create("", lobby.Settings{Password: "pw"}).Room.Code, s.create("", lobby.Settings{Password: "pw"}).Room.Code
	eventually(t, "guessing is stopped", func() bool {
		status, _ := s.joinFrom(campus, theirs, "guess")
		return status == 429
	})
	for i := range 200 {
		status, ticket := s.joinFrom(campus, ours, "pw")
		if status != 200 {
			t.Fatalf("player %d gets %d", i, status)
		}
		s.mute(ticket.URL, "X-Forwarded-For", campus.forwarded)
	}
}
