//go:build js

// Command engine is the wasm behind dunlin.js. It runs the session of
// peer stdio, with function calls in place of pipes.
package main

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"syscall/js"

	"github.com/dunlin/dunlin/internal/front/stdio"
	"github.com/dunlin/dunlin/peer"
	"github.com/dunlin/dunlin/signaling"
)

// main hands join to dunlin.js, and stays alive for its calls.
func main() {
	js.Global().Call("dunlinEngineStarted", js.FuncOf(func(_ js.Value, args []js.Value) any {
		go run(args[0].String(), args[1].String(), args[2])
		return nil
	}))
	select {}
}

// run is one peer's life. It tells page of each step: started, line and ended.
func run(url, options string, page js.Value) {
	err := play(url, options, page)
	if err == nil {
		page.Call("ended")
	} else {
		page.Call("ended", err.Error())
	}
}

func play(url, options string, page js.Value) error {
	config, err := configure(options)
	if err != nil {
		return err
	}
	p, err := peer.Join(context.Background(), url, config)
	if err != nil {
		return err
	}
	session := stdio.NewSession(p, func(line []byte) { page.Call("line", string(line)) })

	// Wasm has one thread and these never block, so they never overlap.
	life, leave := context.WithCancel(context.Background())
	handle := js.FuncOf(func(_ js.Value, args []js.Value) any {
		session.Handle([]byte(args[0].String()))
		return nil
	})
	flush := js.FuncOf(func(js.Value, []js.Value) any {
		session.Flush()
		return nil
	})
	frame := js.FuncOf(func(js.Value, []js.Value) any {
		if session.Frame(); p.State() == peer.Closed {
			leave()
		}
		return nil
	})
	stop := js.FuncOf(func(js.Value, []js.Value) any {
		leave()
		return nil
	})
	page.Call("started", handle, flush, frame, stop)
	<-life.Done()
	page.Call("stopping")
	for _, f := range []js.Func{handle, flush, frame, stop} {
		f.Release()
	}
	session.End()
	return errors.Join(p.Err(), p.Close())
}

// options is JoinOptions in dunlin.d.ts.
type options struct {
	Name, Build, Token                     string
	Meta                                   map[string]string
	Key                                    []byte
	TickRate, MaxMembers, Degree, MaxLinks int
	Range, InterestRadius                  float64
	ICEServers                             []signaling.ICEServer
	RelayOnly, Loopback                    bool
}

func configure(text string) (peer.Config, error) {
	var o options
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return peer.Config{}, fmt.Errorf("bad options: %w", err)
	}
	config := peer.Config{
		Name: o.Name, Build: o.Build, Meta: o.Meta, TickRate: o.TickRate, MaxMembers: o.MaxMembers,
		Degree: o.Degree, MaxLinks: o.MaxLinks, Range: o.Range, InterestRadius: o.InterestRadius,
		ICEServers: o.ICEServers, RelayOnly: o.RelayOnly, Loopback: o.Loopback,
		Signaling: signaling.WebSocket{Token: func(context.Context) (string, error) { return o.Token, nil }},
	}
	if o.Key != nil {
		if len(o.Key) != ed25519.SeedSize {
			return config, fmt.Errorf("bad options: a key is %d bytes, not %d", ed25519.SeedSize, len(o.Key))
		}
		config.Key = ed25519.NewKeyFromSeed(o.Key)
	}
	return config, nil
}
