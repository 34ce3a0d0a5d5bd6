//go:build browser

package e2e

import (
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// project is a game's folder, with the package installed from its tarball.
type project struct {
	t   *testing.T
	dir string
}

func (p project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "NO_COLOR=1")
	return cmd
}

func (p project) run(name string, args ...string) string {
	p.t.Helper()
	out, err := p.command(name, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// newProject is the example game, with testdata's bot and types beside its own source.
func newProject(t *testing.T) project {
	p, example := project{t, t.TempDir()}, filepath.Join(root, "examples", "web")
	must(t, os.CopyFS(filepath.Join(p.dir, "src"), os.DirFS(filepath.Join(example, "src"))))
	must(t, os.CopyFS(filepath.Join(p.dir, "src"), os.DirFS("testdata")))
	for _, name := range []string{"package.json", "tsconfig.json", "index.html"} {
		content, err := fs.ReadFile(os.DirFS(example), name)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(p.dir, name), content, 0o600))
	}
	p.run("npm", "pack", "--silent", binding(t))
	tarballs, _ := filepath.Glob(filepath.Join(p.dir, "dunlin-*.tgz"))
	p.run("npm", "pkg", "set", "dependencies.dunlin=file:"+tarballs[0])
	p.run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline")
	return p
}

func TestPackageWorksInAFreshProject(t *testing.T) {
	p := newProject(t)

	t.Run("a Node bot links with a native peer", func(t *testing.T) {
		room := newRoom(t)
		native := join(t, room)
		const fromGo = `{"$map":[[1,{"$bytes":"AQID"}],[2,{"$tag":[99,{"$cbor":"Yf8="}]}]]}`
		lamp := native.do(`{"op":"spawn","kind":"lamp","policy":"request","components":{"slots":%s}}`, fromGo).Entity
		bot := start(t, p.command("node", "src/bot.js", room, checkServers(t)))
		if status := bot.status(t); status != 0 || !strings.Contains(bot.output.String(), "a second bot is denied") {
			t.Fatalf("exit status %d", status)
		}
		heldBy(t, native, lamp, native.domain)
		if got := native.world()[0].Components; string(got["lit"]) != "true" || string(got["slots"]) != fromGo {
			t.Errorf("the lamp came back with %s", got)
		}
	})

	t.Run("the example plays under Vite, built and in development", func(t *testing.T) {
		project{t, p.dir}.run("npm", "run", "build") // which checks the types
		built := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(p.dir, "dist"))))
		t.Cleanup(built.Close)
		vite := start(t, p.command("node", "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0"))
		playRink(t, built.URL+"/", vite.says(t, `(http://127\.0\.0\.1:\d+/)`))
	})
}

// playRink has a player from each site meet, and one of them score.
func playRink(t *testing.T, sites ...string) {
	room, browser := newRoom(t), chromium(t)
	watcher := join(t, room, "--build", "rink/1")
	var tabs []tab
	for i, site := range sites {
		b := open(t, browser, fmt.Sprintf("%s?loopback&name=%s&room=%s", site, []string{"Ada", "Wren"}[i], room))
		b.until(`document.querySelector("#status").textContent.startsWith("Point")`)
		tabs = append(tabs, b)
	}
	eventually(t, func() error { return need(len(watcher.world()) == 4, "want a board, a puck and two skaters") })
	red, blue := tabs[0], tabs[1]
	blue.do(chromedp.Reload()) // It gets the same skater back, and makes no second one.
	blue.until(`document.querySelector("#status").textContent.startsWith("Point")`)
	red.desktop()
	blue.phone()

	// Red's canvas is drawn small, and has its size back only as the pointer moves, before a frame has drawn it again.
	eval[any](red, `document.querySelector("canvas").style.maxHeight = "100px"`)
	red.until(`document.querySelector("canvas").height === 100`)

	// Blue stands aside, and red comes at the puck along the middle line, so the shot goes straight in.
	point := func(b tab, x, y int) {
		eval[any](b, `((canvas) => {
			canvas.style.maxHeight = "";
			const {left, top, width, height} = canvas.getBoundingClientRect();
			canvas.dispatchEvent(new PointerEvent("pointermove", {isPrimary: true, clientX: left + width / 2 + %d, clientY: top + height / 2 + %d}));
		})(document.querySelector("canvas"))`, x, y)
	}
	point(blue, 100, -150)
	point(red, -200, 0)
	eventually(t, func() error {
		offMiddle := map[string]float64{}
		for _, e := range watcher.world() {
			if e.Kind == "skater" {
				offMiddle[string(e.Components["team"])] = math.Abs(e.Position[1])
			}
		}
		return need(len(offMiddle) == 2 && offMiddle[`"red"`] < 1 && offMiddle[`"blue"`] > 155, "the skaters are %v from the middle line", offMiddle)
	})
	point(red, -60, 0)
	blue.until(`document.querySelector("#red").textContent + document.querySelector("#blue").textContent !== "00"`)
	if count := len(watcher.world()); count != 4 {
		t.Errorf("the rink has %d entities", count)
	}
	red.screenshot("rink")
	blue.screenshot("rink-phone")
}
