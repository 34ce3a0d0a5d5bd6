//go:build browser

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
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

// BenchmarkBrowserReadsAThousandEntities reads each entity's position and a component, in every frame.
func BenchmarkBrowserReadsAThousandEntities(b *testing.B) {
	page := open(b, chromium(b), serveBinding(b))
	took := eval[map[string][]float64](page, `dunlin.offline().then(async (peer) => {
		await peer.batch(Array.from({length: 1000}, (_, i) => ({op: "spawn", kind: "wolf", position: [i, 0], components: {hp: i}})));
		const view = peer.view(), ids = [...peer.entities.keys()];
		const ways = {
			entities: () => { for (const e of peer.entities.values()) window.sum += e.position[0] + e.components.hp; },
			get: () => { for (const id of ids) window.sum += peer.get(id).position[0] + peer.get(id).components.hp; },
			query: () => { for (const e of peer.query({kind: "wolf"})) window.sum += e.position[0] + e.components.hp; },
			view: () => { for (const [, at] of view) window.sum += at[0]; },
		};
		const took = {entities: [], get: [], query: [], view: []};
		await new Promise((done) => peer.on("frame", () => {
			for (const [name, read] of Object.entries(ways)) {
				const began = performance.now();
				read();
				if (took[name].push(performance.now() - began) === 300) done();
			}
		}));
		return took;
	})`)
	for way, times := range took {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2], way+"-ms/frame")
	}
	b.ReportMetric(0, "ns/op")
}
