package stdio_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/test/netsim"
)

// room is some sessions on a simulated network.
type room struct {
	t        *testing.T
	sim      *netsim.Sim
	programs []*program
	requests int
}

// program is what drives one session. It keeps every line that it is sent.
type program struct {
	room    *room
	machine *netsim.Player
	session *stdio.Session
	domain  peer.Domain
	lines   []line

	options    stdio.Options
	afterFrame func()
}

// line is a reply or an event, with each field still in JSON.
type line map[string]json.RawMessage

func (l line) get(field string) string { return string(l[field]) }

// has reports whether l has every field of a JSON object, with the same text.
func (l line) has(object string) bool {
	var want line
	if err := json.Unmarshal([]byte(object), &want); err != nil {
		panic(err)
	}
	for field := range want {
		if l.get(field) != want.get(field) {
			return false
		}
	}
	return true
}

// trio returns three programs in a room, of which the first is the host.
func trio(t *testing.T) (r *room, a, b, c *program) { return trioWith(t, stdio.Options{}) }

// trioWith gives the last of the three these options.
func trioWith(t *testing.T, last stdio.Options) (r *room, a, b, c *program) {
	r = &room{t: t, sim: netsim.New(t, "network: {latency: 30ms}")}
	for range 3 {
		r.programs = append(r.programs, &program{room: r, machine: r.sim.Join(peer.Config{}, nil)})
	}
	r.programs[2].options = last
	for _, p := range r.programs {
		p.machine.Stall(time.Hour) // The session runs the frames.
		p.domain = p.machine.Peer().Domain()
		p.session = stdio.NewSession(p.machine.Peer(), func(text []byte) {
			var l line
			if err := json.Unmarshal(text, &l); err != nil {
				t.Fatal(err)
			}
			p.lines = append(p.lines, l)
		}, p.options)
	}
	return r, r.programs[0], r.programs[1], r.programs[2]
}

func (r *room) run(d time.Duration) {
	for end := r.sim.Now() + d; r.sim.Now() < end; {
		r.sim.Run(time.Second / 60)
		for _, p := range r.programs {
			if !p.options.GameFrames {
				p.session.Frame()
			}
			if p.afterFrame != nil {
				p.afterFrame()
			}
		}
	}
}

func (p *program) find(format string, args ...any) []line {
	object := fmt.Sprintf(format, args...)
	return slices.DeleteFunc(slices.Clone(p.lines), func(l line) bool { return !l.has(object) })
}

// await runs until a line has come with these fields, and takes it.
func (p *program) await(format string, args ...any) line {
	p.room.t.Helper()
	object := fmt.Sprintf(format, args...)
	for range 15 * 60 {
		if i := slices.IndexFunc(p.lines, func(l line) bool { return l.has(object) }); i >= 0 {
			l := p.lines[i]
			p.lines = slices.Delete(p.lines, i, i+1)
			return l
		}
		p.room.run(time.Nanosecond)
	}
	p.room.t.Fatalf("domain %d never got %s, but %s", p.domain, object, p.lines)
	return nil
}

// start makes a request, given without its braces, and returns what waits for the reply.
func (p *program) start(format string, args ...any) (reply func() line) {
	p.room.requests++
	req := p.room.requests
	p.session.Handle(fmt.Appendf(nil, `{"req":%d,%s}`, req, fmt.Sprintf(format, args...)))
	p.session.Flush()
	return func() line { return p.await(`{"req":%d}`, req) }
}

func (p *program) do(format string, args ...any) line {
	p.room.t.Helper()
	reply := p.start(format, args...)()
	p.room.want(reply, `{"ok":true}`)
	return reply
}

// spawn returns a new entity's id, once the others have had time to hear of it.
func (p *program) spawn(fields string) string {
	p.room.t.Helper()
	defer p.room.run(200 * time.Millisecond)
	return p.do(`"op":"spawn",%s`, fields).get("entity")
}

func (r *room) want(got line, format string, args ...any) {
	r.t.Helper()
	if object := fmt.Sprintf(format, args...); !got.has(object) {
		r.t.Errorf("got %s, want %s", got, object)
	}
}

