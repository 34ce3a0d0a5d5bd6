package server

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dunlin/dunlin/signaling/internal/roster"
	"github.com/dunlin/dunlin/signaling/lobby"
)

// The model is one copy that takes every change, in the order of their times.
func TestCopiesOfALobbyMergeToWhatOneCopyWouldBe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model := &lobbyState{Code: "A", Version: 1, Owner: "alice", Banned: []string{"x"}}
		copies := []*lobbyState{model, model, model}
		some := rapid.SliceOfN(rapid.SampledFrom([]string{"x", "y", "z/w"}), 0, 2)
		pick, now := rapid.IntRange(0, len(copies)-1), time.Unix(1, 0)
		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) {
				change := lobby.Change{
					Name:     rapid.Ptr(rapid.SampledFrom([]string{"", "n"}), true).Draw(t, "name"),
					Locked:   rapid.Ptr(rapid.Bool(), true).Draw(t, "locked"),
					Metadata: rapid.MapOf(rapid.SampledFrom([]string{"k", "a/b"}), rapid.SampledFrom([]string{"", "1", "2"})).Draw(t, "metadata"),
					Ban:      some.Draw(t, "ban"),
					Unban:    some.Draw(t, "unban"),
				}
				i := pick.Draw(t, "copy")
				now = now.Add(time.Second)
				copies[i], _ = copies[i].changed(change, roster.Seating{}, now)
				model, _ = model.changed(change, roster.Seating{}, now)
			},
			"merge": func(t *rapid.T) {
				i := pick.Draw(t, "into")
				copies[i] = copies[i].merged(copies[pick.Draw(t, "from")])
			},
		})
		for i := range copies {
			all := copies[i].merged(copies[(i+1)%3]).merged(copies[(i+2)%3])
			if !maps.Equal(all.entries(), model.entries()) {
				t.Fatalf("merged to %v, want %v", all.entries(), model.entries())
			}
			if all.merged(copies[i]) != all {
				t.Fatal("a copy was news twice")
			}
		}
	})
}

func TestAnOldCopyUndoesNothingOnceItsStampsAreTrimmed(t *testing.T) {
	old, _ := (&lobbyState{Owner: "alice"}).changed(lobby.Change{Ban: []string{"forgiven", "troll"}}, roster.Seating{}, time.Now())
	l, _ := old.changed(lobby.Change{Unban: []string{"forgiven"}}, roster.Seating{}, time.Now())
	for i := range 2 * maxStamps {
		l, _ = l.changed(lobby.Change{Metadata: map[string]string{fmt.Sprint(i): ""}}, roster.Seating{}, time.Now())
	}
	for _, m := range []*lobbyState{l.merged(old), old.merged(l)} {
		if !slices.Equal(m.Banned, []string{"troll"}) || len(m.Stamps) > maxStamps {
			t.Errorf("bans %v, with %d stamps", m.Banned, len(m.Stamps))
		}
	}
}

func TestChangesMadeAtOnceOnTwoNodesBothStand(t *testing.T) {
	t.Parallel()
	nodes, _ := threeNodes(t, Config{})
	for range 40 {
		owner := nodes[0].create("", lobby.Settings{})
		code := owner.Room.Code
		var both sync.WaitGroup
		for i, change := range []string{`"ban":["troll"]`, `"locked":true`} {
			both.Go(func() {
				if status, body := nodes[i].call("PATCH", "/v1/rooms/"+code, fmt.Sprintf(`{"owner_key":%q,%s}`, owner.Key(), change)); status != 200 {
					t.Error(body)
				}
			})
		}
		both.Wait()
		for _, node := range nodes {
			eventually(t, "each node has both", func() bool {
				l := node.lobbies.get(code)
				return l != nil && l.Locked && len(l.Banned) == 1
			})
		}
	}
}
