//go:build browser

package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// firefoxSettings keep Firefox on loopback: WebRTC uses no other interface, and all else goes to a proxy that refuses it.
// Only a page that may use the microphone is told of every interface.
const firefoxSettings = `
user_pref("media.peerconnection.ice.loopback", true);
user_pref("media.peerconnection.ice.force_interface", "lo");
user_pref("media.peerconnection.ice.obfuscate_host_addresses", false);
user_pref("media.navigator.permission.disabled", true);
user_pref("permissions.default.microphone", 1);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.forceResolve", "127.0.0.1");
user_pref("network.proxy.type", 1);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", %[1]s);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", %[1]s);
`

// firefoxTab is a page in Firefox, driven over WebDriver BiDi.
type firefoxTab struct {
	t       *testing.T
	socket  *websocket.Conn
	context string
}

// firefox starts a headless Firefox, and loads a page in it.
func firefox(t *testing.T, page string) *firefoxTab {
	t.Helper()
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	proxyURL, _ := url.Parse(proxy.URL)
	profile, err := os.MkdirTemp(scratch, "firefox-")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), fmt.Appendf(nil, firefoxSettings, proxyURL.Port()), 0o600))

	cmd := exec.Command(cmp.Or(os.Getenv("FIREFOX"), "firefox"), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "HOME="+profile), time.Second
	socket, response, err := websocket.DefaultDialer.Dial(start(t, cmd).says(t, `listening on (ws://\S+)`)+"/session", nil)
	must(t, err)
	_ = response.Body.Close()
	t.Cleanup(func() { _ = socket.Close() })

	b := &firefoxTab{t: t, socket: socket}
	var tree struct{ Contexts []struct{ Context string } }
	must(t, b.command("session.new", `{"capabilities":{}}`, nil))
	must(t, b.command("browsingContext.getTree", `{}`, &tree))
	b.context = tree.Contexts[0].Context
	must(t, b.command("browsingContext.navigate", fmt.Sprintf(`{"context":%q,"url":%q,"wait":"complete"}`, b.context, page), nil))
	return b
}

// command waits for its answer. The session has subscribed to no events, so that is the next message.
func (b *firefoxTab) command(method, params string, result any) error {
	_ = b.socket.SetReadDeadline(time.Now().Add(patience))
	if err := b.socket.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"id":1,"method":%q,"params":%s}`, method, params)); err != nil {
		return err
	}
	answer := struct {
		Error, Message string
		Result         any
	}{Result: result}
	if err := b.socket.ReadJSON(&answer); err != nil {
		return err
	}
	return need(answer.Error == "", "%s: %s: %s", method, answer.Error, answer.Message)
}

func (b *firefoxTab) test() testing.TB { return b.t }

func (b *firefoxTab) evaluate(script string) (string, error) {
	expression, _ := json.Marshal(script)
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := b.command("script.evaluate", fmt.Sprintf(`{"expression":%s,"target":{"context":%q},"awaitPromise":true}`, expression, b.context), &outcome)
	if outcome.ExceptionDetails != nil {
		return "", errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}
