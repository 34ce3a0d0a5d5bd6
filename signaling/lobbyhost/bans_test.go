package lobbyhost

import (
	"reflect"
	"testing"
)

func TestABanOrAPardonOnEitherSideIsCarriedToTheOther(t *testing.T) {
	var b bans
	troll := []string{"troll"}
	for i, c := range []struct {
		inGame, inLobby []string
		want            steps
	}{
		{troll, nil, steps{banInLobby: troll}},
		{troll, nil, steps{banInLobby: troll}}, // the call failed
		{troll, troll, steps{}},
		{troll, nil, steps{unbanInGame: troll}},
		{nil, nil, steps{}},
		{nil, troll, steps{banInGame: troll}},
		{troll, troll, steps{}},
		{nil, troll, steps{unbanInLobby: troll}},
	} {
		if got := b.reconcile(c.inGame, c.inLobby); !reflect.DeepEqual(got, c.want) {
			t.Errorf("step %d: got %+v, want %+v", i, got, c.want)
		}
	}
}
