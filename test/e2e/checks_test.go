//go:build browser

package e2e

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/dunlin/dunlin/predict"
)

// checkServers starts the signal servers that testdata/checks.js needs, and returns their addresses as JSON.
func checkServers(t *testing.T) string {
	_, lobbies := signalServer(t, "127.0.0.1:0", "--secret", strings.Repeat("s", 32))
	text, _ := json.Marshal(map[string]string{
		"room":        newRoom(t, "--max-room-size", "1"),
		"guarded":     newRoom(t, "--token-secret", strings.Repeat("s", 32)),
		"nowhere":     "ws://" + freeAddress(t) + "/room",
		"lobbyServer": "http://" + lobbies,
	})
	return string(text)
}

func TestBrowsersPassTheBindingsChecks(t *testing.T) {
	site := serveBinding(t)
	for name, load := range map[string]func(*testing.T) webPage{
		"chromium": func(t *testing.T) webPage { return open(t, chromium(t), site) },
		"firefox":  func(t *testing.T) webPage { return firefox(t, site) },
	} {
		t.Run(name, func(t *testing.T) {
			b := load(t)
			for _, failure := range eval[[]string](b, `import("/testdata/checks.js").then(({check}) => check(dunlin, %s))`, checkServers(t)) {
				t.Error(failure)
			}
		})
	}
}

// Package stdio tests that a batch falls with what it read. This tests that a handler's reads become such a batch.
func TestBrowserTellsTheEngineWhatAHandlerRead(t *testing.T) {
	b := open(t, chromium(t), serveBinding(t))
	got := eval[string](b, `import("/dunlin/src/connection.js").then(async ({Connection}) => {
		const peer = await dunlin.offline(), told = [], call = Connection.prototype.call;
		const spawn = (kind) => peer.spawn({kind, position: [1, 2], components: {key: 1, hp: 9}});
		const [door, hero, cart] = await Promise.all(["door", "hero", "cart", "unread"].map(spawn));
		const kept = peer.get(hero);
		Connection.prototype.call = function (op, fields) {
			const reply = call.call(this, op, fields);
			if (fields?.reads) told.push(reply.then(() => fields.reads.map((r) => [peer.get(r.entity).kind, ...r.components, r.position].join(" "))));
			return reply;
		};
		peer.method("open").handle((fail) => {
			if (fail) throw new Error("locked, at " + kept.components.hp);
			peer.set(hero, {components: {hp: 8}});
			peer.set(door, {components: {open: kept.components.key > 0 && !("curse" in kept.components)}});
			return peer.entities.get(cart).position[0];
		});
		const replies = await Promise.all([true, false].map((fail) => peer.method("open").call(door, fail).catch((e) => e.code)));
		const plain = structuredClone([kept.components.hp, peer.get(door).components, peer.get(cart).position]);
		return JSON.stringify([replies, await Promise.all(told), plain]);
	})`)
	if want := `[["denied",1],[["hero key curse false","cart true"]],[8,{"hp":9,"key":1,"open":true},[1,2]]]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// The binding has its own copy of predict.Track, which must draw what Go's would.
func TestBrowserDrawsWhatGoWould(t *testing.T) {
	type step struct {
		Now, At float64 // in milliseconds
		Add     bool
		Show    bool
		Value   [4]float64
	}
	random := rand.New(rand.NewPCG(1, 2))
	var steps []step
	for now, phase := 1000.0, 0; len(steps) < 5000; now += float64(5 + random.IntN(20)) {
		if random.IntN(120) == 0 {
			phase = random.IntN(4) // This peer holds it, it is at rest, or it comes seldom or often.
		}
		add := phase > 1 && random.IntN(10) < []int{1, 4}[phase-2]
		steps = append(steps, step{now, now - float64(random.IntN(150)), add, phase == 0, [4]float64{math.Sin(now / 300), math.Cos(now / 700), random.Float64() / 10, 0.5}})
	}
	ms := func(n float64) time.Duration { return time.Duration(n) * time.Millisecond }
	each := func(lerp func(a, b, t float64) float64) func(a, b [4]float64, t float64) [4]float64 {
		return func(a, b [4]float64, t float64) [4]float64 { return [4]float64{lerp(a[0], b[0], t)} }
	}
	b := open(t, chromium(t), serveBinding(t))
	text, _ := json.Marshal(steps)
	for style, lerp := range map[string]func(a, b [4]float64, t float64) [4]float64{
		"number": each(predict.Lerp), "angle": each(predict.LerpAngle),
		"rotation": func(a, b [4]float64, t float64) [4]float64 {
			q := predict.LerpQuat(predict.Quat{X: a[0], Y: a[1], Z: a[2], W: a[3]}, predict.Quat{X: b[0], Y: b[1], Z: b[2], W: b[3]}, t)
			return [4]float64{q.X, q.Y, q.Z, q.W}
		},
	} {
		scale := map[string]float64{"number": 1, "angle": 20, "rotation": 1}[style]
		drawn := eval[[]float64](b, `Promise.all([import("/dunlin/src/track.js"), import("/dunlin/src/style.js")]).then(([{Track}, {styles}]) => {
			const track = new Track(styles[%q]);
			return %s.map(({Now, At, Add, Show, Value}) => {
				const value = %[1]q === "rotation" ? Value : Value[0] * %[3]v;
				if (Add) track.add(Now, At, value);
				if (Show) track.show(Now, value);
				return [track.at(Now) ?? 0].flat()[0];
			});
		})`, style, text, scale)
		track := predict.NewTrack(predict.Style[[4]float64]{Lerp: lerp})
		for i, s := range steps {
			s.Value[0] *= scale
			if s.Add {
				track.Add(ms(s.Now), ms(s.At), s.Value)
			}
			if s.Show {
				track.Show(ms(s.Now), s.Value)
			}
			if want, _ := track.At(ms(s.Now)); math.Abs(drawn[i]-want[0]) > 1e-3 {
				t.Fatalf("at step %d, a %s is drawn at %v, and in Go at %v", i, style, drawn[i], want[0])
			}
		}
	}
}
