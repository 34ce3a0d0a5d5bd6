//go:build interop

package interop

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/dunlin/dunlin/signaling/server"
)

const page = `<script src="/bin/wasm_exec.js"></script><script>
const go = new Go();
WebAssembly.instantiateStreaming(fetch("/bin/browser.wasm"), go.importObject).then((wasm) => go.run(wasm.instance));
</script>`

func TestTheClientInABrowser(t *testing.T) {
	room := func(name string, flags ...string) string {
		url, _ := serve(t, name, flags...)
		return url + "/room"
	}
	const played = ` ICE servers; 1 3"héllo" left`
	cases := [][2]string{
		{room("matchbox_server"), "0" + played},
		{room("signal", "--token-secret", "s", "--turn-addr", "127.0.0.1:0"), "2" + played},
		{room("signal", "--token-secret", "another"), "refused 401: the access token is not valid"},
		{room("signal", "--origins", "https://game.example"), "refused 403: pages from this origin may not connect"},
		{room("signal", "--max-room-size", "1"), "refused 409: room is full (1 of 1)"},
		{room("signal", "--max-connections", "1"), "try again: the signal server is unavailable"},
		{"ws://" + freeAddr(t), "try again: reach the signal server"},
		{silent(t), "try again: signaling socket lost: timeout"},
	}
	token, _ := server.Token{Expires: time.Now().Add(time.Hour)}.Sign("s")
	query := url.Values{"token": {token}}
	for _, c := range cases {
		query.Add("url", c[0])
	}

	reports := make(chan string, 1)
	mux := http.NewServeMux()
	mux.Handle("/bin/", http.StripPrefix("/bin/", http.FileServer(http.Dir(built(t, "")))))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	mux.HandleFunc("/report", func(_ http.ResponseWriter, r *http.Request) {
		report, _ := io.ReadAll(r.Body)
		reports <- string(report)
	})
	web := httptest.NewServer(mux)
	defer web.Close()
	browse(t, web.URL+"/?"+query.Encode())

	select {
	case report := <-reports:
		for _, c := range cases {
			var got string
			if got, report, _ = strings.Cut(report, "\n"); !strings.HasPrefix(got, c[1]) {
				t.Errorf("got %q, want %q", got, c[1])
			}
		}
	case <-time.After(time.Minute):
		t.Fatal("the page never reported")
	}
}

// silent is a server that greets each socket, and then seems to have gone.
func silent(t *testing.T) string {
	t.Helper()
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer ws.Close()
		_ = ws.WriteMessage(websocket.TextMessage, []byte(`{"IdAssigned":"page","Echo":true}`))
		<-t.Context().Done()
	}))
	t.Cleanup(web.Close)
	return "ws" + strings.TrimPrefix(web.URL, "http")
}

func browse(t *testing.T, url string) {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	browser := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("CHROMIUM"), "chromium"), args...)
	// Its children would otherwise go on writing to the profile.
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	browser.Cancel = func() error { return syscall.Kill(-browser.Process.Pid, syscall.SIGKILL) }
	if err := browser.Start(); err != nil {
		t.Fatalf("%v; set CHROMIUM to the browser's path", err)
	}
	t.Cleanup(func() { _ = browser.Wait() })
}
