package peer

import (
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/core/charter"
	"github.com/dunlin/dunlin/internal/core/node"
	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/ownership"
)

func TestTheRollTellsAGameWhoCameAndWentAndWhy(t *testing.T) {
	me, bo := node.Member{ID: 1, Player: 10, Domain: 1}, node.Member{ID: 2, Player: 20, Domain: 2}
	restarted, renumbered, renamed := bo, bo, bo
	restarted.ID, renumbered.Domain, renamed.Presence = 3, 7, ownership.Presence{Name: "Bo"}
	type call struct {
		at    int
		other *node.Member
		gone  charter.Standing
		want  []string
	}
	for name, calls := range map[string][]call{
		"a blip":         {{at: 1}, {at: 5, other: &bo}, {at: 20, other: &bo}},
		"a long absence": {{at: 1}, {at: 5}, {at: 6, want: []string{"left 2: timeout"}}, {at: 9, other: &bo, want: []string{"joined 2"}}},
		"a goodbye":      {{at: 1, gone: charter.Left, want: []string{"left 2: quit"}}},
		"a kick":         {{at: 1, gone: charter.Kicked, want: []string{"left 2: kicked"}}},
		"a restart":      {{at: 1}, {at: 2, other: &restarted, gone: charter.Replaced}, {at: 20, other: &restarted, gone: charter.Replaced}},
		"a merge":        {{at: 1, other: &renumbered, want: []string{"left 2: renumbered", "joined 7"}}},
		"a new name":     {{at: 1, other: &renamed, want: []string{"member 2"}}, {at: 2, other: &renamed}},
	} {
		r := newRoll(me.ID, 5*time.Second)
		for _, c := range append([]call{{other: &bo, want: []string{"joined 2"}}}, calls...) {
			room := &node.Room{Host: 1, Here: []node.Member{me}, Gone: map[mesh.ID]charter.Standing{bo.ID: c.gone}}
			if c.other != nil {
				room.Here = append(room.Here, *c.other)
			}
			var got []string
			r.call(time.Duration(c.at)*time.Second, room, func(e Event) {
				got = append(got, e.String())
				if e.Member.Player != 20 {
					t.Errorf("%s: %v names player %v", name, e, e.Member.Player)
				}
			})
			if !slices.Equal(got, c.want) {
				t.Errorf("%s, after %d s: got %q, want %q", name, c.at, got, c.want)
			}
		}
	}
}
