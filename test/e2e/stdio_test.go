package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func pair(t *testing.T) (a, b *player) {
	url := newRoom(t)
	a, b = join(t, url), join(t, url)
	agree(t, 0, a, b)
	return a, b
}

func TestEventsReportWhatOthersDid(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	if got := b.hears("joined", 0); got.Domain != a.domain {
		t.Errorf("joined %d, want %d", got.Domain, a.domain)
	}
	e := a.do(`{"op":"spawn","components":{"big":18446744073709551615,"hp":3},"position":[0.1,2,0]}`).Entity
	if got := b.hears("spawned", e); string(got.Components["big"]) != "18446744073709551615" || !slices.Equal(got.Position, []float64{0.1, 2, 0}) {
		t.Errorf("spawned %+v", got)
	}
	b.fails("not_holder", `{"op":"set","entity":%d,"components":{"hp":0}}`, e)
	a.do(`{"op":"batch","ops":[{"op":"set","entity":%d,"components":{"hp":2}},{"op":"remove","entity":%[1]d,"components":["big"]}]}`, e)
	if got := b.hears("changed", e); len(got.Components) != 1 || string(got.Components["hp"]) != "2" || got.Position != nil || !slices.Equal(got.Removed, []string{"big"}) {
		t.Errorf("changed %+v", got)
	}
	for x := range 50 {
		a.do(`{"op":"set","entity":%d,"position":[%d.123456789,7]}`, e, x)
	}
	if got := agree(t, 1, a, b)[0].Position; !slices.Equal(got, []float64{49.123456789, 7}) {
		t.Errorf("the position settled at %v", got)
	}
	a.do(`{"op":"despawn","entity":%d}`, e)
	b.hears("despawned", e)
	for _, event := range a.heard() {
		if event.Entity == e {
			t.Errorf("a peer heard of its own write: %+v", event)
		}
	}
}

func TestValuesUpTo256KiBArriveWhole(t *testing.T) {
	t.Parallel()
	url := newRoom(t)
	a, b := join(t, url), join(t, url)
	var text strings.Builder
	for i := 0; text.Len() < 256<<10; i++ {
		fmt.Fprintf(&text, "%08x", uint32(i)*2654435761)
	}
	value := `"` + text.String() + `"`
	e := a.do(`{"op":"spawn","components":{"map":%s}}`, value).Entity
	a.fails("too_large", `{"op":"set","entity":%d,"components":{"map":"%s"}}`, e, strings.Repeat("x", 2<<20))
	for _, p := range []*player{b, join(t, url)} {
		if got := string(p.hears("spawned", e).Components["map"]); got != value {
			t.Errorf("got %d bytes of %d", len(got), len(value))
		}
	}
}

func TestTheEndOfInputDeliversWhatWasCommitted(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	const count = 2000
	b.post(`{"op":"spawn"}`) // goes with its holder
	var replies []func() line
	for i := range count {
		replies = append(replies, b.post(`{"op":"spawn","policy":"request","components":{"n":%d}}`, i))
	}
	replies = append(replies, b.post(`{"op":"send","peer":%d,"data":"bye"}`, a.domain))
	b.leave()
	for _, reply := range replies {
		if got := reply(); !got.OK {
			t.Fatalf("%+v", got)
		}
	}
	if got := a.hears("message", 0); string(got.Data) != `"bye"` || got.From != b.domain {
		t.Errorf("%+v", got)
	}
	a.hears("left", 0)
	agree(t, count, a)
}

func TestLeasesAreRequestedLockedGivenAndReleased(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	e := a.do(`{"op":"spawn","policy":"request"}`).Entity
	b.hears("spawned", e)
	a.do(`{"op":"lock","entity":%d}`, e)
	b.fails("denied", `{"op":"request","entity":%d}`, e)
	a.do(`{"op":"lock","entity":%d,"on":false}`, e)
	eventually(t, func() error { return need(!b.do(`{"op":"info","entity":%d}`, e).Info.Locked, "still locked") })

	epoch := b.do(`{"op":"request","entity":%d}`, e).Epoch
	if got, lost := b.hears("acquired", e).Epoch, a.hears("lost", e).Epoch; got != epoch || lost != epoch {
		t.Errorf("epochs %d and %d, want %d", got, lost, epoch)
	}
	b.fails("not_holder", `{"op":"set","entity":%d,"epoch":%d,"components":{"n":1}}`, e, epoch+1)
	b.do(`{"op":"set","entity":%d,"epoch":%d,"components":{"n":1}}`, e, epoch)
	b.do(`{"op":"release","entity":%d}`, e)
	b.fails("not_holder", `{"op":"set","entity":%d,"components":{"n":2}}`, e)
	heldBy(t, a, e, a.domain)
	a.do(`{"op":"give","entity":%d,"peer":%d}`, e, b.domain)
	heldBy(t, a, e, b.domain)

	a.do(`{"op":"pass_host","peer":%d}`, b.domain)
	eventually(t, func() error { return need(a.state().Host == b.domain, "the host has not changed") })
	b.do(`{"op":"kick","peer":%d}`, a.domain)
	if status := a.status(t); status != 1 {
		t.Errorf("a kicked peer exits with %d", status)
	}
}

