package lobbyhost

import (
	"maps"
	"slices"
)

// bans keeps two lists of banned subjects equal. A subject that is on one list
// alone has either just been banned there, or just been forgiven on the other.
// Which of the two depends on whether it was last seen on both.
type bans struct {
	agreed map[string]bool
}

// steps is what would make the lists equal.
type steps struct {
	banInGame, unbanInGame, banInLobby, unbanInLobby []string
}

func (b *bans) reconcile(inGame, inLobby []string) steps {
	if b.agreed == nil {
		b.agreed = map[string]bool{}
	}
	var s steps
	for _, subject := range inGame {
		switch {
		case slices.Contains(inLobby, subject):
			b.agreed[subject] = true
		case b.agreed[subject]:
			s.unbanInGame = append(s.unbanInGame, subject)
		default:
			s.banInLobby = append(s.banInLobby, subject)
		}
	}
	for _, subject := range inLobby {
		switch {
		case slices.Contains(inGame, subject):
		case b.agreed[subject]:
			s.unbanInLobby = append(s.unbanInLobby, subject)
		default:
			s.banInGame = append(s.banInGame, subject)
		}
	}
	maps.DeleteFunc(b.agreed, func(subject string, _ bool) bool {
		return !slices.Contains(inGame, subject) && !slices.Contains(inLobby, subject)
	})
	return s
}