func TestALeaseIsRequestedLockedGivenAndReleased(t *testing.T) {
	r, host, b, c := trio(t)
	key := host.spawn(`"policy":"request","components":{"uses":3}`)
	epoch := b.do(`"op":"request","entity":%s`, key).get("epoch")
	b.await(`{"event":"acquired","entity":%s,"epoch":%s,"from":%d}`, key, epoch, host.domain)
	host.await(`{"event":"lost","entity":%s,"epoch":%s,"to":%d}`, key, epoch, b.domain)
	r.want(host.start(`"op":"despawn","entity":%s`, key)(), `{"error":"not_holder"}`)

	b.do(`"op":"lock","entity":%s`, key)
	r.want(c.start(`"op":"request","entity":%s`, key)(), `{"error":"denied"}`)
	b.do(`"op":"set","entity":%s,"epoch":%s,"components":{"uses":2}`, key, epoch)
	b.do(`"op":"give","entity":%s,"peer":%d`, key, c.domain)
	c.await(`{"event":"acquired","entity":%s}`, key)
	var info line
	if err := json.Unmarshal(c.do(`"op":"info","entity":%s`, key)["info"], &info); err != nil {
		t.Fatal(err)
	}
	r.want(info, `{"spawner":%d,"holder":%d,"held":true,"locked":false,"components":{"uses":2}}`, host.domain, c.domain)
	r.want(c.start(`"op":"set","entity":%s,"epoch":%s,"components":{"uses":1}`, key, epoch)(), `{"error":"not_holder"}`)

	c.do(`"op":"release","entity":%s`, key)
	host.await(`{"event":"acquired","entity":%s,"from":%d}`, key, c.domain)
	fromB, fromC := b.start(`"op":"request","entity":%s`, key), c.start(`"op":"request","entity":%s`, key)
	if errs := fromB().get("error") + fromC().get("error"); errs != `"denied"` {
		t.Errorf("two requests at once gave the errors %s, want one denial", errs)
	}
}

func TestAProximityEntityGoesToTheNearestFocusAndOutlivesItsHolder(t *testing.T) {
	r, a, b, c := trio(t)
	a.spawn(`"focus":true,"position":[90,0]`)
	avatar := b.spawn(`"focus":true,"position":[0,0,1]`)
	c.spawn(`"focus":true,"position":[20,0]`)
	wolf := a.spawn(`"policy":"proximity","position":[1,0]`)
	b.await(`{"event":"acquired","entity":%s}`, wolf)
	b.machine.Crash()
	r.programs = []*program{a, c}
	c.await(`{"event":"acquired","entity":%s}`, wolf)
	c.await(`{"event":"left","domain":%d}`, b.domain)
	c.await(`{"event":"despawned","entity":%s}`, avatar)
}

func TestAListenerAnswersMessagesToWhatItHolds(t *testing.T) {
	r, a, b, _ := trio(t)
	wolf := a.spawn(`"policy":"request","components":{"hp":9}`)
	a.do(`"op":"listen","channel":"hit"`)
	hit := b.start(`"op":"send","entity":%s,"channel":"hit","data":3`, wolf)
	id := a.await(`{"event":"message","entity":%s,"from":%d,"data":3}`, wolf, b.domain).get("id")
	a.do(`"op":"set","entity":%s,"components":{"hp":6}`, wolf)
	a.do(`"op":"reply","id":%s,"data":{"left":6}`, id)
	r.want(hit(), `{"ok":true,"data":{"left":6}}`)
	b.await(`{"event":"changed","entity":%s,"components":{"hp":6}}`, wolf)

	hit = b.start(`"op":"send","entity":%s,"channel":"hit","data":99`, wolf)
	a.do(`"op":"refuse","id":%s,"reason":"too hard"`, a.await(`{"data":99}`).get("id"))
	r.want(hit(), `{"error":"denied","message":"denied: too hard"}`)
	b.do(`"op":"send","entity":%s,"data":"needs no answer"`, wolf)
}

func TestPlainChannelsReachAPeerOrTheRoom(t *testing.T) {
	r, a, b, c := trio(t)
	for _, how := range []string{`"priority":-1`, `"delivery":"unreliable"`, `"delivery":"latest","priority":1`} {
		a.do(`"op":"send","peer":%d,"data":"to one",%s`, b.domain, how)
		a.do(`"op":"broadcast","channel":"chat","data":"to all",%s`, how)
		b.await(`{"event":"message","from":%d,"channel":"default","data":"to one"}`, a.domain)
		b.await(`{"channel":"chat","data":"to all"}`)
		c.await(`{"channel":"chat","data":"to all"}`)
	}
	due := a.machine.Peer().Tick() + 60
	a.do(`"op":"broadcast","data":"go","tick":%d`, due)
	c.await(`{"data":"go","tick":%d}`, due)
	if late := c.machine.Peer().Tick() - due; late < 0 || late > 1 {
		t.Errorf("a timed message came %d ticks late", late)
	}
	r.run(time.Second)
	if stray := c.find(`{"event":"message"}`); len(stray) > 0 {
		t.Errorf("a third peer got %s", stray)
	}
}

