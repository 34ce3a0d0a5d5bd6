//go:build !js

package signaling

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

type tlsConfig = tls.Config

// nativeTransport is a gorilla WebSocket.
type nativeTransport struct {
	ws *websocket.Conn
	// patience is how long the server may leave a write waiting.
	patience time.Duration
	pong     atomic.Bool
	// failed is the first error of a read. gorilla panics if it is read on for long.
	failed error
}

func (d WebSocket) open(ctx context.Context, u *url.URL, token string) (transport, error) {
	header := http.Header{}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	// gorilla heeds a context's deadline during the handshake, but not its
	// cancellation.
	release, abandon := func() bool { return true }, func() {}
	dialer := websocket.Dialer{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: withoutHTTP2(d.TLS),
		NetDialContext: func(dialCtx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialCtx, network, addr)
			if err == nil {
				abandon = func() { _ = conn.Close() }
				release = context.AfterFunc(ctx, abandon)
			}
			return conn, err
		},
	}
	ws, answer, err := handshake(ctx, &dialer, u, header)
	if !release() {
		err = ctx.Err()
	}
	if errors.Is(err, websocket.ErrBadHandshake) {
		defer answer.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(answer.Body, maxReason))
		return nil, refusal(answer.StatusCode, body)
	}
	if err != nil {
		abandon()
		return nil, fmt.Errorf("reach the signal server: %w", err)
	}
	t := &nativeTransport{ws: ws, patience: 3 * d.KeepAlive}
	ws.SetReadLimit(maxEvent)
	ws.SetPongHandler(func(string) error {
		t.pong.Store(true)
		return nil
	})
	return t, nil
}

// handshake survives gorilla 1.5.3, which panics if a proxy refuses CONNECT with
// no reason phrase. A dial runs on the peer's goroutine, where no game could recover.
func handshake(ctx context.Context, dialer *websocket.Dialer, u *url.URL, header http.Header) (ws *websocket.Conn, answer *http.Response, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the proxy refused the connection, or its reply cannot be read")
		}
	}()
	return dialer.DialContext(ctx, u.String(), header)
}

// withoutHTTP2 allows for a config that is shared with an http.Transport, which
// adds h2 to it. gorilla would offer that, and cannot speak it.
func withoutHTTP2(config *tls.Config) *tls.Config {
	config = config.Clone()
	if config != nil {
		config.NextProtos = nil
	}
	return config
}

func (t *nativeTransport) deadline() time.Time { return time.Now().Add(t.patience) }

func (t *nativeTransport) read() ([]byte, error) {
	if t.failed != nil {
		return nil, t.failed
	}
	_, frame, err := t.ws.ReadMessage()
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		err = closure(closed.Code, closed.Text)
	}
	t.failed = err
	return frame, err
}

func (t *nativeTransport) write(frame []byte) error {
	_ = t.ws.SetWriteDeadline(t.deadline()) // gorilla only records it
	return unlessClosing(t.ws.WriteMessage(websocket.TextMessage, frame))
}

func (t *nativeTransport) ping() error {
	return unlessClosing(t.ws.WriteControl(websocket.PingMessage, nil, t.deadline()))
}

func (t *nativeTransport) ponged() bool { return t.pong.Swap(false) }

// unlessClosing hides the failure of a write after gorilla has answered a close
// frame. The reader is about to return the server's reason, which must come first.
func unlessClosing(err error) error {
	if errors.Is(err, websocket.ErrCloseSent) {
		return nil
	}
	return err
}

func (t *nativeTransport) goodbye() {
	_ = t.ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), t.deadline())
}

func (t *nativeTransport) abort() { _ = t.ws.NetConn().Close() }
