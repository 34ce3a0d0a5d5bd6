//go:build browser

package e2e

import (
	"cmp"
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder to save screenshots in")

// markup is what a troll would call themselves.
const markup = `<img src=x onerror=pwned=1><b>`

// chromium starts a headless browser. It throttles hidden tabs as a real one
// does, and reaches nothing but loopback.
func chromium(t testing.TB) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-timer-throttling", false),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-features", "WebRtcHideLocalIpsWithMdns,MediaRouter,Translate"),
		chromedp.Flag("allow-loopback-in-peer-connection", true),
	)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, quit := chromedp.NewContext(ctx)
	t.Cleanup(quit)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium, which must be on the PATH or named by $CHROMIUM: %v", err)
	}
	// Only a page that may use the microphone is told of every interface, loopback included.
	if _, err := chromedp.CallBrowser(ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "microphone"}, Setting: browser.PermissionSettingGranted,
	}); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// refusedOnPurpose recognises what Chromium logs when a server refuses a page, or is down, which some tests arrange.
func refusedOnPurpose(message string) bool {
	return strings.Contains(message, "WebSocket connection to") || strings.Contains(message, "Failed to load resource")
}

// tab is a page. An error on its console fails the test.
type tab struct {
	t   testing.TB
	ctx context.Context
}

// open loads url in a window of its own, unless an option says otherwise.
func open(t testing.TB, parent context.Context, url string, options ...chromedp.ContextOption) tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(parent, options...)
	console, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for message, err := range console {
			if err == nil && (message.IsException() || message.Type == "error" && !refusedOnPurpose(message.String())) {
				t.Errorf("%s: %v", url, message)
			} else if err == nil {
				t.Logf("%s: %v", url, message)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-watched })
	b := tab{t, ctx}
	b.do(chromedp.Navigate(url))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func call[P, R any](b tab, command cdp.Command[P, R], params P) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, command, params); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) test() testing.TB { return b.t }

func (b tab) evaluate(script string) (string, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
}

func (b tab) until(format string, args ...any) {
	b.t.Helper()
	until(b, format, args...)
}

// click aims at where an element is, as a user does: a live page may replace the element meanwhile.
func (b tab) click(selector string) {
	b.t.Helper()
	at := eval[[2]float64](b, `((e) => {
		e.scrollIntoView({block: "nearest"});
		const {x, y, width, height} = e.getBoundingClientRect();
		return [x + width / 2, y + height / 2];
	})(document.querySelector(%q))`, selector)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// showsAsText waits for markup to appear in an element, and checks that it did nothing.
func (b tab) showsAsText(selector string) {
	b.t.Helper()
	b.until(`document.querySelector(%q).textContent.includes(%q)`, selector, markup)
	if eval[bool](b, `"pwned" in window || document.querySelector("img, b") !== null`) {
		b.t.Error("a member's text became HTML")
	}
}

// close closes the tab as its user would.
func (b tab) close() { call(b, page.Close, cdp.Empty{}) }

func (b tab) desktop() { b.do(chromedp.EmulateViewport(1400, 900)) }

func (b tab) phone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(390, 780, chromedp.EmulateScale(2), chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.until(`innerWidth === 390 && document.documentElement.scrollWidth <= 390`)
}

func (b tab) screenshot(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	eval[any](b, `new Promise((drawn) => setTimeout(drawn, 1000))`)
	png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
