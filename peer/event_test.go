package peer_test

import (
	"testing"

	"github.com/dunlin/dunlin/peer"
)

func TestAnEventPrintsAsOneLineWhateverOthersPutInIt(t *testing.T) {
	wolf := peer.MakeEntity(5, 9)
	for want, e := range map[string]peer.Event{
		`joined 7`:                            {Kind: peer.Joined, Domain: 7},
		`spawned 5:9 with [position "a\nb"]`:  {Kind: peer.Spawned, Entity: wolf, Components: []string{peer.Position.Name(), "a\nb"}},
		`changed 5:9: set [], removed ["hp"]`: {Kind: peer.Changed, Entity: wolf, Removed: []string{"hp"}},
		`acquired 5:9 from 7, as of tick 60`:  {Kind: peer.Acquired, Entity: wolf, Domain: 7, Tick: 60},
		`rebound 5:9 to 6:9`:                  {Kind: peer.Rebound, Was: wolf, Entity: peer.MakeEntity(6, 9)},
		`message on "\x1b[2J" from 7`:         {Kind: peer.Received, Message: &peer.Message{Channel: "\x1b[2J", From: 7}},
		`entered "cave\n"`:                    {Kind: peer.Entered, Scope: "cave\n"},
	} {
		equal(t, "the event", e.String(), want)
	}
}
