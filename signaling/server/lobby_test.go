package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/signaling"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// as returns a client with a token for subject, or a guest's for "".
func (s *site) as(subject string) lobby.Client {
	c := lobby.Client{URL: s.web.URL, HTTP: s.web.Client()}
	if subject != "" {
		c.Token = func(context.Context) (string, error) { return mint(s.t, subject), nil }
	}
	return c
}

func (s *site) create(subject string, settings lobby.Settings) *lobby.Owner {
	s.t.Helper()
	owner, err := s.as(subject).Create(s.t.Context(), settings)
	if err != nil {
		s.t.Fatal(err)
	}
	return owner
}

// join asks for a ticket, and expects the error want.
func (s *site) join(subject, code, password string, want error) lobby.Ticket {
	s.t.Helper()
	ticket, err := s.as(subject).Join(s.t.Context(), code, password)
	if !errors.Is(err, want) {
		s.t.Fatalf("%q joins: got %v, want %v", subject, err, want)
	}
	return ticket
}

func (s *site) names(subject string, filter lobby.Filter) string {
	s.t.Helper()
	page, err := s.as(subject).List(s.t.Context(), filter)
	if err != nil {
		s.t.Fatal(err)
	}
	var names []string
	for _, room := range page.Rooms {
		names = append(names, room.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func update(t *testing.T, owner *lobby.Owner, change lobby.Change) lobby.Status {
	t.Helper()
	status, err := owner.Update(t.Context(), change)
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func TestALobbyIsCreatedFoundAndFilled(t *testing.T) {
	s := serve(t, Config{})
	owner := s.create("", lobby.Settings{Name: "Dunes", MaxPlayers: 2, Metadata: map[string]string{"mode": "race"}})
	code := owner.Room.Code
	host := s.dial(owner.URL)
	first, second := s.join("", strings.ToLower(code[:4]+"-"+code[4:]), "", nil), s.join("", code, "", nil)
	host.expect(newPeer(s.dial(first.URL)))
	s.refuses(409, "room_full", second.URL)
	s.join("", code, "", lobby.ErrFull)

	got, err := s.as("").Get(t.Context(), code)
	want := lobby.Room{Code: code, Name: "Dunes", Players: 2, MaxPlayers: 2, Metadata: map[string]string{"mode": "race"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v %s", err, diff)
	}
	for _, typed := range []string{"", "..", "a/b", "ZZZZZZZZ"} {
		s.join("", typed, "", lobby.ErrNotFound)
	}
}

func TestListingsAreFilteredAndPaged(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret, AllowGuests: true})
	race := map[string]string{"mode": "race"}
	s.create("", lobby.Settings{Name: "Alpha", Metadata: race})
	s.create("", lobby.Settings{Name: "Beta", Password: "p"})
	s.create("", lobby.Settings{Name: "Hidden", Unlisted: true, Metadata: race})
	s.create("", lobby.Settings{Name: "Pals", FriendsOnly: true, Allow: []string{"bob"}})
	s.dial(s.create("", lobby.Settings{Name: "Full", MaxPlayers: 1, Metadata: race}).URL)
	update(t, s.create("", lobby.Settings{Name: "Locked"}), lobby.Change{Locked: new(true)})
	s.dial("/plain-rooms-are-never-listed")

	for want, got := range map[string]string{
		"Alpha Beta Full Locked":      s.names("", lobby.Filter{}),
		"Alpha Beta Full Locked Pals": s.names("bob", lobby.Filter{}),
		"Alpha Beta":                  s.names("eve", lobby.Filter{Open: true}),
		"Alpha Full":                  s.names("", lobby.Filter{Metadata: race}),
		"Alpha":                       s.names("", lobby.Filter{Name: "aLP"}),
	} {
		if got != want {
			t.Errorf("listed %q, want %q", got, want)
		}
	}

	var sizes []int
	seen := map[string]bool{}
	for filter := (lobby.Filter{Limit: 2}); len(sizes) == 0 || filter.After != ""; {
		page, err := s.as("bob").List(t.Context(), filter)
		if err != nil {
			t.Fatal(err)
		}
		for _, room := range page.Rooms {
			seen[room.Code] = true
		}
		sizes, filter.After = append(sizes, len(page.Rooms)), page.Next
	}
	if !slices.Equal(sizes, []int{2, 2, 1}) || len(seen) != 5 {
		t.Errorf("pages of %v held %d lobbies", sizes, len(seen))
	}
}

func TestOnlyItsOwnTicketOpensALobby(t *testing.T) {
	s := serve(t, Config{})
	owner, other := s.create("", lobby.Settings{Password: "open sesame"}), s.create("", lobby.Settings{})
	code := owner.Room.Code
	s.join("", code, "", lobby.ErrWrongPassword)
	s.join("", code, "open barley", lobby.ErrWrongPassword)

	door := "/v1/rooms/" + code + "/socket?ticket="
	_, othersTicket, _ := strings.Cut(other.URL, "ticket=")
	expired := seal(s.sealer(), "ticket", code, ticket{Player: "p", MaxPlayers: 9}, time.Now())
	for _, bad := range []string{"", "AAAA", othersTicket, owner.Key(), expired} {
		s.refuses(401, "bad_ticket", door+bad)
	}
	_, ownTicket, _ := strings.Cut(owner.URL, "ticket=")
	for _, bad := range []string{"", ownTicket, other.Key()} {
		if _, err := s.as("").Reclaim(t.Context(), code, bad); err == nil {
			t.Errorf("%q passed as the owner's key", bad)
		}
	}

	host := s.dial(owner.URL)
	s.dial("/" + code) // a plain room of the same name is another room
	host.expect(newPeer(s.dial(s.join("", code, "open sesame", nil).URL)))
}

func TestFriendsOnly(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret, AllowGuests: true})
	owner := s.create("alice", lobby.Settings{FriendsOnly: true, Allow: []string{"bob"}})
	code := owner.Room.Code
	s.join("", code, "", lobby.ErrNotInvited)
	s.join("eve", code, "", lobby.ErrNotInvited)
	ticket := s.join("bob", code, "", nil)
	bob := s.dial(ticket.URL)

	update(t, owner, lobby.Change{Disallow: []string{"bob"}})
	bob.closedWith(4403)
	s.refuses(403, "not_invited", ticket.URL)
	s.join("eve", code, "", lobby.ErrNotInvited) // an empty list is not an open door
	update(t, owner, lobby.Change{Allow: []string{"eve"}})
	s.join("eve", code, "", nil)
}

func TestALockStopsNewcomersButNotThoseWhoReturn(t *testing.T) {
	s := serve(t, Config{})
	owner := s.create("", lobby.Settings{})
	ticket := s.join("", owner.Room.Code, "", nil)
	if err := owner.Lock(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	s.join("", owner.Room.Code, "", lobby.ErrLocked)
	s.dial(ticket.URL)
	update(t, owner, lobby.Change{Locked: new(false)})
	s.join("", owner.Room.Code, "", nil)
}

func TestANamedPlayerIsNoNewcomerToALockedLobby(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret, Secret: "s"})
	owner := s.create("alice", lobby.Settings{})
	code := owner.Room.Code
	bob, cy := s.dial(s.join("bob", code, "", nil).URL), s.join("cy", code, "", nil)
	update(t, owner, lobby.Change{Locked: new(true)})
	s.dial(cy.URL)
	s.join("cy", code, "", nil)
	bob.close()

	s = s.restart()
	if _, err := s.as("").Reclaim(t.Context(), code, owner.Key()); err != nil {
		t.Fatal(err)
	}
	s.join("bob", code, "", nil)
	s.join("eve", code, "", lobby.ErrLocked)
}

