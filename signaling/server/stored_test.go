package server

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/signaling/lobby"
)

// testdata/v1 is what the first release's signal made, with a --ticket-ttl of a
// century: its secret file, a lobby's first owner key, the key after a ban and a
// lock, and two tickets. Never make these files again.
func TestTheFirstReleasesSecretKeysAndTicketsStillOpen(t *testing.T) {
	var stored struct {
		Code     string
		FirstKey string `json:"first_key"`
		LastKey  string `json:"last_key"`
		Tickets  map[string]string
	}
	content, err := os.ReadFile("testdata/v1/lobby.json")
	if err != nil || json.Unmarshal(content, &stored) != nil {
		t.Fatal(err, string(content))
	}
	for _, keys := range [][]string{{stored.FirstKey, stored.LastKey}, {stored.LastKey, stored.FirstKey}} {
		s := serve(t, Config{SecretFile: "testdata/v1/signal.secret", TokenSecret: tokenSecret})
		var owner *lobby.Owner
		for _, key := range keys {
			owner, err = s.as("").Reclaim(t.Context(), stored.Code, key)
			if err != nil {
				t.Fatal(err)
			}
		}
		got := update(t, owner, lobby.Change{})
		want := lobby.Status{
			Ticket: lobby.Ticket{Player: "alice", URL: got.URL, Room: lobby.Room{
				Code: stored.Code, Name: "Dünen", Metadata: map[string]string{"mode": "race"}, MaxPlayers: 4,
				Unlisted: true, HasPassword: true, FriendsOnly: true, Locked: true,
			}},
			OwnerKey: got.OwnerKey, Members: []lobby.Member{}, Allowed: []string{"bob", "troll"}, Banned: []string{"troll"},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		s.dial(stored.Tickets["bob"])
		s.refuses(403, "banned", stored.Tickets["troll"])
		update(t, owner, lobby.Change{Locked: new(false)})
		s.join("bob", stored.Code, "barley", lobby.ErrWrongPassword)
		s.join("bob", stored.Code, "sesame", nil)
	}
}
