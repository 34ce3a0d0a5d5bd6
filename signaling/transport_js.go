package signaling

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"syscall/js"
)

// tlsConfig stands in for tls.Config, which a browser build must not link.
type tlsConfig = struct{}

const (
	// inboxSize is how many frames may wait for Receive. A browser cannot be
	// told to stop reading, so one more ends the socket.
	inboxSize = 4096
	// maxBuffered bounds the bytes that the browser holds for the network.
	maxBuffered = 4 << 20
)

// browserTransport is the browser's WebSocket. Its callbacks never block.
type browserTransport struct {
	ws       js.Value
	handlers map[string]js.Func
	inbox    chan []byte
	done     chan struct{} // closed once err is set
	err      error
}

func (d WebSocket) open(ctx context.Context, u *url.URL, token string) (transport, error) {
	if token != "" { // a page cannot set headers on a WebSocket
		u.RawQuery += "&token=" + url.QueryEscape(token)
	}
	ws, ok := newWebSocket(u.String())
	if !ok {
		return nil, errors.New("the browser will not open this URL; an https:// page needs wss://")
	}
	t := &browserTransport{
		ws:       ws,
		handlers: map[string]js.Func{},
		inbox:    make(chan []byte, inboxSize),
		done:     make(chan struct{}),
	}
	opened := make(chan struct{})
	t.on("onopen", func(js.Value) { close(opened) })
	t.on("onmessage", t.receive)
	t.on("onclose", func(e js.Value) {
		t.fail(closure(e.Get("code").Int(), e.Get("reason").String()))
	})
	select {
	case <-opened:
		return t, nil
	case <-t.done:
		return nil, askWhy(ctx, u)
	case <-ctx.Done():
		t.abort()
		return nil, fmt.Errorf("reach the signal server: %w", ctx.Err())
	}
}

// newWebSocket reports false if the constructor throws. The exception is
// dropped because it quotes the URL.
func newWebSocket(url string) (ws js.Value, ok bool) {
	defer func() { ok = recover() == nil }()
	return js.Global().Get("WebSocket").New(url), true
}

// askWhy learns why an upgrade failed. A browser hides the status from the
// page, so this repeats the request as a plain GET, which Dunlin's server puts
// through the same checks.
func askWhy(ctx context.Context, u *url.URL) error {
	unreachable := errors.New("reach the signal server: the WebSocket did not open")
	options := js.Global().Get("Object").New()
	options.Set("cache", "no-store")
	answer, ok := await(ctx, js.Global().Call("fetch", "http"+strings.TrimPrefix(u.String(), "ws"), options))
	if !ok {
		return unreachable
	}
	// These are complaints that the GET itself is no upgrade: the first from a
	// stock server, the second from ours when it has no other objection.
	const badRequest, upgradeRequired = 400, 426
	status := answer.Get("status").Int()
	text, ok := await(ctx, answer.Call("text"))
	if !ok || status == upgradeRequired || status == badRequest && !strings.HasPrefix(text.String(), "{") {
		return unreachable
	}
	body := text.String()
	return refusal(status, []byte(body[:min(len(body), maxReason)]))
}

// await waits for a promise, and reports whether it was fulfilled in time.
func await(ctx context.Context, promise js.Value) (js.Value, bool) {
	settled := make(chan js.Value, 1)
	var then js.Func
	then = js.FuncOf(func(_ js.Value, args []js.Value) any {
		then.Release()
		settled <- args[0].Index(0)
		return nil
	})
	js.Global().Get("Promise").Call("allSettled", js.Global().Get("Array").Call("of", promise)).Call("then", then)
	select {
	case outcome := <-settled:
		return outcome.Get("value"), outcome.Get("status").String() == "fulfilled"
	case <-ctx.Done():
		return js.Undefined(), false
	}
}

func (t *browserTransport) on(property string, handle func(event js.Value)) {
	t.handlers[property] = js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
	t.ws.Set(property, t.handlers[property])
}

func (t *browserTransport) receive(event js.Value) {
	data := event.Get("data")
	if data.Type() != js.TypeString {
		return
	}
	frame := []byte(data.String())
	if len(frame) > maxEvent {
		t.fail(errors.New("the server sent a frame larger than 2 MiB"))
		return
	}
	select {
	case t.inbox <- frame:
	default:
		t.fail(errors.New("events are arriving faster than they are received"))
	}
}

// fail needs no lock: wasm has one thread, and nothing here yields it.
func (t *browserTransport) fail(err error) {
	if t.err != nil {
		return
	}
	t.err = err
	close(t.done)
	for property, handler := range t.handlers {
		t.ws.Set(property, js.Null())
		handler.Release()
	}
	t.ws.Call("close")
}

func (t *browserTransport) read() ([]byte, error) {
	select {
	case frame := <-t.inbox:
		return frame, nil
	case <-t.done:
		if len(t.inbox) > 0 {
			return <-t.inbox, nil
		}
		return nil, t.err
	}
}

func (t *browserTransport) write(frame []byte) error {
	if t.ws.Get("bufferedAmount").Int() > maxBuffered {
		t.fail(errors.New("the server has stopped reading"))
	}
	if t.err == nil {
		t.ws.Call("send", string(frame))
	}
	return t.err
}

func (t *browserTransport) ping() error { return nil }

func (t *browserTransport) ponged() bool { return true }

// goodbye is empty because the browser's close, in abort, is already polite.
func (t *browserTransport) goodbye() {}

func (t *browserTransport) abort() { t.fail(ErrClosed) }