func TestACodeIsFoundHoweverItWasPasted(t *testing.T) {
	s := serve(t, Config{})
	code := s.create("", lobby.Settings{}).Room.Code
	wide := strings.Map(func(r rune) rune { return r + '０' - '0' }, code)
	for _, pasted := range []string{code + "\r\n", "\ufeff\t" + code, code[:4] + "\u2013\u200b" + code[4:], `"` + code + `".`, "\u202a" + code + "\u00a0", wide} {
		s.join("", pasted, "", nil)
	}
}

func TestABan(t *testing.T) {
	s := serve(t, Config{LimitLoopback: true, TokenSecret: tokenSecret, AllowGuests: true})
	owner := s.create("alice", lobby.Settings{})
	code := owner.Room.Code
	host := s.dial(owner.URL)
	housemate := s.join("", code, "", nil)
	for _, subject := range []string{"troll", ""} {
		ticket := s.join(subject, code, "", nil)
		troll := s.dial(ticket.URL)
		member := update(t, owner, lobby.Change{}).Members[1]
		if member != (lobby.Member{Peer: troll.id, Player: ticket.Player}) {
			t.Fatalf("the owner sees %v", member)
		}
		if err := owner.Ban(t.Context(), member.Player); err != nil {
			t.Fatal(err)
		}
		troll.closedWith(4403)
		host.expect(newPeer(troll), peerLeft(troll))
		s.refuses(403, "banned", ticket.URL)
		s.join(subject, code, "", lobby.ErrBanned)
	}
	s.dial(housemate.URL)
	update(t, owner, lobby.Change{Unban: []string{"troll"}})
	s.join("troll", code, "", nil)
}