func TestAHolderAnswersMessages(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	e := a.do(`{"op":"spawn","components":{"hp":9}}`).Entity
	b.hears("spawned", e)
	b.do(`{"op":"send","entity":%d,"data":null}`, e) // acknowledged with no word from a
	a.do(`{"op":"listen","channel":"hit"}`)
	hit := func(id int) func() line {
		reply := b.post(`{"op":"send","entity":%d,"channel":"hit","data":1}`, e)
		eventually(t, func() error {
			return need(slices.ContainsFunc(a.heard(), func(l line) bool { return l.ID == id }), "no message %d", id)
		})
		return reply
	}

	reply := hit(1)
	a.post(`{"op":"set","entity":%d,"components":{"hp":8}}`, e)
	a.do(`{"op":"reply","id":1,"data":{"left":8}}`)
	if got := reply(); !got.OK || string(got.Data) != `{"left":8}` {
		t.Errorf("%+v", got)
	}
	reply = hit(2)
	a.do(`{"op":"refuse","id":2,"reason":"shielded"}`)
	if got := reply(); got.Error != "denied" || !strings.Contains(got.Message, "shielded") {
		t.Errorf("%+v", got)
	}
	if got := hit(3)(); got.Error != "denied" {
		t.Errorf("an unanswered message gave %+v", got)
	}
	a.fails("bad_request", `{"op":"reply","id":3}`)

	a.do(`{"op":"broadcast","channel":"chat","data":"hello"}`)
	if got := b.hears("message", 0); string(got.Data) != `"hello"` || got.From != a.domain {
		t.Errorf("%+v", got)
	}
}

func TestAScopeShowsItsEntitiesToThoseInIt(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	a.do(`{"op":"enter","scope":"cave"}`)
	var cave line
	eventually(t, func() error {
		cave = a.post(`{"op":"scope","scope":"cave"}`)()
		return need(cave.OK, "the cave has no entity")
	})
	a.hears("entered", cave.Entity)
	a.hears("opened", cave.Entity)
	bat := a.do(`{"op":"spawn","scope":"cave","kind":"bat"}`).Entity
	eventually(t, func() error { return need(b.post(`{"op":"info","entity":%d}`, bat)().OK, "the bat is unknown") })
	b.do(`{"op":"enter","scope":"cave"}`)
	if got := b.hears("appeared", bat); got.Kind != "bat" || got.Scope != "cave" {
		t.Errorf("%+v", got)
	}
	b.do(`{"op":"enter","scope":""}`)
	b.hears("vanished", bat)
}

func TestASavedWorldFoundsANewRoom(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "world")
	a := join(t, newRoom(t))
	a.do(`{"op":"spawn","policy":"shared","components":{"score":9007199254740993}}`)
	a.do(`{"op":"save","path":%q}`, file)
	a.leave()

	url := newRoom(t)
	if got := agree(t, 1, join(t, url, "--load", file), join(t, url))[0]; string(got.Components["score"]) != "9007199254740993" || got.Holder != nil {
		t.Errorf("%+v", got)
	}
}

func TestARestartWithTheSameKeyIsTheSamePlayer(t *testing.T) {
	t.Parallel()
	url, key := newRoom(t), filepath.Join(t.TempDir(), "key.pem")
	a, b := join(t, url), join(t, url, "--key", key)
	avatar := b.do(`{"op":"spawn","components":{"hp":9}}`).Entity
	a.hears("spawned", avatar)
	b.kill()

	again := join(t, url, "--key", key)
	if again.domain != b.domain {
		t.Fatalf("domain %d became %d", b.domain, again.domain)
	}
	again.do(`{"op":"set","entity":%d,"components":{"hp":8}}`, avatar)
	agree(t, 1, a, again)
}
