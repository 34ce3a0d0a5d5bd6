package workload

import (
	"fmt"

	"github.com/dunlin/dunlin/peer"
)

// tokenLife is how many pages of its diary a token lasts.
const tokenLife = 8

var (
	pages  = peer.NewComponent[page]("page")
	tokens = peer.NewComponent[page]("token")
)

// page is the state of a diary: a pinned entity that one process writes before each thing
// that it says. No split voids such a write, so its number shows how much of that log a peer has.
type page struct{ Run, Number int }

// citation names what a process had just written or seen when it spoke. Whoever hears it must have that too.
type citation struct {
	Diary       peer.Entity
	Run, Number int
	// Token, if set, was spawned with that page.
	Token peer.Entity
}

// turnPage writes the next page of this run's diary, and spawns a token with it if asked.
func (t *talker) turnPage(withToken bool) (c citation, err error) {
	on, run := t.peer, t.run
	for e, last := range pages.Held(on) {
		if last.Run == run {
			c.Diary, c.Number = e, last.Number+1
		}
	}
	c.Run = run
	next := page{run, c.Number}
	if c.Diary == 0 {
		t.diaries++
		c.Diary, err = on.Spawn(peer.Kind("diary"), peer.DestroyOnLeave(false), pages.With(next))
		return c, err
	}
	if err := pages.Set(on, c.Diary, next); err != nil {
		return c, err
	}
	delete(t.buried, c.Number) // An earlier try at this page was taken back.
	for e, born := range tokens.Held(on) {
		if born.Run == run && born.Number+tokenLife <= c.Number {
			t.checkUnburied(e, born, c.Number-1)
			t.buried[c.Number] = e
			return c, on.Despawn(e)
		}
	}
	if withToken {
		c.Token, err = on.Spawn(peer.Kind("token"), peer.DestroyOnLeave(false), tokens.With(next))
	}
	return c, err
}

// lacking says what a peer's world lacks of a citation, or returns "".
func (c citation) lacking(on *peer.Peer) string {
	have, exists := pages.Get(on, c.Diary)
	_, hasToken := tokens.Get(on, c.Token)
	switch {
	case !exists:
		return fmt.Sprintf("the diary %v", c.Diary)
	case have.Number < c.Number:
		return fmt.Sprintf("page %d of the diary %v, which is at %d", c.Number, c.Diary, have.Number)
	case c.Token != 0 && !hasToken && have.Number < c.Number+tokenLife:
		return fmt.Sprintf("the token %v", c.Token)
	}
	return ""
}

// checkUnburied fails the run if a token has come back from the dead. It is despawned
// in one transaction with a page, so a world whose diary has reached that page must lack it.
func (t *talker) checkUnburied(token peer.Entity, born page, reached int) {
	for number := born.Number; number <= reached && t.diaries == 1; number++ {
		if t.buried[number] == token {
			t.observer.WrongValue("the token %v is alive, though peer %d despawned it with page %d of its diary", token, t.number, number)
		}
	}
}

// auditDiaries checks that nothing has doubled in the final world, and that its dead have stayed dead.
func (c *conversation) auditDiaries(witness *peer.Peer) {
	found, reached := map[int]int{}, map[int]int{}
	for _, last := range pages.All(witness) {
		found[last.Run]++
		reached[last.Run] = last.Number
		if author := c.talkers[last.Run]; found[last.Run] > author.diaries {
			c.observer.WrongValue("the world has more diaries than the %d that a run of peer %d spawned", author.diaries, author.number)
		}
	}
	for e, born := range tokens.All(witness) {
		c.talkers[born.Run].checkUnburied(e, born, reached[born.Run])
	}
}
