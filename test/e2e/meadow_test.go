//go:build browser

package e2e

import (
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

func (b tab) key(kind input.DispatchKeyEventType, code string) {
	call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kind, Code: code})
}

// touch presses a point on the screen, or with none lets go.
func (b tab) touch(points ...*input.TouchPoint) {
	params := input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}}
	if len(points) > 0 {
		params.Type, params.TouchPoints = "touchStart", points
	}
	call(b, input.DispatchTouchEvent, params)
}

func TestBrowserPlaysTheMeadow(t *testing.T) {
	cmd := command(t, "meadow", "--addr", "127.0.0.1:0", "--loopback", "--bots", "3")
	cmd.Dir = root
	meadow := start(t, cmd)
	site, browser := meadow.says(t, `Play: +(\S+)`), chromium(t)
	room := strings.Replace(site, "http", "ws", 1) + "signal/meadow"
	native := join(t, room, "--build", "meadow/1", "--name", "watcher")
	find := func(id int) (found entity) { // On a busy machine a page may drop out for a while, and its avatar with it.
		eventually(t, func() error {
			reply := native.post(`{"op":"info","entity":%d}`, id)()
			found = reply.Info
			return need(reply.OK, "%s", reply.Message)
		})
		return found
	}
	small := chromedp.EmulateViewport(320, 240) // With no GPU, drawing is most of the test's work.
	enter := func(name string) (b tab, avatar entity) {
		before := native.state().Members
		b = open(t, browser, "about:blank")
		b.do(small, chromedp.Navigate(site+"?name="+url.QueryEscape(name)))
		eventually(t, func() error {
			for _, avatar = range native.world() {
				if avatar.Kind == "player" && !slices.Contains(before, *avatar.Holder) {
					return nil
				}
			}
			return need(false, "%s has no avatar", name)
		})
		return b, avatar
	}

	t.Log("a key press moves the avatar on a native peer")
	b, avatar := enter("Wren")
	b.until(`document.querySelector("li.me")`)
	b.key("keyDown", "ArrowLeft")
	eventually(t, func() error {
		return need(find(avatar.Entity).Position[0] < avatar.Position[0]-40, "the avatar has not moved")
	})
	b.key("keyUp", "ArrowLeft")

	t.Log("it picks up a lantern and carries it")
	native.do(`{"op":"spawn","kind":"lantern","policy":"request","position":[%v,%v]}`, find(avatar.Entity).Position[0], avatar.Position[1])
	var lantern entity
	eventually(t, func() error {
		if eval[string](b, `document.getElementById("use").textContent`) == "Pick up" {
			b.key("keyDown", "Space")
			b.key("keyUp", "Space")
		}
		for _, lantern = range native.world() {
			if lantern.Kind == "lantern" && *lantern.Holder == *avatar.Holder && find(lantern.Entity).Locked {
				return nil
			}
		}
		return need(false, "no lantern is carried")
	})
	for axis, keys := range [][2]string{{"KeyD", "KeyA"}, {"KeyS", "KeyW"}} { // to the middle
		middle, key := []float64{700, 450}[axis], keys[0]
		side := math.Signbit(find(lantern.Entity).Position[axis] - middle)
		if !side {
			key = keys[1]
		}
		b.key("keyDown", key)
		eventually(t, func() error {
			return need(math.Signbit(find(lantern.Entity).Position[axis]-middle) != side, "the lantern stays behind")
		})
		b.key("keyUp", key)
	}
	if *screenshots != "" {
		b.desktop()
		b.screenshot("meadow")
		b.do(small)
	}

	t.Log("a second tab walks by touch, and its name stays text")
	troll, walker := enter(markup)
	troll.phone()
	troll.showsAsText("#players")
	b.showsAsText("#players")
	troll.touch(&input.TouchPoint{X: 385, Y: 400})
	eventually(t, func() error {
		return need(find(walker.Entity).Position[0] > walker.Position[0]+20, "the avatar has not moved")
	})
	t.Log("a second finger comes and goes, and the walk goes on")
	first, second := &input.TouchPoint{X: 5, Y: 400, ID: new(1.0)}, &input.TouchPoint{X: 385, Y: 500, ID: new(2.0)}
	troll.touch()
	troll.touch(first)
	troll.touch(first, second)
	call(troll, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{second}})
	eventually(t, func() error {
		return need(find(walker.Entity).Position[0] < walker.Position[0]-20, "the avatar has stopped")
	})
	troll.touch()
	troll.screenshot("meadow-phone")

	t.Log("a blank name becomes a guest's, which a reload keeps, and a long one is cut")
	const mine = `document.querySelector("li.me bdi")?.textContent`
	troll.do(chromedp.Navigate(site + "?name=%20%E2%80%8B"))
	troll.until(`/^\w+ \(you\)$/.test(%s)`, mine)
	guest := eval[string](troll, mine)
	troll.do(chromedp.Reload())
	troll.until(`%s === %q`, mine, guest)
	troll.do(chromedp.Navigate(site + "?name=" + strings.Repeat("%C3%A9", 500)))
	troll.until(`%s?.endsWith("é… (you)")`, mine)

	t.Log("closing the tabs leaves every sheep and lantern with a holder")
	b.close()
	troll.close()
	eventually(t, func() error {
		members, world := native.state().Members, native.world()
		orphan := slices.ContainsFunc(world, func(e entity) bool { return !slices.Contains(members, *e.Holder) })
		return need(len(members) == 4 && len(world) == 3+31 && !orphan, "%d members, %d entities, orphans: %v", len(members), len(world), orphan)
	})
}
