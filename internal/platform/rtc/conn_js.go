package rtc

import (
	"encoding/json"
	"errors"
	"fmt"
	"syscall/js"

	"github.com/dunlin/dunlin/mesh"
	"github.com/dunlin/dunlin/signaling"
)

// Net stands in for pion's network type, which a browser build must not link.
type Net interface{}

const (
	// maxBuffered bounds the bytes that the browser has yet to send.
	maxBuffered = 64 << 10
	// inboxSize is how many datagrams may wait to be read. More are dropped.
	inboxSize = 256
)

// stack is the browser's WebRTC. It is called directly because pion's wrapper
// links in the native ICE and DTLS stacks, and starts a goroutine for each message.
type stack struct{ policy string }

func newStack(config Config) stack {
	if config.RelayOnly {
		return stack{policy: "relay"}
	}
	return stack{policy: "all"}
}

// conn is an RTCPeerConnection and its channel. It needs no lock: wasm has one
// thread, and no callback here yields it.
type conn struct {
	link        *Link
	pc, channel js.Value
	outgoing    js.Value // a Uint8Array that every write reuses
	inbox       chan js.Value
	unlisten    []func()
}

var uint8Array = js.Global().Get("Uint8Array")

func (s stack) connect(l *Link, servers []signaling.ICEServer) (_ *conn, err error) {
	defer catch(&err)
	config, err := json.Marshal(struct {
		Servers []signaling.ICEServer `json:"iceServers,omitempty"`
		Policy  string                `json:"iceTransportPolicy"`
	}{servers, s.policy})
	if err != nil {
		return nil, err
	}
	c := &conn{link: l, outgoing: uint8Array.New(maxMessage), inbox: make(chan js.Value, inboxSize)}
	c.pc = js.Global().Get("RTCPeerConnection").New(parse(string(config)))
	c.channel = c.pc.Call("createDataChannel", channelLabel,
		parse(`{"negotiated":true,"id":0,"ordered":false,"maxRetransmits":0}`))
	c.channel.Set("binaryType", "arraybuffer")

	c.listen(c.channel, "onopen", func(js.Value) { offer(l.opened, struct{}{}) })
	c.listen(c.channel, "onclose", func(js.Value) { l.end(errFailed) })
	c.listen(c.channel, "onmessage", func(event js.Value) {
		if data := event.Get("data"); data.Type() == js.TypeObject {
			offer(c.inbox, data)
		}
	})
	c.listen(c.pc, "onicecandidate", func(event js.Value) {
		offer(l.local, js.Global().Get("JSON").Call("stringify", event.Get("candidate")).String())
	})
	c.listen(c.pc, "onconnectionstatechange", func(js.Value) {
		if state := c.pc.Get("connectionState").String(); state == "failed" || state == "closed" {
			l.end(errFailed)
		}
	})
	return c, nil
}

func (c *conn) listen(target js.Value, property string, handle func(event js.Value)) {
	f := js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
	target.Set(property, f)
	c.unlisten = append(c.unlisten, func() {
		target.Set(property, js.Null())
		f.Release()
	})
}

// describe leaves the kind to the browser, which knows whether it has an offer to answer.
func (c *conn) describe(mesh.SignalKind) (string, error) {
	if err := c.await(c.pc.Call("setLocalDescription")); err != nil {
		return "", err
	}
	return c.pc.Get("localDescription").Get("sdp").String(), nil
}

func (c *conn) accept(description mesh.Signal) error {
	value := parse(`{"type":"answer"}`)
	if description.Kind == mesh.Offer {
		value.Set("type", "offer")
	}
	sdp, _ := narrow(description.Text, channelFormat)
	value.Set("sdp", sdp)
	return c.await(c.pc.Call("setRemoteDescription", value))
}

func (c *conn) addCandidate(text string) (err error) {
	defer catch(&err)
	candidate := parse(text)
	// There is one media section here, though a native offer may name the one that was cut.
	candidate.Set("sdpMid", js.Null())
	candidate.Set("sdpMLineIndex", 0)
	return c.await(c.pc.Call("addIceCandidate", candidate))
}

func (c *conn) attach() error { return nil }

func (c *conn) read(buffer []byte) (int, error) {
	data, ok := <-c.inbox
	if !ok {
		return 0, errFailed
	}
	bytes := uint8Array.New(data)
	if bytes.Length() > len(buffer) {
		return 0, errOversize
	}
	return js.CopyBytesToGo(buffer, bytes), nil
}

func (c *conn) write(packet []byte) (err error) {
	defer catch(&err)
	c.channel.Call("send", c.outgoing.Call("subarray", 0, js.CopyBytesToJS(c.outgoing, packet)))
	return nil
}

func (c *conn) overhead() int { return channelOverhead }

func (c *conn) buffered() int { return c.channel.Get("bufferedAmount").Int() }

// finish has nothing to send: the last datagram leaves like any other.
func (c *conn) finish() {}

func (c *conn) finished() bool { return c.buffered() == 0 }

func (c *conn) close() {
	for _, unlisten := range c.unlisten {
		unlisten()
	}
	close(c.inbox)
	c.pc.Call("close")
}

// abandon has nothing to free, as the browser's close does not wait.
func (c *conn) abandon() {}

// await waits for a promise, or for the link to end.
func (c *conn) await(promise js.Value) error {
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
		if outcome.Get("status").String() == "fulfilled" {
			return nil
		}
		return errors.New(js.Global().Call("String", outcome.Get("reason")).String())
	case <-c.link.life.Done():
		return errFailed
	}
}

func parse(text string) js.Value { return js.Global().Get("JSON").Call("parse", text) }

// catch turns a JavaScript exception, which syscall/js raises as a panic, into an error.
func catch(err *error) {
	if thrown := recover(); thrown != nil {
		*err = fmt.Errorf("the browser's WebRTC: %v", thrown)
	}
}
