package server

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dunlin/dunlin/signaling/lobby"
)

var raceOfFour = lobby.Wish{Metadata: map[string]string{"mode": "race"}, MaxPlayers: 4}

func (s *site) match(subject string, wish lobby.Wish) lobby.Ticket {
	s.t.Helper()
	ticket, err := s.as(subject).Match(s.t.Context(), wish)
	if err != nil {
		s.t.Error(err)
	}
	return ticket
}

func TestTwelveWhoAskAtOnceOnAnyNodesFillThreeLobbies(t *testing.T) {
	t.Parallel()
	nodes, _ := threeNodes(t, Config{})
	tickets := make([]lobby.Ticket, 12)
	var all sync.WaitGroup
	for i := range tickets {
		all.Go(func() { tickets[i] = nodes[i%3].match("", raceOfFour) })
	}
	all.Wait()
	lobbies := map[string][]*client{}
	for i, ticket := range tickets {
		lobbies[ticket.Room.Code] = enter(nodes[(i+1)%3], ticket.URL, lobbies[ticket.Room.Code])
	}
	for code, players := range lobbies {
		if len(players) != 4 {
			t.Errorf("%s, one of %d lobbies, has %d players", code, len(lobbies), len(players))
		}
	}
}

func TestQuickMatchPicksTheFullestLobbyThatAStrangerMayEnter(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret, AllowGuests: true})
	fill := func(players int, settings lobby.Settings) *lobby.Owner {
		owner := s.create("alice", settings)
		s.dial(owner.URL)
		for _, subject := range []string{"bob", "cy", "di"}[:players-1] {
			s.dial(s.join(subject, owner.Room.Code, settings.Password, nil).URL)
		}
		return owner
	}
	race := raceOfFour.Metadata
	fill(1, lobby.Settings{MaxPlayers: 4, Metadata: race})
	best := fill(2, lobby.Settings{MaxPlayers: 4, Metadata: map[string]string{"mode": "race", "map": "dunes"}})
	fill(4, lobby.Settings{MaxPlayers: 4, Metadata: race})
	fill(3, lobby.Settings{MaxPlayers: 5, Metadata: race})
	fill(3, lobby.Settings{MaxPlayers: 4})
	fill(3, lobby.Settings{MaxPlayers: 4, Metadata: race, Password: "p"})
	fill(3, lobby.Settings{MaxPlayers: 4, Metadata: race, Unlisted: true})
	fill(3, lobby.Settings{MaxPlayers: 4, Metadata: race, FriendsOnly: true, Allow: []string{"bob", "cy", "eve"}})
	update(t, fill(3, lobby.Settings{MaxPlayers: 4, Metadata: race}), lobby.Change{Locked: new(true)})
	update(t, fill(3, lobby.Settings{MaxPlayers: 4, Metadata: race}), lobby.Change{Ban: []string{"eve"}})

	for range 3 { // asking again takes no second seat
		if got := s.match("eve", raceOfFour); got.Room.Code != best.Room.Code || got.Player != "eve" {
			t.Fatalf("matched to %+v", got.Room)
		}
	}
}

func TestAMatchedSeatIsKeptUntilItsTimeIsUp(t *testing.T) {
	s := serve(t, Config{})
	duel := lobby.Wish{MaxPlayers: 2}
	first, late := s.match("", duel), s.match("", duel)
	s.dial(first.URL)
	s.join("", first.Room.Code, "", lobby.ErrFull)
	s.sweep(time.Now().Add(matchHold))
	next := s.match("", duel)
	if next.Room.Code != first.Room.Code {
		t.Fatal("the seat was not offered again")
	}
	s.refuses(409, "room_full", late.URL)
	s.dial(next.URL)
}

func TestALobbyThatAllHaveLeftIsNotOffered(t *testing.T) {
	s := serve(t, Config{})
	owner := s.create("", lobby.Settings{Name: "Over"})
	last := s.dial(owner.URL)
	last.close()
	eventually(t, "it is not listed as open", func() bool { return s.names("", lobby.Filter{Open: true}) == "" })
	if s.match("", lobby.Wish{}).Room.Code == owner.Room.Code {
		t.Error("a player was matched to it")
	}
	s.dial(s.join("", owner.Room.Code, "", nil).URL) // its code still works
}

func TestABadWishIsRefused(t *testing.T) {
	s := serve(t, Config{})
	for _, wish := range []lobby.Wish{{MaxPlayers: -1}, {MaxPlayers: 1 << 20}, {Metadata: map[string]string{"k": strings.Repeat("v", 4096)}}} {
		_, err := s.as("").Match(t.Context(), wish)
		if refused, ok := errors.AsType[*lobby.Error](err); !ok || refused.Status != 400 {
			t.Errorf("%.40v: %v", wish, err)
		}
	}
}
