//go:build browser

package e2e

import (
	"fmt"
	"math"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dunlin/dunlin/inspect"
	"github.com/dunlin/dunlin/peer"
)

func TestBrowserInspectsALiveRoom(t *testing.T) {
	room := newRoom(t)
	bots := start(t, command(t, "peer", "bot", room, "--loopback", "--count", "12", "--npcs", "8", "--inspect", ":0"))
	bots.says(t, "bot-12 joined")
	b := open(t, chromium(t), bots.says(t, `inspector: (\S+)`))
	b.desktop()
	b.until(`document.querySelectorAll("#members tr").length === 12 && document.querySelector("#handoffs tr") && document.querySelector("#cargo tr")`)
	b.click("#handoffs tr")
	b.until(`document.querySelector("#detail").textContent.includes("proximity")`)
	if *screenshots != "" {
		time.Sleep(30 * time.Second) // to fill the charts
	}
	b.screenshot("inspector")

	t.Log("picking a tick pauses on it")
	b.click("#ticks")
	b.until(`/^Tick \d+$/.test(document.querySelector("#span").textContent)`)
	const summary = `document.querySelector("#summary").textContent`
	paused := eval[string](b, summary)
	if later := eval[string](b, `new Promise((later) => setTimeout(() => later(%s), 1000))`, summary); later != paused {
		t.Errorf("while paused, %q became %q", paused, later)
	}
	const detail = `document.querySelector("#detail").textContent`
	frozen := eval[string](b, detail)
	eval[any](b, `document.querySelector("#find").oninput()`) // to pick nothing
	b.until(`%s.includes("Pick an entity")`, detail)
	b.do(chromedp.SendKeys(chromedp.CSS("#find"), regexp.MustCompile(`\d+`).FindString(frozen)))
	b.until(`%s === %q && %[1]s.includes("Its handoffs")`, detail, frozen)
	eval[any](b, `document.querySelector("#find").value = ""`)
	b.click("#pause")
	b.until(`%s !== %q`, summary, paused)
	b.phone()
	b.screenshot("inspector-phone")

	t.Log("names and components stay text")
	e := join(t, room, "--name", markup).do(`{"op":"spawn","kind":%q,"components":{%[1]q:%[1]q}}`, markup).Entity
	b.showsAsText("#members")
	b.do(chromedp.SendKeys(chromedp.CSS("#find"), fmt.Sprint(e)))
	b.until(`document.querySelector("#detail pre")?.textContent.includes("onerror")`)
	b.showsAsText("#detail")
	if outside := eval[[]string](b, `performance.getEntriesByType("resource").map((r) => r.name).filter((n) => !n.startsWith(location.origin))`); len(outside) > 0 {
		t.Errorf("the page fetched %v", outside)
	}
}

// crowd stands in for a room of 128 peers and 2,000 entities, all moving and changing hands.
type crowd struct{ start time.Time }

const crowdPeers, crowdEntities = 128, 2000

func (crowd) Trace(func(peer.PacketTrace)) {}

func (c crowd) Stats() peer.Stats {
	s := peer.Stats{BytesSent: uint64(time.Since(c.start) / time.Microsecond / 9), ServerConnected: true}
	for d := range peer.Domain(16) {
		s.Links = append(s.Links, peer.LinkStats{
			Domain: 2 + d*8, Backbone: d%3 == 0, RoundTrip: time.Duration(20+d*5) * time.Millisecond, Loss: float64(d%7) / 100,
			ClockOffset: time.Duration(math.Sin(float64(d)+time.Since(c.start).Seconds()/3) * 3e6),
		})
	}
	return s
}

func (c crowd) Inspect() peer.Inspection {
	seconds := time.Since(c.start).Seconds()
	world := peer.Inspection{Domain: 1, Host: 40, Tick: peer.Tick(seconds * 60)}
	for d := range peer.Domain(crowdPeers) {
		world.Members = append(world.Members, peer.Member{Domain: d + 1, Name: fmt.Sprint("player-", d+1)})
		for _, step := range []peer.Domain{1, 11, 47} {
			world.Edges = append(world.Edges, peer.Edge{A: d + 1, B: (d+step)%crowdPeers + 1, RoundTrip: 40 * time.Millisecond})
		}
	}
	for i := range crowdEntities {
		at := peer.Vec{X: math.Mod(float64(i)*618.034+seconds*20, 1000), Y: float64(i) / 2}
		world.Entities = append(world.Entities, peer.EntityState{
			Entity: peer.Entity(i + 1), Position: &at,
			Info: peer.Info{Kind: "npc", Holder: peer.Domain(int(at.X/62.5)+16*int(at.Y/125)) + 1, Focus: i%16 == 0},
		})
	}
	return world
}

func TestBrowserInspectorKeepsUpWithALargeRoom(t *testing.T) {
	inspector := inspect.New(crowd{time.Now()})
	defer inspector.Close()
	site := httptest.NewServer(inspector)
	t.Cleanup(site.Close)
	b := open(t, chromium(t), site.URL)
	b.desktop()
	b.until(`document.querySelector("#summary").textContent.includes("Members%dEntities%d") && document.querySelector("#handoffs tr")`, crowdPeers, crowdEntities)

	took := eval[[]float64](b, `new Promise((done) => {
		const took = [];
		new PerformanceObserver((list) => took.push(...list.getEntries().map((e) => e.duration)) >= 20 && done(took)).observe({type: "measure"});
	})`)
	slices.Sort(took)
	t.Logf("a redraw takes %.0f ms at the median, and %.0f ms at worst", took[len(took)/2], took[len(took)-1])
	eval[any](b, `document.querySelector("#room .scroll").scrollTo(0, 1e6)`)
	b.until(`document.querySelector("#members").textContent.includes("player-%d")`, crowdPeers)
	b.do(chromedp.SendKeys(chromedp.CSS("#find"), "1999"))
	b.until(`document.querySelector("#detail").textContent.includes("npc")`)
	b.click(`#room button[value="rtt"]`)
	b.until(`document.querySelector("#members tr").textContent.includes("player-122")`) // the last link is the longest
	b.screenshot("inspector-crowd")
	b.phone()
	b.screenshot("inspector-crowd-phone")
}
