//go:build browser

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dunlin/dunlin/signaling/server"
)

func TestBrowserReloadWithAKeyIsTheSamePlayer(t *testing.T) {
	room, b := newRoom(t), open(t, chromium(t), serveBinding(t))
	home := join(t, room)
	before := joinFromPage(b, room, "key: dunlin.storedKey()")
	avatar := eval[int](b, `peer.spawn({components: {gold: 500}})`)
	home.hears("spawned", avatar)

	b.do(chromedp.Reload())
	after := joinFromPage(b, room, "key: dunlin.storedKey()")
	if !eval[bool](b, `heldAtJoin.some((e) => e.entity === %d && e.components.gold === 500)`, avatar) {
		t.Error("the page did not have its avatar as soon as it had joined")
	}
	if agree[member](t, 1, home, after); after.domain != before.domain {
		t.Errorf("domain %d became %d", before.domain, after.domain)
	}
}

func TestBrowserBackButtonNeverRestoresADeadPeer(t *testing.T) {
	room, site := newRoom(t), serveBinding(t)
	b := open(t, chromium(t), site)
	goAway := func() { b.do(chromedp.Navigate(site + "/elsewhere")) }
	goBack := func() {
		eval[any](b, `void setTimeout(() => history.back())`)
		eventually(t, func() error {
			path, err := b.evaluate(`location.pathname`)
			return need(err == nil && path == "/", "the page is at %q: %v", path, err)
		})
	}

	t.Log("a player who is alone comes back to its world, and others can join it")
	player := joinFromPage(b, room, "")
	avatar := eval[int](b, `peer.spawn({components: {gold: 500}})`)
	goAway()
	goBack()
	eval[any](b, `peer.set(%d, {components: {gold: 501}})`, avatar)
	eventually(t, func() error { return need(player.state().ServerConnected, "the page has not redialled") })
	guest := join(t, room, "--hide-after", "1h", "--drop-after", "2h")
	if gold := string(agree[member](t, 1, guest, player)[0].Components["gold"]); gold != "501" {
		t.Errorf("the avatar has %s gold", gold)
	}

	t.Log("among others, a player with no key leaves, and Back loads the page afresh")
	goAway()
	guest.hears("despawned", avatar)
	goBack()
	eventually(t, func() error {
		kind, err := b.evaluate(`typeof peer`)
		return need(err == nil && kind == "undefined", "the old peer is still there: %v", err)
	})
}

func TestBrowserAsksForItsTokenAtEachDial(t *testing.T) {
	secret := strings.Repeat("s", 32)
	signal, addr := signalServer(t, "127.0.0.1:0", "--token-secret", secret)
	mint := func() string {
		token, err := server.Token{Subject: "ada", Expires: time.Now().Add(time.Hour)}.Sign(secret)
		must(t, err)
		return token
	}
	b := open(t, chromium(t), serveBinding(t))
	eval[any](b, `window.token = %q`, mint())
	player := joinFromPage(b, "ws://"+addr+"/room", "token: async () => token")

	secret = strings.Repeat("t", 32) // The first token is no good now.
	eval[any](b, `window.token = %q`, mint())
	signal.kill()
	eventually(t, func() error { return need(!player.state().ServerConnected, "the page has not noticed") })
	signalServer(t, addr, "--token-secret", secret)
	eventually(t, func() error { return need(player.state().ServerConnected, "the page has not come back") })
}
