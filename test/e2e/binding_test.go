//go:build browser

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

func TestBrowsersOfBothKindsAndNativePeersShareOneWorld(t *testing.T) {
	site, room, browser := serveBinding(t), newRoom(t), chromium(t)
	// At home, a member that merely vanishes keeps its avatar for longer than the test lasts.
	home := join(t, room, "--hide-after", "1h", "--drop-after", "2h")
	natives := []*player{home, join(t, room), join(t, room), join(t, room)}
	avatar := home.do(`{"op":"spawn","position":[0,0],"focus":true,"components":{"id":9007199254740993}}`).Entity
	wolf := home.do(`{"op":"spawn","policy":"proximity","position":[100,0],"components":{"hp":9}}`).Entity
	gem := home.do(`{"op":"spawn","policy":"request"}`).Entity
	agree(t, 3, natives...)

	chromiumTab := open(t, browser, site)
	a, b := joinFromPage(chromiumTab, room, ""), joinFromPage(firefox(t, site), room, "")
	everyone := []member{natives[0], natives[1], natives[2], natives[3], a, b}
	a.until(`heard.some((e) => e.entity === %d && e.components.id === 9007199254740993n)`, avatar)
	visitor := eval[int](a, `peer.spawn({position: [900, 0], focus: true, components: {id: 18446744073709551615n}})`)
	if got := string(home.hears("spawned", visitor).Components["id"]); got != "18446744073709551615" {
		t.Errorf("a bigint arrived as %s", got)
	}
	agree(t, 4, everyone...)
	eventually(t, func() error { return need(slices.Contains(a.state().Links, b.domain), "the two pages have no link") })
	if got := eval[string](a, `peer.set(%d, {components: {hp: 0}}).catch((e) => e.code)`, wolf); got != "not_holder" {
		t.Errorf("a write to another's entity gave %q", got)
	}

	t.Log("a lease passes from native to browser and back")
	eval[any](a, `peer.set(%d, {position: [101, 0]})`, visitor)
	a.until(`heard.some((e) => e.event === "acquired" && e.entity === %d)`, wolf)
	eval[any](a, `peer.set(%d, {components: {hp: 8}}).then(() => peer.set(%d, {position: [900, 0]}))`, wolf, visitor)
	home.hears("acquired", wolf)
	if hp := string(home.do(`{"op":"info","entity":%d}`, wolf).Info.Components["hp"]); hp != "8" {
		t.Errorf("the wolf came back with %s hp", hp)
	}

	t.Log("a page answers messages")
	eval[any](a, `(peer.on("message", (m) => peer.reply(m.id, m.data + 1)), peer.listen("add"))`)
	if got := eval[int](b, `peer.send({entity: %d, channel: "add"}, 41)`, visitor); got != 42 {
		t.Errorf("the reply is %d", got)
	}

	t.Log("a handler answers a typed call, and one that throws is undone")
	eval[any](b, `peer.spawn({kind: "chest", components: {gold: 9}}).then(() => peer.method("take").handle((amount, {entity}) => {
		const gold = peer.get(entity).components.gold - amount;
		peer.set(entity, {components: {gold}}).catch(() => {});
		if (gold < 0) throw new Error("too greedy");
		return gold;
	}))`)
	a.until(`(window.chest = peer.query({kind: "chest"})[0])`)
	if got := eval[string](a, `Promise.all([4, 6, 1].map((n) => peer.method("take").call(chest.entity, n).catch((e) => e.message))).then(String)`); got != "5,denied: too greedy,4" {
		t.Errorf("the calls gave %s", got)
	}
	a.until(`chest.components.gold === 4`)
	eval[any](b, `peer.despawn(peer.query({kind: "chest"})[0].entity)`)

	t.Log("a view plays a native peer's motion back through the places between")
	eval[any](b, `((view) => (window.drawn = new Set(), peer.on("frame", () => drawn.add(view.get(%d)[1]))))(peer.view())`, avatar)
	step := 0
	eventually(t, func() error {
		step++
		home.do(`{"op":"set","entity":%d,"position":[0,%d]}`, avatar, step%2)
		return need(eval[bool](b, `[...drawn].some((y) => y > 0.1 && y < 0.9)`), "the view only jumps")
	})

	t.Log("closing a tab is a polite leave, and orphans nothing")
	eval[any](a, `peer.request(%d).then(() => peer.set(%d, {position: [101, 0]}))`, gem, visitor)
	heldBy(t, home, wolf, a.domain)
	eval[any](a, `peer.set(%d, {components: {last: "word"}})`, gem)
	chromiumTab.close()
	home.hears("despawned", visitor)
	agree(t, 3, slices.Delete(everyone, 4, 5)...)
	if got := string(home.do(`{"op":"info","entity":%d}`, gem).Info.Components["last"]); got != `"word"` {
		t.Errorf("the tab's last write became %s", got)
	}

	eval[any](b, `peer.leave()`)
	agree(t, 3, natives...)
	if got := eval[string](b, `peer.world().catch((e) => e.code)`); got != "closed" {
		t.Errorf("a call after leaving gave %q", got)
	}
}

func TestBrowserInTheBackgroundRelaysAndHandsItsLeasesOn(t *testing.T) {
	site, room, browser := serveBinding(t), newRoom(t), chromium(t)
	hubTab := open(t, browser, site, chromedp.WithNewWindow(false))
	hub := joinFromPage(hubTab, room, `topology: "star"`)
	eval[int](hub, `peer.spawn({position: [0, 0], focus: true})`)
	wolf := eval[int](hub, `peer.spawn({policy: "proximity", position: [1, 0]})`)
	// In a star, all that passes between these two passes through the page.
	a, b := join(t, room, "--topology", "star"), join(t, room, "--topology", "star")
	avatar := a.do(`{"op":"spawn","position":[500,0],"focus":true}`).Entity
	agree[member](t, 3, hub, a, b)

	open(t, browser, "about:blank", chromedp.WithNewWindow(false))
	hub.until(`document.hidden`)
	heldBy(t, b, wolf, a.domain)
	for _, p := range []*player{a, b} {
		eventually(t, func() error { return need(slices.Equal(p.state().Links, []int{hub.domain}), "not yet a star") })
	}
	// A hidden tab's timers fire once a second, so this many round trips would outlast patience on those alone.
	for start, n := time.Now(), 0; n < 100 || time.Since(start) < 5*time.Second; n++ {
		if a.do(`{"op":"send","peer":%d,"data":%d}`, b.domain, n); time.Since(start) > patience/2 {
			t.Fatalf("only %d round trips went through the hidden tab", n)
		}
	}
	a.do(`{"op":"set","entity":%d,"components":{"relayed":true}}`, avatar)
	b.hears("changed", avatar)
	if slices.ContainsFunc(b.heard(), func(l line) bool { return l.Event == "left" }) {
		t.Error("a member dropped out while the tab was hidden")
	}

	call(hubTab, page.BringToFront, cdp.Empty{})
	heldBy(t, b, wolf, hub.domain)
	agree[member](t, 3, hub, a, b)
}
