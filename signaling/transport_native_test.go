//go:build !js

package signaling

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/gorilla/websocket"
)

func TestAProxysOddReplyIsAnError(t *testing.T) {
	for _, reply := range []string{"HTTP/1.1 403\r\n\r\n", "HTTP/1.0 502\r\nContent-Length: 0\r\n\r\n", "HTTP/1.1 200\r\n\r\n", "junk\r\n\r\n", ""} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, reply)
			_ = conn.Close()
		}))
		via, _ := url.Parse(proxy.URL)
		//nolint:bodyclose // there is no answer
		_, _, err := handshake(t.Context(), &websocket.Dialer{Proxy: http.ProxyURL(via)}, &url.URL{Scheme: "ws", Host: via.Host}, nil)
		if err == nil {
			t.Errorf("%q opened a socket", reply)
		}
		proxy.Close()
	}
}