func TestAProtectedLobbyFailsClosedAcrossARestart(t *testing.T) {
	config := Config{TokenSecret: tokenSecret, SecretFile: filepath.Join(t.TempDir(), "new", "secret")}
	s := serve(t, config)
	owner := s.create("alice", lobby.Settings{Name: "Den", Password: "pw"})
	code, staleKey := owner.Room.Code, owner.Key()
	member, troll := s.join("bob", code, "pw", nil), s.join("troll", code, "pw", nil)
	update(t, owner, lobby.Change{Ban: []string{"troll"}})
	s.stop()

	s = serve(t, config)
	s.refuses(401, "bad_ticket", "/v1/rooms/"+code+"/socket?token="+mint(t, "eve"))
	s.join("eve", code, "", lobby.ErrNotFound)
	bob := s.dial(member.URL)
	bob.expect(newPeer(s.dial(owner.URL)))

	early := s.dial(troll.URL) // with no session back, only the owner's key remembers the ban
	for _, key := range []string{staleKey, owner.Key(), staleKey} {
		if _, err := s.as("").Reclaim(t.Context(), code, key); err != nil {
			t.Fatal(err)
		}
	}
	early.closedWith(4403)
	s.refuses(403, "banned", troll.URL)
	s.join("eve", code, "", lobby.ErrWrongPassword)
	s.join("eve", code, "pw", nil)

	serve(t, Config{}).refuses(401, "bad_ticket", member.URL)
}

func TestAnEmptyLobbyIsForgottenUntilItsOwnerDials(t *testing.T) {
	s := serve(t, Config{MaxLobbies: 2})
	owner := s.create("", lobby.Settings{Name: "Empty"})
	s.dial(s.create("", lobby.Settings{Name: "Busy"}).URL)
	for _, path := range []string{"/v1/rooms", "/v1/match"} {
		if _, body := s.call("POST", path, `{"max_players":2}`); !strings.Contains(body, errTooManyRooms.Code) {
			t.Errorf("a third lobby of two: %s", body)
		}
	}
	for _, step := range []struct {
		at   time.Time
		want string
	}{{time.Now(), "Busy Empty"}, {later(), "Busy"}} {
		if s.sweep(step.at); s.names("", lobby.Filter{}) != step.want {
			t.Errorf("listed %q, want %q", s.names("", lobby.Filter{}), step.want)
		}
	}
	conn, err := owner.Dialer(signaling.WebSocket{}).Dial(t.Context(), owner.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got := s.names("", lobby.Filter{}); got != "Busy Empty" {
		t.Errorf("listed %q", got)
	}
}

func TestTheFullestLobbyCanStillBeChanged(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret})
	var names []string
	for i := range 2 * maxListed {
		names = append(names, fmt.Sprintf("%0*d", maxSubject, i))
	}
	metadata := map[string]string{"k": strings.Repeat("v", maxMetadataBytes-1)}
	owner := s.create("alice", lobby.Settings{FriendsOnly: true, Allow: names[:maxListed], Metadata: metadata})
	update(t, owner, lobby.Change{Ban: names[maxListed:]})
	if got := update(t, owner, lobby.Change{Metadata: map[string]string{"k": "", "n": "1"}}).Room.Metadata; len(got) != 1 || got["n"] != "1" {
		t.Errorf("metadata is %v", got)
	}
}

func TestGuessingPasswordsIsSlow(t *testing.T) {
	s := serve(t, Config{RequestRate: 3, LimitLoopback: true})
	code := s.create("", lobby.Settings{Password: "pw"}).Room.Code
	for guesses := 0; ; guesses++ {
		if _, err := s.as("").Join(t.Context(), code, "guess"); errors.Is(err, errGuessing) {
			break
		} else if guesses > 10 {
			t.Fatalf("guess %d got %v", guesses, err)
		}
	}
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	s := serve(t, Config{})
	for _, c := range []struct{ method, query, body, want string }{
		{"POST", "", `{"pasword":"x"}`, "pasword"},
		{"POST", "", `{"name":7}`, "name cannot be a JSON number"},
		{"POST", "", `{"name":`, "cannot be read"},
		{"POST", "", `{}{"password":"x"}`, "more than one"},
		{"POST", "", `{"max_players":-1}`, "max_players"},
		{"POST", "", `{"friends_only":true}`, "access tokens"},
		{"POST", "", `{"allow":["bob"]}`, "friends_only"},
		{"POST", "", `{"name":"` + strings.Repeat("x", 129) + `"}`, "the limit is 128"},
		{"POST", "", `{"metadata":{"k":"` + strings.Repeat("x", 2048) + `"}}`, "2049 bytes"},
		{"POST", "", strings.Repeat(" ", maxBody+1), "128 KiB"},
		{"GET", "?limit=0", "", "limit"},
		{"GET", "?open=maybe", "", "open"},
		{"GET", "?mode=race", "", "meta.KEY"},
	} {
		if status, body := s.call(c.method, "/v1/rooms"+c.query, c.body); status/100 != 4 || !strings.Contains(body, c.want) {
			t.Errorf("%s %s %.40s: %d %s, want %q", c.method, c.query, c.body, status, body, c.want)
		}
	}
	if left := s.census().lobbies; left != 0 {
		t.Errorf("%d lobbies were made", left)
	}
}
