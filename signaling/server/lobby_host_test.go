package server

import (
	"errors"
	"testing"

	"github.com/dunlin/dunlin/signaling/lobby"
)

// nominate casts a vote, and expects the lobby to have this owner afterwards.
func (s *site) nominate(voter lobby.Ticket, host, owner string) *lobby.Status {
	s.t.Helper()
	got, err := s.as("").NameHost(s.t.Context(), voter, host)
	if err != nil || got.Owner != owner || (got.Status != nil) != (voter.Player == owner) {
		s.t.Fatalf("%s names %s: %+v, %v; want the owner %q", voter.Player, host, got, err, owner)
	}
	return got.Status
}

func TestALobbyPassesToTheHostThatMostOfItsPlayersName(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret})
	founder := s.create("alice", lobby.Settings{FriendsOnly: true, Allow: []string{"bob", "cy", "di"}})
	code := founder.Room.Code
	bob, cy, di := s.join("bob", code, "", nil), s.join("cy", code, "", nil), s.join("di", code, "", nil)
	alice, watcher := s.dial(founder.URL), s.dial(bob.URL)
	watcher.expect(newPeer(s.dial(cy.URL)), newPeer(s.dial(di.URL)))
	for _, voter := range []lobby.Ticket{bob, cy, di} {
		s.nominate(voter, "cy", "alice") // its owner has not agreed to follow the host
	}
	s.nominate(founder.Ticket, "alice", "alice")
	for _, voter := range []lobby.Ticket{bob, cy, di} {
		s.nominate(voter, "alice", "alice")
	}
	alice.close()
	watcher.expect(peerLeft(alice))

	s.nominate(di, "di", "alice")
	s.nominate(di, "di", "alice")
	s.nominate(bob, "bob", "alice")
	s.nominate(cy, "bob", "bob")
	heir, err := s.as("").Reclaim(t.Context(), code, s.nominate(bob, "bob", "bob").OwnerKey)
	if err != nil {
		t.Fatal(err)
	}
	update(t, heir, lobby.Change{Ban: []string{"di"}})
	if err := founder.Ban(t.Context(), "cy"); !errors.Is(err, lobby.ErrNotOwner) {
		t.Errorf("the founder's key: %v", err)
	}
	s.dial(founder.URL) // who is still a friend
	s.nominate(bob, "di", "bob")
	s.nominate(bob, "cy", "cy")
}

func TestOnePlayerCannotTakeALobbyWhileTheOthersSocketsAreDown(t *testing.T) {
	s := serve(t, Config{TokenSecret: tokenSecret})
	alice := s.match("alice", raceOfFour)
	players := []*stay{s.stay(alice.URL)}
	s.nominate(alice, "alice", "alice")
	players = append(players, s.stay(s.match("bob", raceOfFour).URL))
	eve := s.match("eve", raceOfFour)
	s.stay(eve.URL)
	for _, p := range players {
		p.drop()
	}
	s.awaitSockets(1)
	s.nominate(eve, "eve", "alice")
}
