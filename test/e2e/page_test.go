//go:build browser

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	"github.com/dunlin/dunlin/web"
)

// webPage is an open page, in either browser.
type webPage interface {
	test() testing.TB
	// evaluate awaits an expression whose value is a string.
	evaluate(script string) (string, error)
}

// eval returns the value of a JavaScript expression, which may use await.
func eval[T any](b webPage, format string, args ...any) (value T) {
	b.test().Helper()
	script := fmt.Sprintf(format, args...)
	text, err := b.evaluate(`(async () => JSON.stringify(await (` + script + `) ?? null, (_, v) => typeof v === "bigint" ? JSON.rawJSON(String(v)) : v) ?? "null")()`)
	if err == nil {
		err = json.Unmarshal([]byte(text), &value)
	}
	if err != nil {
		b.test().Fatalf("%s: %v", script, err)
	}
	return value
}

// until waits for a JavaScript condition.
func until(b webPage, format string, args ...any) {
	b.test().Helper()
	condition := fmt.Sprintf(format, args...)
	eventually(b.test(), func() error {
		return need(eval[bool](b, "Boolean(%s)", condition), "still false: %s\n%.600s", condition, eval[string](b, "document.body.innerText"))
	})
}

var buildBinding = sync.OnceValue(func() error { return web.Build(context.Background(), filepath.Join(scratch, "dunlin")) })

// binding returns the folder of the npm package.
func binding(tb testing.TB) string {
	if err := buildBinding(); err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(scratch, "dunlin")
}

// serveBinding serves the package as plain files, and testdata, beside a page that imports it with a script tag.
// A page whose URL has ?isolated gets a finer clock.
func serveBinding(tb testing.TB) (url string) {
	mux := http.NewServeMux()
	mux.Handle("/dunlin/", http.StripPrefix("/dunlin", http.FileServer(http.Dir(binding(tb)))))
	mux.Handle("/testdata/", http.FileServer(http.Dir(".")))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("isolated") {
			w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
			w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
		}
		_, _ = io.WriteString(w, `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><body>
			<script type="module">import * as dunlin from "/dunlin/dunlin.js"; window.dunlin = dunlin;</script>`)
	})
	site := httptest.NewServer(mux)
	tb.Cleanup(site.Close)
	return site.URL
}

// webPlayer is a page with a joined peer in window.peer, and its events in window.heard.
type webPlayer struct {
	webPage
	domain int
}

// joinFromPage joins with these further options, which are JavaScript.
func joinFromPage(b webPage, room, options string) webPlayer {
	b.test().Helper()
	return webPlayer{b, eval[int](b, `dunlin.join(%q, {loopback: true, %s}).then((peer) => {
		Object.assign(window, {peer, heard: [], heldAtJoin: peer.held()});
		for (const name of ["joined", "left", "spawned", "acquired", "lost", "closed"]) peer.on(name, (e) => heard.push(e));
		return peer.domain;
	})`, room, options)}
}

func (w webPlayer) world() []entity { return eval[[]entity](w, `peer.world()`) }
func (w webPlayer) state() line     { return eval[line](w, `peer.status()`) }

func (w webPlayer) until(format string, args ...any) {
	w.test().Helper()
	until(w, format, args...)
}