func TestScopesAreOpenedOnceAndFilterEventsAndPhysics(t *testing.T) {
	r, outside, first, second := trio(t)
	first.do(`"op":"enter","scope":"world/cave"`)
	cave := first.await(`{"event":"opened","scope":"world/cave"}`).get("entity")
	first.do(`"op":"set","entity":%s,"components":{"light":0}`, cave)
	bat := first.spawn(`"kind":"bat","scope":"world/cave","streamed":{"mood":0},"physics":{"wings":0}`)
	second.do(`"op":"enter","scope":"world/cave"`)
	second.await(`{"event":"entered","scope":"world/cave","entity":%s}`, cave)
	second.await(`{"event":"appeared","entity":%s,"kind":"bat"}`, bat)
	r.want(outside.do(`"op":"scope","scope":"world/cave"`), `{"entity":%s}`, cave)
	if heard := slices.Concat(outside.find(`{"entity":%s}`, bat), second.find(`{"event":"opened"}`)); len(heard) > 0 {
		t.Errorf("heard %s", heard)
	}

	outside.do(`"op":"subscribe","scope":"world"`)
	outside.await(`{"event":"appeared","entity":%s}`, bat)
	for i := range 150 {
		first.do(`"op":"set","entity":%s,"streamed":{"mood":%d},"physics":{"wings":%[2]d}`, bat, i)
		r.run(time.Nanosecond)
	}
	gets := func(p *program, name string) bool {
		return slices.ContainsFunc(p.find(`{"event":"changed"}`), func(l line) bool { return strings.Contains(l.get("components"), name) })
	}
	got := []bool{gets(second, "mood"), gets(second, "wings"), gets(outside, "mood"), gets(outside, "wings")}
	if diff := cmp.Diff([]bool{true, true, true, false}, got); diff != "" {
		t.Errorf("streams in the room and in the world:\n%s", diff)
	}
	first.do(`"op":"move","entity":%s,"scope":"attic"`, bat)
	second.await(`{"event":"vanished","entity":%s}`, bat)
}

func TestABatchOnTheSmallerSideFallsWhole(t *testing.T) {
	r, a, _, lone := trio(t)
	potion, avatar := a.spawn(`"policy":"request"`), lone.spawn(`"components":{"hp":1}`)
	r.sim.Isolate(lone.machine)
	lone.await(`{"event":"state","state":"isolated"}`)
	lone.await(`{"event":"acquired","entity":%s}`, potion)
	lone.do(`"op":"batch","ops":[{"op":"despawn","entity":%s},{"op":"set","entity":%s,"components":{"hp":9}}]`, potion, avatar)
	a.await(`{"event":"despawned","entity":%s}`, avatar)
	r.sim.Heal()
	lone.await(`{"event":"undone","entity":%s,"set":["hp"]}`, avatar)
	lone.await(`{"event":"spawned","entity":%s}`, potion)
	lone.await(`{"event":"state","state":"rejoined"}`)
	a.await(`{"event":"spawned","entity":%s,"components":{"hp":1}}`, avatar)
	r.run(time.Second)
	if diff := cmp.Diff(a.do(`"op":"world"`).get("entities"), lone.do(`"op":"world"`).get("entities")); diff != "" {
		t.Errorf("worlds differ:\n%s", diff)
	}
}

func TestABatchFallsWithWhatItSaysThatItRead(t *testing.T) {
	r, a, _, lone := trio(t)
	lever, avatar := a.spawn(`"policy":"request"`), lone.spawn(`"components":{"key":0,"hp":1},"position":[0,0]`)
	door := lone.spawn(`"components":{"by_key":0,"by_place":0,"by_hp":0}`)
	r.sim.Isolate(lone.machine)
	lone.await(`{"event":"acquired","entity":%s}`, lever)
	lone.do(`"op":"batch","ops":[{"op":"despawn","entity":%s},{"op":"set","entity":%s,"components":{"key":1},"position":[5,5]}]`, lever, avatar)
	for name, read := range map[string]string{"by_key": `"components":["key"]`, "by_place": `"position":true`, "by_hp": `"components":["hp"]`} {
		lone.do(`"op":"batch","reads":[{"entity":%s,%s}],"ops":[{"op":"set","entity":%s,"components":{%q:1}}]`, avatar, read, door, name)
	}
	a.await(`{"event":"despawned","entity":%s}`, avatar)
	r.sim.Heal()
	lone.await(`{"event":"undone","entity":%s}`, door)
	r.run(3 * time.Second)
	var info line
	if err := json.Unmarshal(a.do(`"op":"info","entity":%s`, door)["info"], &info); err != nil {
		t.Fatal(err)
	}
	r.want(info, `{"components":{"by_hp":1,"by_key":0,"by_place":0}}`)
	r.want(lone.start(`"op":"batch","reads":[{}],"ops":[]`)(), `{"error":"bad_request"}`)
}

func TestTheHostIsPassedOnKicksAndSaves(t *testing.T) {
	r, a, b, c := trio(t)
	r.want(b.start(`"op":"kick","peer":%d`, c.domain)(), `{"error":"denied"}`)
	a.do(`"op":"pass_host","peer":%d`, b.domain)
	b.await(`{"event":"host","domain":%d}`, b.domain)
	c.spawn(`"policy":"shared"`)
	b.do(`"op":"kick","peer":%d`, c.domain)
	a.await(`{"event":"left","domain":%d}`, c.domain)

	path := filepath.Join(t.TempDir(), "world")
	a.do(`"op":"save","path":%q`, path)
	loaded, err := peer.LoadFile(path, peer.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer loaded.Close()
	if count := len(slices.Collect(loaded.Entities())); count != 1 {
		t.Errorf("the saved world has %d entities, want 1", count)
	}
}
