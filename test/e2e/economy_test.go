//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// attempt is one player's try at an item.
type attempt struct {
	player, item int
	answer       func() line
}

// Nobody tries for the first few items, so that some are seen to stay on the floor.
func TestSixPlayersRaceForItemsWhileEachInTurnIsFrozen(t *testing.T) {
	if testing.Short() {
		t.Skip("it freezes processes for 13 s in all")
	}
	t.Parallel()
	const items, untouched = 60, 6
	room := newRoom(t)
	var players []*player
	var bags []int
	for range 6 {
		p := join(t, room)
		players, bags = append(players, p), append(bags, p.do(`{"op":"confirm","ops":[{"op":"spawn","kind":"bag"}]}`).Results[0].Entity)
	}
	spawns := slices.Repeat([]string{`{"op":"spawn","kind":"item","policy":"shared"}`}, items)
	floor := players[0].do(`{"op":"confirm","ops":[%s]}`, strings.Join(spawns, ",")).Results
	agree(t, items+len(bags), players...)

	var attempts []attempt
	var bosses []func() line
	next := untouched
	race := func(count int) {
		for range count {
			for i, p := range players {
				attempts = append(attempts, attempt{i, next, p.post(`{"op":"confirm","expect":[{"entity":%d}],
					"ops":[{"op":"despawn","entity":%[1]d},{"op":"set","entity":%d,"confirmed":{"item %d":true}}]}`, floor[next].Entity, bags[i], next)})
			}
			next++
		}
		for _, p := range players {
			bosses = append(bosses, p.post(`{"op":"confirm","ops":[{"op":"spawn","key":"boss","kind":"boss","policy":"shared"}]}`))
		}
	}
	// The first player is the host.
	for i, frozen := range []int{4, 1, 2, 3, 1, 2} {
		race(4)
		players[i].signal(t, syscall.SIGSTOP)
		race(5)
		time.Sleep(time.Duration(frozen) * time.Second)
		players[i].signal(t, syscall.SIGCONT)
		time.Sleep(500 * time.Millisecond)
	}

	owners := map[int]int{}
	for _, a := range attempts {
		switch answer := a.answer(); {
		case answer.OK:
			if other, taken := owners[a.item]; taken {
				t.Errorf("players %d and %d were both told that they have item %d", other, a.player, a.item)
			}
			owners[a.item] = a.player
		case answer.Error != "conflict" && answer.Error != "no_quorum":
			t.Errorf("player %d, item %d: %s: %s", a.player, a.item, answer.Error, answer.Message)
		}
	}
	spawned := len(slices.DeleteFunc(bosses, func(answer func() line) bool { return !answer().OK }))
	if spawned != 1 || len(owners) < items/2 {
		t.Errorf("%d players were told that they spawned the boss, and %d items were taken", spawned, len(owners))
	}

	world := agree(t, items-len(owners)+len(bags)+1, players...)
	for item := range items {
		var got []string
		for _, e := range world {
			if _, has := e.Components[fmt.Sprint("item ", item)]; has {
				got = append(got, fmt.Sprint("bag ", slices.Index(bags, e.Entity)))
			} else if e.Entity == floor[item].Entity {
				got = append(got, "floor")
			}
		}
		want := []string{"floor"}
		if owner, taken := owners[item]; taken {
			want = []string{fmt.Sprint("bag ", owner)}
		}
		if !slices.Equal(got, want) {
			t.Errorf("item %d is in %q, and by the answers in %q", item, got, want)
		}
	}
}

func (p *player) signal(t *testing.T, s syscall.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(s); err != nil {
		t.Fatal(err)
	}
}
