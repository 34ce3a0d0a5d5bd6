package stdio_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/dunlin/dunlin/internal/front/stdio"
)

// frame sends the frame op, and returns the lines that came with it.
func (p *program) frame() []line {
	p.room.run(time.Nanosecond)
	p.lines = nil
	p.session.Handle([]byte(`{"op":"frame"}`))
	return p.lines
}

func TestAGameThatDrivesTheFramesSeesTheWorldChangeOnlyInThem(t *testing.T) {
	r, a, _, game := trioWith(t, stdio.Options{GameFrames: true})
	game.frame()
	sword := game.do(`"op":"spawn","policy":"request"`).get("entity")
	a.await(`{"event":"spawned","entity":%s}`, sword)
	game.frame()
	wolf := a.spawn(`"position":[1,2]`)
	asked := a.start(`"op":"request","entity":%s`, sword)
	r.run(200 * time.Millisecond)
	r.want(game.start(`"op":"info","entity":%s`, wolf)(), `{"error":"no_entity"}`)
	game.do(`"op":"set","entity":%s,"components":{"edge":1}`, sword)

	lines := game.frame()
	for _, want := range []string{`{"event":"spawned","entity":` + wolf + `}`, `{"event":"lost","entity":` + sword + `}`} {
		if !slices.ContainsFunc(lines, func(l line) bool { return l.has(want) }) {
			t.Errorf("the frame brought no %s, but %s", want, lines)
		}
	}
	r.want(lines[len(lines)-1], `{"ok":true,"tick":%d}`, game.machine.Peer().Tick())
	r.want(asked(), `{"ok":true}`)
	r.want(a.start(`"op":"frame"`)(), `{"error":"bad_request"}`)
}

func TestAGameThatStopsItsFramesHandsItsLeasesOn(t *testing.T) {
	_, a, _, game := trioWith(t, stdio.Options{GameFrames: true})
	a.spawn(`"focus":true,"position":[900,0]`)
	game.frame()
	game.do(`"op":"spawn","focus":true,"position":[0,0]`)
	wolf := game.do(`"op":"spawn","policy":"proximity","position":[1,0]`).get("entity")
	for range 180 {
		game.frame()
	}
	if early := a.find(`{"event":"acquired"}`); len(early) > 0 {
		t.Fatalf("a playing game lost %s", early)
	}
	a.await(`{"event":"acquired","entity":%s}`, wolf)
}

func TestAChangeCarriesItsWritersTick(t *testing.T) {
	r, a, b, _ := trio(t)
	e := a.spawn(`"position":[0,0]`)
	for _, change := range []string{`"position":[1,1]`, `"components":{"hp":1}`} {
		r.run(time.Second)
		tick := a.machine.Peer().Tick()
		a.do(`"op":"set","entity":%s,%s`, e, change)
		r.want(b.await(`{"event":"changed",%s}`, change), `{"tick":%d}`, tick)
	}
}

func TestAHandlersWritesStandOrFallWithItsAnswer(t *testing.T) {
	r, caller, _, holder := trioWith(t, stdio.Options{Echo: true})
	chest := holder.spawn(`"components":{"gold":9}`)
	holder.session.Reserve("take", true)
	holder.afterFrame = func() {
		holder.session.Answer("take", func(text []byte) (json.RawMessage, error) {
			var message struct{ Data int }
			_ = json.Unmarshal(text, &message)
			holder.session.Handle(fmt.Appendf(nil, `{"op":"set","entity":%s,"components":{"gold":%d}}`, chest, message.Data))
			switch message.Data {
			case 1:
				return nil, errors.New("too greedy")
			case 2:
				holder.session.Handle([]byte(`{"op":"despawn","entity":99}`))
			}
			return json.RawMessage(`"thanks"`), nil
		})
	}
	take := func(left int) line {
		return caller.start(`"op":"send","entity":%s,"channel":"take","data":%d`, chest, left)()
	}
	r.want(take(5), `{"ok":true,"data":"thanks"}`)
	r.want(take(1), `{"error":"denied","message":"denied: too greedy"}`)
	r.want(take(2), `{"error":"denied"}`)

	echoes := holder.find(`{"own":true}`)
	r.want(echoes[len(echoes)-1], `{"components":{"gold":5}}`)
	if undone, changed := holder.find(`{"error":"undone"}`), caller.find(`{"event":"changed"}`); len(undone) != 2 || len(changed) != 1 {
		t.Errorf("the holder was told %s, and the caller %s", undone, changed)
	}
}

func TestOfARunOfSetsOnlyThoseThatFailHaveAReplyAndAnEcho(t *testing.T) {
	r, other, _, page := trioWith(t, stdio.Options{Echo: true})
	mine, theirs := page.spawn(`"components":{"hp":9}`), other.spawn(`"position":[0,0]`)
	r.run(time.Second)
	page.lines = nil
	page.session.SetMany([]byte("4"), fmt.Appendf(nil, "1\t%s\t1,2.5\tstreamed\tangle\t0.5\tcomponents\thp\t[8]\n2\t%s\t3,4\n3\t%[1]s\t1\tstreamed\tangle\t7", mine, theirs))
	page.session.Flush()
	want := []string{
		`{"req":2,"error":"not_holder"}`, `{"req":3,"error":"bad_request"}`,
		`{"own":true,"position":[0,0]}`, `{"own":true,"position":[1,2.5],"components":{"angle":0.5,"hp":[8]}}`, `{"req":4,"ok":true}`,
	}
	if len(page.lines) != len(want) {
		t.Fatalf("got %s", page.lines)
	}
	for i := range want {
		r.want(page.lines[i], "%s", want[i])
	}
	other.await(`{"event":"changed","position":[1,2.5],"components":{"angle":0.5,"hp":[8]}}`)
}
