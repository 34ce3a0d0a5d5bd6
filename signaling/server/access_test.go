package server

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/lobby"
)

const tokenSecret = "a token secret"

func mint(t *testing.T, subject string) string {
	t.Helper()
	token, err := Token{Subject: subject, Expires: later()}.Sign(tokenSecret)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestTokens(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret})
	must := func(token string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return "/r?token=" + token
	}
	s.refuses(401, "token_required", "/r")
	s.refuses(401, "bad_token", "/r?token=junk")
	s.refuses(401, "bad_token", must(Token{Expires: later()}.Sign("another secret")))
	s.refuses(401, "token_expired", must(Token{Expires: time.Now().Add(-time.Minute)}.Sign(tokenSecret)))
	s.refuses(403, "wrong_room", must(Token{Room: "other", Expires: later()}.Sign(tokenSecret)))
	s.refuses(401, "bad_token", must(jwt.New(jwt.SigningMethodHS256).SignedString([]byte(tokenSecret))))
	unsigned := jwt.NewWithClaims(jwt.SigningMethodNone, jwt.MapClaims{"exp": later().Unix()})
	s.refuses(401, "bad_token", must(unsigned.SignedString(jwt.UnsafeAllowNoneSignatureType)))
	for _, path := range []string{"/v1/ice", "/v1/rooms"} {
		s.refuses(401, "token_required", path)
	}

	first := s.dial(must(Token{Room: "r", Expires: later()}.Sign(tokenSecret)))
	first.expect(newPeer(s.dial("/r", "Authorization", "Bearer "+mint(t, ""))))
}

func TestATokenForAnotherServiceIsRefused(t *testing.T) {
	for _, c := range []struct {
		audience string
		aud      any
		ok       bool
	}{
		{"", nil, true}, {"", "dunlin", true}, {"", "billing", false}, {"", []string{"billing", "dunlin"}, true},
		{"game", nil, false}, {"game", "dunlin", false}, {"game", "game", true},
	} {
		token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"exp": later().Unix(), "aud": c.aud}).SignedString([]byte(tokenSecret))
		if _, refused := serve(t, Config{TokenSecret: tokenSecret, TokenAudience: c.audience}).try("/r?token=" + token); (refused == nil) != c.ok {
			t.Errorf("%+v: %v", c, refused)
		}
	}
}

func TestGuestsNeedNoTokenButMayNotBringABadOne(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret, AllowGuests: true})
	s.dial("/r")
	s.refuses(401, "bad_token", "/r?token=junk")
}

func TestASubjectHasOneSeatInARoom(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret, MaxRoomSize: 2})
	alice := "?token=" + mint(t, "alice")
	bob, stale, elsewhere := s.dial("/r?token="+mint(t, "bob")), s.dial("/r"+alice), s.dial("/other"+alice)
	fresh := s.dial("/r" + alice) // though the room is full
	stale.closedWith(4409)
	bob.expect(newPeer(stale), newPeer(fresh), peerLeft(stale))
	elsewhere.expect(newPeer(s.dial("/other?token=" + mint(t, "bob"))))
}

func TestOrigins(t *testing.T) {
	s := serve(t, Config{Origins: []string{"https://game.example/", "https://*.cdn.example"}})
	s.dial("/r")
	for _, origin := range []string{"https://game.example", "https://GAME.example", "https://a.b.cdn.example"} {
		s.dial("/r", "Origin", origin)
	}
	for _, origin := range []string{"http://game.example", "https://game.example:8", "https://game.example.net", "https://xcdn.example", "null"} {
		s.refuses(403, "origin_not_allowed", "/r", "Origin", origin)
	}
}

func TestASocketThatAsksGetsCredentialsAndThenFreshOnes(t *testing.T) {
	t.Parallel()
	s := serve(t, Config{ICEURLs: []string{"turn:127.0.0.1:1", "stun:127.0.0.1:1"}, TURNSecret: "s", TURNTTL: time.Second})
	expiry := func(frame string) int {
		var f struct{ ICEServers []signaling.ICEServer }
		if json.Unmarshal([]byte(frame), &f) != nil || len(f.ICEServers) != 2 || f.ICEServers[0].Credential != "" {
			t.Fatalf("no STUN and TURN server in %s", frame)
		}
		stamp, _, _ := strings.Cut(f.ICEServers[1].Username, ":")
		at, _ := strconv.Atoi(stamp)
		return at
	}
	plain, c := s.dial("/plain"), s.dial("/r?ice=1")
	eventually(t, "they are renewed", func() bool { return expiry(c.next()) > expiry(c.greeting) })
	if _, body := s.call("GET", "/v1/ice", ""); expiry(body) > int(time.Now().Unix())+1 {
		t.Errorf("a credential outlives its TTL: %s", body)
	}
	plain.expect(newPeer(s.dial("/plain")))
}

func TestSecretsStayOutOfLogs(t *testing.T) {
	var log bytes.Buffer
	s := serve(t, Config{
		TokenSecret: tokenSecret, Secret: "the sealing secret",
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	token := mint(t, "alice")
	s.dial("/line%0Abreak?token=" + token)
	s.refuses(401, "bad_token", "/r?token="+token+"x")
	owner := s.create("alice", lobby.Settings{Unlisted: true, Password: "hunter2"})
	_, _ = s.as("bob").Join(t.Context(), owner.Room.Code, "hunter3")
	s.dial(owner.URL)
	s.stop()

	_, ticket, _ := strings.Cut(owner.URL, "ticket=")
	for _, secret := range []string{token, tokenSecret, "the sealing secret", "hunter", ticket, owner.Key(), owner.Room.Code, "line\nbreak"} {
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log holds %q", secret)
		}
	}
	if opened := strings.Count(log.String(), "socket opened"); opened != 2 {
		t.Errorf("the log tells of %d sockets, want 2:\n%s", opened, &log)
	}
}
