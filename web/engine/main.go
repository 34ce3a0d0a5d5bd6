//go:build js

// Command engine is the wasm behind dunlin.js. It runs the session of
// peer stdio, with function calls in place of pipes. src/engine.js has the
// other side of each call.
package main

import (
	"bytes"
	"cmp"
	"context"
	"syscall/js"

	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/web/internal/settings"
)

// main hands its one function to the page, and stays alive for its calls.
func main() {
	js.Global().Call("dunlinEngineStarted", js.FuncOf(func(_ js.Value, args []js.Value) any {
		go run(args[0])
		return nil
	}))
	select {}
}

// run is one peer's life, as the page has asked for it.
func run(page js.Value) {
	p, err := start(page)
	if err != nil {
		page.Call("ended", "[]", stdio.Code(err), err.Error())
		return
	}
	s := newSession(p)
	page.Call("started", s.exports)
	<-s.life.Done()
	page.Call("stopping")
	errClose := s.close()
	if err := cmp.Or(p.Err(), errClose); err != nil {
		page.Call("ended", s.takeLines(), stdio.Code(err), err.Error())
	} else {
		page.Call("ended", s.takeLines())
	}
}

func start(page js.Value) (*peer.Peer, error) {
	config, err := settings.Parse(page.Get("settings").String())
	if err != nil {
		return nil, err
	}
	addHooks(&config, page.Get("hooks"))
	if url := page.Get("url"); !url.IsUndefined() {
		return peer.Join(context.Background(), url.String(), config)
	}
	if save := page.Get("save"); !save.IsUndefined() {
		data := make([]byte, save.Length())
		js.CopyBytesToGo(data, save)
		return peer.Load(bytes.NewReader(data), config)
	}
	return peer.Offline(config)
}

func toPage(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}
